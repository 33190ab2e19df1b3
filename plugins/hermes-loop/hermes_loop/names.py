"""The kinds of file that the guardrails know by name. The patterns are for folded paths."""

import re
import unicodedata


def folded(path: str) -> str:
    """Return the path as the most forgiving file system would read it."""
    path = unicodedata.normalize("NFKC", path).casefold().replace("\\", "/")
    return "/".join(name.rstrip(". ") or name for name in path.split("/"))


def _named(pattern: str) -> re.Pattern[str]:
    """Match a file or folder with such a name, at any depth unless it starts with ^."""
    return re.compile(rf"(?:^|(?<=/))(?:{pattern})(?:/|\Z)", re.VERBOSE)


REPOSITORY = _named(r"\.git | git~1 | (\.git|head)-disabled-\w{8}")
DEPLOYMENT = _named(
    r"""
      \.(github|gitea|forgejo) (\Z | /(workflows|actions|dependabot\.ya?ml)) | codeowners
    | \.(ci|circleci|buildkite|gitlab|woodpecker|teamcity|tekton|semaphore|ebextensions|husky)
    | \.githooks | \.gitmodules | \.?(pre-commit-config|lefthook|goreleaser|readthedocs)\.ya?ml
    | [^/]*\.gitlab-ci\.ya?ml | \.(travis|drone|woodpecker|cirrus)\.ya?ml | jenkinsfile[^/]*
    | \.?(appveyor|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec|appspec)[^/]*\.ya?ml
    | (docker|container)file (?![^/]*\.(py|[jt]s|go|rs|rb|md)\Z) ([._-][^/]*)? | [^/]*\.dockerfile
    | (docker-)?compose([.-][^/]*)?\.ya?ml | procfile | [^/]*\.(tf|tf\.json|bicep|nomad)
    | (chart|kustomization|skaffold|serverless|render|pulumi[^/]*)\.ya?ml | ^app\.ya?ml
    | (fly|netlify|wrangler|railway)\.(toml|jsonc?) | (vercel|firebase|cdk)\.json
    | ^(ci|deploy|deployments?|k8s|kubernetes|helm|terraform|ansible)
    | deploy(ment)?([._-][^/]*)?\.(sh|ya?ml)
    """
)
_TESTS = _named(
    r"""
      tests? | specs? | __tests__ | __snapshots__ | __mocks__ | testdata | e2e
    | test[_-][^/]*\.\w+ | tests?\.\w+ | [^/]*[._-](test|spec)s?\.\w+ | [^/]*\.(snap|bats|feature)
    | test[^/]*\.(py|txt)
    """
)
_JAVA_TEST = re.compile(r"[a-z\d](Tests?|IT|Spec)\.\w+\Z")
NEEDS_APPROVAL = {
    "a migration": _named(r"migrations? | migrate | alembic | alembic\.ini | schema\.(rb|prisma)"),
    "a dependency manifest": _named(
        r"""
          pyproject\.toml | setup\.(py|cfg) | [^/]*(requirements|constraints)[^/]*\.(txt|in)
        | requirements/[^/]*\.(txt|in) | pipfile | environment\.ya?ml | (uv|pixi|pylock)\.toml
        | package\.json | (package-lock|npm-shrinkwrap)\.json | pnpm-(lock|workspace)\.yaml
        | \.yarnrc(\.yml)? | \.pnpmfile\.cjs | deno\.jsonc? | [^/]*\.lockb? | cargo\.toml
        | go\.(mod|sum|work) | gemfile | [^/]*\.gemspec | composer\.json | pom\.xml | mix\.exs
        | [^/]*\.gradle(\.kts)? | libs\.versions\.toml | build\.sbt | [^/]*\.(cs|fs|vb)proj
        | packages\.config | directory\.[^/]*\.props | package\.(swift|resolved) | podfile
        | pubspec\.yaml | conanfile\.\w+ | vcpkg\.json | flake\.nix
        """
    ),
    "test-runner configuration": _named(
        r"""
          conftest\.py | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc
        | (site|user)customize(\.py)? | [^/]*\.(pth|start|dist-info) | _pytest | ^(pluggy|iniconfig)
        | (jest|vitest|vite|karma|playwright|cypress|ava|babel|wdio)\.(conf|setup|workspace)[^/]*
        | setuptests\.\w+ | \.(mocharc|babelrc|nycrc|c8rc|taprc)[^/]* | bunfig\.toml | \.rspec
        | (spec|rails|test)_helper\.\w+ | phpunit\.xml[^/]* | \.cargo | \.mvn | nextest\.toml
        | (gnu)?makefile | \.?justfile | rakefile | taskfile\.ya?ml | cmakelists\.txt
        | \.?(mypy\.ini|ruff\.toml|flake8) | eslint\.config\.\w+ | \.eslintrc[^/]* | tsconfig\.json
        | rust-toolchain(\.toml)? | gradle(-wrapper)?\.properties | gradle-wrapper\.jar | \.bundle
        | node\.config\.json
        """
    ),
    "a setting that makes your tools run code": _named(
        r"\.gitattributes | \.mcp\.json | \.(claude|vscode)/(settings[^/]*|tasks)\.json | \.codex"
    ),
}


def is_test(path: str) -> bool:
    return bool(_TESTS.search(folded(path)) or _JAVA_TEST.search(path))
