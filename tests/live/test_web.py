"""`hermes web`, driven in headless Chromium."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.live

MARKUP = (
    "\"'></textarea></title><script>document.title='run'</script>"
    "<img src=/image onerror=\"document.title='run'\"> [a](javascript:document.title='run')"
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.fail("put chromium on PATH", pytrace=False)
    home = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET, env=home)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def web(hermes, browser):
    """Starts the command and opens its address. No page may complain, or load a stranger's file."""
    complaints = []

    def start(*options, **how):
        command = [sys.executable, "-m", "hermes_host", "web", *options]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        entrance = server.stdout.readline().strip()
        base, page = entrance.partition("?")[0], stack.enter_context(browser.new_page(**how))
        page.set_default_timeout(60_000)
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: "ERR_CONNECTION" in said.text or complaints.append(said))
        page.on("request", lambda asked: asked.url.startswith(base) or complaints.append(asked))
        page.goto(entrance)
        return SimpleNamespace(page=page, base=base, server=server)

    with ExitStack() as stack:
        yield start
    assert complaints == []


@pytest.fixture
def waiting(hermes):
    def start(content="new\n", goal="Write it."):
        hermes.employee("ada", connectors=["workspace"], permissions={"ask": ["workspace_write"]})
        hermes.model.call("workspace_write", path="a.txt", content=content)
        return hermes.host().run("ada", goal, online=True)

    return start


def git(*arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.test"]
    return subprocess.check_output(["git", *identity, *arguments], text=True)


def test_a_waiting_loop_s_diff_is_read_and_approved(hermes, web, expect):
    hermes.write("requirements.txt", "flask==3.0\n")
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--message", "Start")
    worker, check = "sh -c 'echo flask==3.1 > requirements.txt'", "grep 3.1 requirements.txt"
    request = {"goal": "Upgrade Flask.", "command": worker, "verify": check}
    run = hermes.host().start("loop", request, online=True)
    assert run.status == "waiting", run.reason

    page = web("--online").page
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator(".removed")).to_have_text("-flask==3.0")
    expect(page.locator(".added")).to_have_text("+flask==3.1")
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator(".crumb .status")).to_have_text("done")
    expect(page.locator("#steps")).to_contain_text("the check passed")
    expect(page.locator("#error")).to_have_count(0)
    branch = hermes.host().jobs.describe(hermes.host().log.get(run.id)).facts["branch"]
    assert git("show", f"{branch}:requirements.txt") == "flask==3.1\n"


def test_a_call_is_denied_by_keyboard(hermes, web, waiting, expect):
    run = waiting()
    hermes.model.reply("I see.")
    page = web("--online").page

    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"the keyboard does not reach {selector}")

    tab_to(".needs .button")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    tab_to("[name=reason]")
    page.keyboard.type("Not today.\n")
    expect(page.locator("#answer")).to_contain_text("I see.")
    assert hermes.host().log.get(run.id).receipts[0].result == "a person denied it: Not today."
    assert not (hermes.workspace / "a.txt").exists()


def test_an_open_approval_is_never_swapped_for_the_next(hermes, web, waiting, expect):
    run = waiting("".join(f"first {n}\n" for n in range(1_800)))
    page = web("--online").page
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator("#folded")).to_be_visible()
    page.locator(".diff .more").click()
    expect(page.locator(".added")).to_have_count(1_800)
    hermes.model.call("workspace_write", path="a.txt", content="second\n")
    hermes.host().deny(run.id)
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    expect(page.locator("#changed")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("second")


def test_ctrl_c_leaves_a_run_to_be_resumed_without_any_script(hermes, web, waiting, expect):
    run = waiting()
    hermes.model.reply("Never.", delay=600).reply("I wrote a.txt.")
    first = web("--online")
    first.page.get_by_role("link", name="Review", exact=True).click()
    first.page.get_by_role("button", name="Approve").click()
    expect(first.page.locator("#receipt-1 .status")).to_have_text("ok")
    while len(hermes.model.requests) < 2:
        first.page.wait_for_timeout(20)
    first.server.send_signal(signal.SIGTERM)  # as Ctrl-C, which a background job would ignore
    assert first.server.wait(60) == 0
    expect(first.page.locator("#lost")).to_be_visible()

    second = web("--online", java_script_enabled=False)
    second.page.get_by_role("link", name="Open").click()
    second.page.get_by_role("button", name="Resume").click()
    third = web()
    third.page.goto(f"{third.base}runs/{run.id}")
    third.page.locator("#answer a").click()
    expect(third.page.locator("#receipt-1 .call")).to_be_visible()
    assert len(hermes.host().log.get(run.id).receipts) == 1


def test_today_updates_and_leaves_focus_choices_selection_and_scroll(hermes, web, waiting, expect):
    for number in range(12):
        hermes.model.reply("Done.")
        hermes.host().run("reviewer", f"Goal {number}", online=True)
    page = web(viewport={"width": 1000, "height": 300}).page
    page.get_by_label("Status").select_option("failed")
    page.get_by_text("As a table").click()
    link = page.get_by_role("link", name="Goal 3")
    link.focus()
    place = link.bounding_box()
    waiting()
    expect(page.locator("h1")).to_have_text("1 run needs you")
    expect(link).to_be_focused()
    expect(page.get_by_label("Status")).to_have_value("failed")
    expect(page.locator(".scroll")).to_be_visible()
    assert link.bounding_box()["y"] == pytest.approx(place["y"], abs=1)

    page.locator("h1").select_text()
    waiting()
    for _ in range(2):
        page.wait_for_event("requestfinished")
    assert page.evaluate("getSelection().toString()").strip() == "1 run needs you"
    page.evaluate("getSelection().removeAllRanges()")
    expect(page).to_have_title("(2) Today · Hermes")


def test_a_record_is_searched_for_and_forgotten(hermes, web, chat, imported, expect):
    chat("Where is the quokka?", "In the garden.")
    imported()
    page = web().page
    page.get_by_role("link", name="Memory").click()
    page.get_by_label("Search memory").fill("quokkas")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("quokka")
    page.get_by_role("link", name="Its conversation").first.click()
    expect(page.locator(".talk li")).to_have_count(2)
    page.get_by_role("button", name="Forget it").click()
    expect(page.locator("#doomed")).to_contain_text("Where is the quokka?")
    assert hermes.files_with("quokka")
    page.get_by_role("button", name="Forget 1 record").click()
    expect(page.locator("h1")).to_have_text("Forgot 1 record")
    assert hermes.files_with("quokka") == []


def test_the_token_leaves_the_address_and_the_cookie_reaches_no_other_server(hermes, web):
    site = web()
    assert site.page.url == site.base
    assert site.page.evaluate("[document.cookie, document.referrer]") == ["", ""]
    cookies = site.page.context.cookies
    assert (len(cookies(site.base)), cookies(hermes.model.url)) == (1, [])


def test_markup_in_every_field_stays_text_and_fits_a_phone(hermes, web, waiting):
    hermes.skill("style", MARKUP)
    binds = {"skills": ["style", MARKUP], "memory": {"substores": ["episodic"]}}
    schedule = [{"cron": "0 9 * * *", "goal": MARKUP}]
    hermes.employee("bob", name=MARKUP, soul={"identity": MARKUP}, schedule=schedule, **binds)
    hermes.host().employees.schedule("bob", out=hermes.home / "automations")
    hermes.model.reply(calls=[(MARKUP, {MARKUP: MARKUP})]).reply(f"{MARKUP} {'long' * 99}.py")
    hermes.host().start("automation", {"id": "emp-bob-0"}, online=True)
    waiting(MARKUP, MARKUP)
    said = dict.fromkeys(["id", "session", "name", "content"], MARKUP) | {"role": "user"}
    hermes.model.reply(json.dumps({"decision": [{"text": MARKUP, "quote": MARKUP}]}))
    path = hermes.write("chat.jsonl", json.dumps(said))
    hermes.host().import_(path, agent="bob", write=True, distill=True, online=True)

    site = web(viewport={"width": 340, "height": 700})
    page, found, showing = site.page, [site.base], 0
    for address in found:
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert (page.locator("script, img").count(), page.title() == "run") == (1, False), address
        assert page.evaluate("document.documentElement.scrollWidth") == 340, address
        showing += "<script>document.title" in page.inner_text("main")
        links = page.evaluate("[...document.links].map(link => link.href.split('#')[0])")
        assert all(link.startswith(site.base) for link in links)
        unfiltered = (link for link in links if "?" not in link or "?id=" in link)
        found += [link for link in dict.fromkeys(unfiltered) if link not in found]
    assert showing >= 12
