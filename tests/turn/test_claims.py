from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import Claim, Receipt
from hermes_host.turn.claims import Evidence

SHA = "3f9c2ab71d04e5586a90bc12de34f56a7b8c9d01"
TREE = "shop\n├── src\n│   └── auth.py\n└── docs\n    └── guide.md"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def unsupported(answer, shown="", **receipt):
    evidence = Evidence(Path("/srv/shop"))
    call = {"arguments": {}, "status": "ok", "result": shown, "at": "", **receipt}
    evidence.add_receipt(Receipt(1, "tool", **call), "receipt 1")
    return [claim.text for claim in evidence.check(answer) if claim.source is None]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *(("path", path) for path in ["src/auth.py", "auth.py", "/etc/shop/main", "~/.zshrc"]),
        *(("path", path) for path in [r"C:\Users\me\new.txt", r"src\auth.py", ".env", "src/db"]),
        *(("path", path) for path in ["./docs/設計.md", "café.py", "app/[id]/page.tsx", "../run"]),
        *(("path", path) for path in ["pkg/__init__.py", "docker/Dockerfile", "src/chart.js"]),
        *(("url", url) for url in ["https://a.test/b?c=1", "https://a.test/Go_(game)"]),
        *(("url", url) for url in ["github.com/acme/shop", "http://localhost:8000"]),
        *(("issue", issue) for issue in ["#12", "#123", "issue 12", "PR 12", "acme/shop#12"]),
        *(("commit", sha) for sha in [SHA, SHA[:7]]),
    ],
)
@pytest.mark.parametrize(
    "frame", ["See {}.", "`{}`,", "**{}**:", "[it]({})", "|{}|", "```\n{}\n```"]
)
def test_a_specific_is_found_however_it_is_framed(kind, text, frame):
    assert Evidence().check(frame.format(text)) == (Claim(text, kind, None),)
    assert unsupported(frame.format(text), text) == []


@pytest.mark.parametrize(
    "answer",
    ["a.py:12", "a.py:3-9:", "a.py#L12", "[a.py:4](a.py#L4)", "設定はa.pyにある", "a.py's"],
)
def test_a_path_is_reported_without_what_follows_it(answer):
    assert unsupported(answer) == ["a.py"]


@pytest.mark.parametrize(
    "answer",
    [
        "and/or, TCP/IP, CI/CD, read/write/execute, 24/7, 3/4, km/h, w/o, N/A, src/test, src/~",
        "2026/03/01, 01/02/2026, 1.2.3, v2.0.1, 3.11, 10000e10, 12345678, ed25519, defaced",
        "Node.js, Vue/Next.js, e.g., i.e., a.m., U.S., ASP.NET, Ph.D., etc.",
        "response.json(), console.log, process.env, self.db, os.path.join, `.map`",
        "#ff0000, #112233, #1a2b3c4d, color: #333, &#123;, #0",
        "550e8400-e29b-41d4-a716-446655440000",
        "/help, `/clear`, `/api/users`, `origin/main`, `@scope/package`, </div>",
        "application/json, text/html, `image/svg+xml`, application/vnd.rar",
        "`*.py`, src/**/*.ts, `.json`, *.test.ts, <name>_test.go, /path/to/file.txt, $HOME/a.txt",
        "https://a.test/{id}/page.html",
        "Step #2 is the #1 cause.",
        "### Issue 1: speed\n**Issue #2:** style\nFix issue 1 before #2.",
        "Add a short `CHANGELOG.md`; there is no setup.py.",
    ],
)
def test_lookalikes_are_not_specifics(answer):
    assert Evidence().check(answer) == ()


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("auth.py", "src/auth.py:3: import os"),
        ("src/", "src/auth.py"),
        ("./src/auth.py", "--- a/src/auth.py"),
        ("/srv/shop/src/auth.py", "src/auth.py"),
        ("src/auth.py", "/srv/shop/src/auth.py"),
        ("/src/auth.py", "src/auth.py"),
        ("src/auth.py", r"C:\shop\src\auth.py"),
        ("src/café.py", r'{"files": "a\nsrc\/caf\u00e9.py"}'),
        ("café.py", "cafe\u0301.py"),
        ("docs/İzmir.md", "docs/İzmir.md"),
        ("auth.py", "\x1b[32mauth.py\x1b[0m"),
        ("auth.py", "auth.py-12-import os"),
        ("~/.config/a.toml", "/home/me/.config/a.toml"),
        ("[notes](docs/My%20Notes.md)", "docs/My Notes.md"),
        ("setup.py/setup.cfg", "setup.cfg setup.py"),
        ("shop/docs/guide.md", TREE),
        ("#12", '{"number": 12}'),
        ("PR 12", "Issue 12 is open"),
        ("acme/shop#12", "https://github.com/acme/shop/pull/12"),
        ("acme/shop#12", '{"owner": "acme", "repo": "shop", "number": 12}'),
        ("https://github.com/acme/shop", "https://github.com/acme/shop/pull/12"),
        ("https://a.test/b/", "(see http://www.a.test/b#top)."),
        (SHA[:8].upper(), f"commit {SHA}"),
    ],
)
def test_another_spelling_supports_a_claim(answer, shown):
    assert unsupported(answer)
    assert unsupported(answer, shown) == []


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("auth.py", "oauth.py auth.pyc test_auth.py my-auth.py auth.py.bak"),
        ("src/fake/auth.py", "auth.py src/auth.py src/fake/"),
        ("/srv/shop/auth.py", "src/auth.py"),
        ("/etc/app.conf", "fixtures/etc/app.conf"),
        ("docs/auth.py", TREE),
        ("#12", "#123 #112 issue 120"),
        ("#12", '12\tx = 12\na.py:12: y\n{"line_number": 12}'),
        ("acme/shop#12", "acme/shop#13 acme/site#12"),
        ("https://a.test/b/c", "https://a.test/b"),
        ("https://a.test/b", "https://a.test/bc"),
        (SHA[:12], SHA[:7]),
        (SHA[2:10], SHA),
    ],
)
def test_a_near_miss_does_not(answer, shown):
    assert unsupported(answer, shown) == [answer]


def test_an_opened_path_is_evidence_and_an_argument_is_not():
    call = {"arguments": {"path": "a.py", "query": "b.py"}, "opened": ("a.py",)}
    assert unsupported("a.py b.py", **call) == ["b.py"]


@pytest.mark.parametrize("status", ["failed", "denied"])
@pytest.mark.parametrize(
    ("arguments", "echo"),
    [
        ({"path": "src/a.py"}, "/srv/shop/src/a.py"),
        ({"path": "./src/a.py"}, "/mnt/elsewhere/src/a.py"),
        ({"path": "/srv/shop/src/a.py"}, "src/a.py"),
        ({"paths": ["new\\é.py"]}, "new/é.py"),
        ('{"path": "caf\\u00e9.py', "café.py"),
        ({"id": 12}, "#12"),
        ({"repo": "acme/shop", "id": 12}, "https://a.test/acme/shop/issues/12"),
        ({"ref": SHA}, SHA[:7]),
        ({"ref": SHA[:7]}, SHA),
    ],
)
def test_an_error_supports_only_what_it_does_not_echo(status, arguments, echo):
    error = f"{echo} was not found; try lib/b.py"
    assert unsupported(f"{echo} lib/b.py", error, status=status, arguments=arguments) == [echo]


def test_each_specific_comes_once_in_order_with_its_first_source():
    evidence = Evidence()
    evidence.add("goal", "Look at #7")
    evidence.add("skill", "#7 concerns src/a.py")
    assert evidence.check("src/a.py:3 fixes issue 7 (#7); so do b.py and ./src/a.py") == (
        Claim("src/a.py", "path", "skill"),
        Claim("issue 7", "issue", "goal"),
        Claim("b.py", "path", None),
    )


@seeded
@given(st.lists(st.from_regex(r"[b-z][a-z0-9_]{2,8}", fullmatch=True), min_size=1, max_size=4))
def test_a_path_is_supported_by_itself_and_not_by_a_longer_name(segments):
    path = "/".join(segments) + ".py"
    assert unsupported(f"In {path}.", f"{path}:1: text") == []
    assert unsupported(f"In {path}.", f"a{path} {path}i") == [path]


PIECES = [*"/\\.#:`*_()[]<~@ \n-\ud800é設", "src", "a.py", "12", "https://", "PR", "abc1234"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_yields_claims_as_written_and_its_echo_supports_none(text):
    claims = [claim.text for claim in Evidence().check(text)]
    assert all(claim in text for claim in claims)
    assert unsupported(text, text, status="failed", arguments=text) == unsupported(text)
