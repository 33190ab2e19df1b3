import json
import subprocess
from pathlib import Path

import pytest

from hermes_loop.report import report

FILES = {
    "PROMPT.md": "# Fix add\n\nMake add() add.\n",
    "README.md": "A calculator.\n",
    ".gitignore": "build/\n*.log\n",
    ".github/workflows/ci.yml": "on: push\n",
    "src/calc.sh": "add() { echo $(($1 - $2)); }\n",
    "tests/check.sh": '. src/calc.sh; sum=$(add 1 2); echo "1 + 2 is $sum"; [ "$sum" = 3 ]\n',
}


class Project:
    """A repository whose check fails. It is the test's workspace."""

    FIX = "echo 'add() { echo $(($1 + $2)); }' > src/calc.sh"
    BUSY = "echo x >> src/notes"  # a change that mends nothing

    def __init__(self, hermes):
        self.hermes = hermes
        self.git("init", "--quiet", "--initial-branch", "main")
        self.commit(FILES)

    def git(self, *arguments, at=None):
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *arguments]
        return subprocess.check_output(command, cwd=at or self.hermes.workspace, text=True).strip()

    def commit(self, files):
        for path, text in files.items():
            self.hermes.write(path, text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Work")

    def request(self, command=None, **options):
        return {"prompt": "PROMPT.md", "command": command, "verify": "sh tests/check.sh", **options}

    def preview(self, command="true", **options):
        return report(self.hermes.host().start("loop", self.request(command, **options)))

    def run(self, command=None, **options):
        request = self.request(command, **options)
        return report(self.hermes.host().start("loop", request, online=True))

    def resume(self, loop, **changes):
        return report(self.hermes.host().jobs.resume(loop.id, changes=changes))

    def approve(self, loop):
        return report(self.hermes.host().approve(loop.id))

    def changed(self, loop):
        return self.git("diff", "--name-only", "--no-renames", "-z", "main", loop.branch).split(
            "\0"
        )[:-1]

    def said(self, loop, name):
        """Return the results of the loop's receipts with this name."""
        receipts = self.hermes.host().log.get(loop.id).receipts
        return [each.result for each in receipts if each.tool == name]

    def own_state(self):
        """Return all that is the user's: files, index, settings and other branches."""
        top = self.hermes.workspace
        files = [path for path in top.rglob("*") if ".git" not in path.relative_to(top).parts]
        files += [top / ".git" / name for name in ("index", "config", "HEAD")]
        files += Path(top, ".git/hooks").glob("*")
        refs = [ref for ref in self.git("for-each-ref").splitlines() if "/hermes/" not in ref]
        return {path: path.read_bytes() for path in files if path.is_file()}, refs

    def answers(self, *values):
        """Script the model to end one turn with each value, as JSON."""
        for value in values:
            self.hermes.model.reply(json.dumps(value))


@pytest.fixture
def unsandboxed(hermes):
    """The project, for tests that run no command."""
    return Project(hermes)


@pytest.fixture
def project(hermes, request):
    (finding,) = hermes.host().plugins.check("sandbox:bubblewrap")
    if finding.level != "ok":
        (pytest.fail if request.node.get_closest_marker("live") else pytest.skip)(finding.text)
    return Project(hermes)
