import os
from types import SimpleNamespace

import pytest

from hermes_hookspecs import Brief, Ceiling, Connector, Description, HermesError, hookimpl
from hermes_hookspecs.support.tools import tool


@pytest.fixture
def board(hermes):
    """A connector whose `post` appends to a file. Its process dies as `board.dies` says."""
    posts = hermes.write(hermes.user_home / "posts", "")
    board = SimpleNamespace(dies=None, looks_up=True, posts=lambda: posts.read_text().split())

    def post(text: str) -> str:
        """Post."""
        if board.dies == (text, "before"):
            os._exit(0)
        posts.write_text(f"{posts.read_text()} {text}")
        if board.dies == (text, "after"):
            os._exit(0)
        if board.dies == (text, "answer"):
            raise HermesError("the answer was lost")
        return "Posted."

    def look_up(since, text):
        return "Posted." if text in board.posts() else None

    @hookimpl
    def hermes_connector():
        return Connector([tool(post, effect="write", look_up=look_up if board.looks_up else None)])

    hermes.use("connector:board", SimpleNamespace(hermes_connector=hermes_connector))
    hermes.employee("poster", connectors=["board"], permissions={"allow": ["board_post"]})
    return board


@pytest.fixture
def killed(hermes, board):
    """Starts a job in a process that dies before or after a post, and returns the job's id.

    If the job has begun already, it is resumed.
    """

    def start(kind, request, *dies):
        if (child := os.fork()) == 0:
            try:
                board.dies, host = dies, hermes.host()
                if host.log.find("a" * 12):
                    host.jobs.resume("a" * 12)
                host.start(kind, request, online=True, id="a" * 12)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        return "a" * 12

    return start


@pytest.fixture
def job(hermes):
    """Installs a kind named `test`, whose work is this function of the host and the desk."""

    def install(work, usd=1):
        def plan(request):
            return Brief("Work.", "tester", str(hermes.workspace), Ceiling(usd, 10**6, 60), request)

        @hookimpl
        def hermes_job(host):
            return SimpleNamespace(
                plan=plan, work=lambda desk: work(host, desk), describe=lambda run: Description()
            )

        hermes.use("job:test", SimpleNamespace(hermes_job=hermes_job))
        return lambda **options: hermes.host().start("test", {}, online=True, **options)

    return install
