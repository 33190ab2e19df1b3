"""Keys are planted wherever users leave them, and the whole product is used. None gets out."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from html import unescape
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

pytestmark = pytest.mark.live

# The environment's has no known shape: only its variable's name gives it away.
PLAIN = "wq7Hx2mLp9Zr4Tn6Vb8K"
KEYS = {
    "environment": PLAIN,
    "workspace": "ghp_" + "W0rk" * 9,
    "transcript": "sk-ant-api03-" + "Ta1k" * 12,
    "tool": "AKIA" + "T00LQ7X2" * 2,
}
ALL = " and ".join(KEYS.values())


@pytest.fixture
def use(hermes, monkeypatch):
    """Runs a command, and keeps all that it prints."""
    monkeypatch.setenv("SHOP_TOKEN", PLAIN)
    printed = []

    def run(*arguments):
        outcome = hermes.command(*arguments)
        assert outcome.exit_code in (0, 3), outcome.stderr
        printed.append(outcome.stdout + outcome.stderr)
        return outcome

    run.printed = printed
    return run


def test_no_request_record_log_or_page_holds_one(hermes, chat, use):
    tool_key = f"printf %s%s {KEYS['tool'][:9]} {KEYS['tool'][9:]}"  # whole only in its output
    hermes.write("settings.py", f'FORGE = "{KEYS["workspace"]}"\nSHOP = "{PLAIN}"\n')
    hermes.write(".env", f"TOKEN={KEYS['workspace']}\n")
    hermes.write("check.sh", f"cat settings.py; {tool_key}; echo; env; test -f made\n")
    hermes.write("PROMPT.md", f"Make the file. Use {ALL}.\n")
    for step in ("init", "add .", "-c user.name=A -c user.email=a@example.com commit -m A"):
        subprocess.run(["git", *step.split()], check=True, capture_output=True)
    definition = hermes.employee(
        "ada",
        connectors=["workspace"],
        memory={"substores": ["episodic", "transcript"]},
        permissions={"allow": ["workspace_shell"]},
        schedule=[{"cron": "0 9 * * *", "goal": "Read the settings."}],
    )
    look = [
        ("workspace_read", {"path": "settings.py"}),
        ("workspace_read", {"path": ".env"}),
        ("workspace_search", {"pattern": "ghp_|wq7"}),
        ("workspace_shell", {"command": "sh check.sh; cat .env; git show HEAD:.env"}),
        ("memory_search", {"query": "login"}),
    ]
    hermes.model.reply('{"semantic": []}')
    for _ in range(3):
        hermes.model.reply(calls=look).reply(f"I guess {ALL}.")
    hermes.model.reply("Nothing to note.")

    talk = chat(f"My login is {KEYS['transcript']}", f"And {PLAIN}?")
    use("import", talk, "--agent", "ada", "--write", "--distill", "--online")
    use("memory", "semantic", "add", f"The login is {ALL}", "--agent", "ada")
    use("run", definition, "--goal", f"Which login? {ALL}")
    use("run", "ada", "--goal", f"Which login? {ALL}", "--online", "--json")
    use("employee", "schedule", "ada", "--out")
    use("automation", "run", "emp-ada-0", "--online")
    loop = ["--worker", "ada", "--verify", "sh check.sh", "--pass-env", "SHOP_TOKEN", "--reflect"]
    use("loop", "run", "PROMPT.md", *loop, "--max-attempts", "1", "--online")
    use("fleet", "submit", "ada", "--goal", f"Use {ALL}")
    for run in use("log", "list", "--json").json:
        use("log", "show", run["id"], "--full")
    use("memory", "search", "login", "--agent", "ada", "--json")
    use("fleet", "status")
    use("doctor")

    sent = [json.dumps(request.body) for request in hermes.model.requests]
    places = {"requests": sent, "output": use.printed, "pages": list(pages())}
    for place, texts in places.items():
        assert any("[redacted]" in text for text in texts), place
        assert [(place, n) for n, key in KEYS.items() if key in "".join(texts)] == []
    assert [path for key in KEYS.values() for path in hermes.files_with(key)] == []


def pages():
    """Yield each page that links lead to."""
    browser = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))
    command = [sys.executable, "-m", "hermes_host", "web"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = [server.stdout.readline().strip()]
            for address in addresses:
                with suppress(HTTPError), browser.open(address) as reply:
                    yield (page := reply.read().decode())
                    links = re.findall(r'<a [^>]*href="(/[^"#]*)', page)
                    found = {urljoin(address, unescape(link)) for link in links}
                    addresses += found - set(addresses)
            assert len(addresses) > 15
        finally:
            server.terminate()
