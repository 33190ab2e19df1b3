"""Gitea gives a diff as git wrote it. The live tests cover the rest of Gitea."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import example, given, settings
from hypothesis import strategies as st

from hermes_connector_github.gitea import changes_in

NAMES = st.lists(st.sampled_from([*'a é"\\\t\n', " b", "@@"]), min_size=1, max_size=4).map("".join)
POSING = "diff --git a/x b/x\nrename from x\n\rdiff --git a/y b/y\n"


def diff(before, after):
    with TemporaryDirectory() as folder:
        environment = {"HOME": folder, "GIT_CONFIG_NOSYSTEM": "1"}

        def git(*arguments):
            return subprocess.check_output(["git", *arguments], cwd=folder, env=environment)

        git("init", "-q")
        trees = []
        for files in (before, after):
            for name, text in files.items():
                Path(folder, name).write_text(text)
            git("add", "-A")
            trees.append(git("write-tree").decode().strip())
            for name in files:
                Path(folder, name).unlink()
        return git("diff", "-M", *trees)


@settings(derandomize=True, database=None, deadline=None, max_examples=12)
@given(st.lists(NAMES, min_size=5, max_size=5, unique=True))
@example([".env", "é.pem", "a b", "from x", '"'])
def test_each_change_is_found_under_its_real_name(names):
    edited, removed, added, old, new = names
    before = {edited: "one\n", removed: "gone\n", old: "moved\n"}
    after = {edited: POSING, added: "\0", new: "moved\n"}
    changes = {each.filename: each for each in changes_in(diff(before, after))}
    assert {name: (each.status, each.previous_filename) for name, each in changes.items()} == {
        edited: ("modified", ""),
        removed: ("removed", ""),
        added: ("added", ""),
        new: ("renamed", old),
    }
    assert changes[removed].patch == "@@ -1 +0,0 @@\n-gone"
