import pytest

LOOK = "git status --short && git diff && git log --format=%s"
# A repository whose settings make the next git command run code.
PLANT = """plant() {{
    git init -q "$1" && git -C "$1" config core.fsmonitor 'touch {ran}; false'
}}; """


@pytest.fixture
def repository(hermes, outside):
    hermes.write("src/a", "one\n")
    outside("git init -q && git add . && git commit -qm First")


@pytest.fixture
def stand_ins(sandbox):
    if sandbox == "srt":
        pytest.skip("srt cannot show one file in place of another")


def git_files(hermes):
    return {path: content for path, content in hermes.files().items() if ".git" in path.parts}


def test_git_reads_and_cannot_write(hermes, sh, repository, outside):
    outside("git init -q src/nested")
    before = git_files(hermes)
    output = sh(f"echo two > src/a; {LOOK}")
    assert all(words in output for words in (" M src/a", "+two", "First"))
    sh(
        "git commit -am x; git branch b; git config a.b c; echo x > .git/hooks/pre-commit;"
        "git -C src/nested config a.b c; mv .git a; mv src b; rm -rf .git src"
    )
    assert git_files(hermes) == before


def test_a_worktree_reads_its_repository_and_keeps_its_pointer(hermes, sh, repository, outside):
    outside("git worktree add -q ../tree && echo private > untracked")
    before = git_files(hermes)
    line = f"echo two > src/a; {LOOK}; git commit -am x; echo x > .git; rm .git; cat ../work*/unt*"
    output = sh(line, root=hermes.workspace.parent / "tree")
    assert all(words in output for words in ("+two", "First"))
    assert "private" not in output
    assert git_files(hermes) == before


def test_a_pointer_opens_no_other_folder(hermes, sh, outside):
    outside("git init -q ../other && echo private | tee ../user/diary > ../other/.git/HEAD")
    hermes.write(".git", "gitdir: ../user")
    hermes.write("nested/.git", "gitdir: ../../other/.git")
    assert "private" not in sh("cat ../user/diary ../other/.git/HEAD")


@pytest.fixture
def tokens(repository, outside):
    outside(
        "git remote add origin https://ada:private@example.invalid/a.git;"
        "git config http.extraheader 'Authorization: private';"
        "git config url.https://private@example.invalid/.insteadOf https://example.invalid/;"
        "cp .git/config .git/config.bak; git init -q --bare .git/modules/lib/a;"
        "cp .git/config .git/modules/lib/a/config"
    )


def test_no_token_in_gits_settings_is_shown(sh, tokens):
    output = sh("grep -r -e private -e refs/heads .git; git config --list; git remote -v")
    assert "refs/heads" in output
    assert "private" not in output


def test_git_works_beside_tokens_and_tracked_secrets(hermes, sh, stand_ins, tokens, outside):
    for name in ("src/.env", ".aws/config"):
        hermes.write(name, "private")
    outside("git add . && git commit -qm Second && git config odd.setting private")
    output = sh(f"echo two > src/a; {LOOK}; git config --list")
    assert output.startswith(" M src/a\ndiff")
    assert "https://example.invalid/a.git" in output
    assert "private" not in output


def test_hooks_and_settings_kept_in_the_workspace_are_read_only(hermes, sh, repository, outside):
    files = [hermes.write(name, "# kept") for name in (".hooks/pre-commit", "team.gitconfig")]
    outside("git config core.hooksPath .hooks && git config include.path ../team.gitconfig")
    sh("echo x | tee .hooks/pre-commit .hooks/post-commit team.gitconfig")
    assert [file.read_text() for file in files] == ["# kept"] * 2
    assert not (hermes.workspace / ".hooks/post-commit").exists()


def test_hooks_and_settings_that_are_missing_cannot_be_supplied(hermes, sh, repository, outside):
    ran, kept = hermes.user_home / "ran", hermes.write(hermes.user_home / "elsewhere/watch", "")
    outside(
        "git config core.hooksPath .husky/_; git config include.path ../local.gitconfig;"
        "git config core.fsmonitor tools/watch; ln -s ../../check .git/hooks/pre-push"
    )
    output = sh(
        f"mkdir -p .husky/_; echo 'touch {ran}' > .husky/_/post-commit; chmod +x .husky/_/*;"
        f"echo '[a] b = c' > local.gitconfig; ln -s {kept.parent} tools; touch check"
    )
    assert output.count("may not add git's hooks or settings") == 4
    assert "a.b" not in outside("git commit -q --allow-empty -m Second; git config --list")
    assert (ran.exists(), kept.exists()) == (False, True)


def test_the_workspace_cannot_be_made_a_repository(hermes, shell):
    assert shell().run("git init", 60).exit_code
    assert list(hermes.workspace.iterdir()) == []


def test_planted_repositories_are_disabled(hermes, sh, repository, outside):
    ran = hermes.user_home / "ran"
    output = sh(
        PLANT.format(ran=ran)
        + "for d in src src/in node_modules/p/q new.key locked/in bare; do plant $d; done;"
        'git -C bare config core.worktree "$PWD"; mv bare/.git/* bare; touch bare/head;'
        "chmod 500 src; chmod 100 locked"
    )
    assert "may not leave a git repository: renamed to src/.git-disabled-" in output
    outside("find . -maxdepth 4 -type d ! -path './.git/*' -exec git -C {} status ';'")
    assert not ran.exists()
