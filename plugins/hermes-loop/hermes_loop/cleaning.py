"""Removes what ended loops left behind, but no work that exists nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hermes_hookspecs import HermesError, InvalidInput, Run
from hermes_host import Host

from .checkout import remove
from .git import GitFailed, changes_between
from .record import state_of
from .site import BLOCKED, Site

_AT_WORK = ("running", "waiting", "queued")
_FORCE = "--force drops it"


@dataclass(frozen=True)
class Cleaned:
    id: str
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # each with the reason


def loop_named(host: Host, run_id: str) -> Run:
    """The id "last" means the newest loop."""
    newest = host.log.newest(None, 1, kind="loop", roots=True) if run_id == "last" else None
    if newest == []:
        raise InvalidInput("there is no loop yet")
    if (run := newest[0] if newest else host.log.get(run_id)).kind != "loop":
        raise InvalidInput(f"run {run.id} is no loop; see `hermes loop list`")
    return run


def clean(host: Host, ids: Sequence[str] = (), *, force: bool = False) -> list[Cleaned]:
    """Clean these loops with their parts, or all. `force` drops unmerged work too."""
    if force and not ids:
        raise InvalidInput("--force drops work, so name each loop that it is for")
    roots = [loop_named(host, each) for each in ids]
    roots = roots or host.log.newest(None, 10**6, kind="loop", roots=True)
    results = []
    for root in roots:
        if (top := host.log.tree(root)[0][1]).status in _AT_WORK:
            results.append(Cleaned(root.id, kept=[f"everything, as loop {top.id} is {top.status}"]))
            continue
        with host.log.hold(top.id):
            results += [_clean(run, force) for run in _with_parts(host, root)]
    return [each for each in results if each.removed or each.kept]


def _with_parts(host: Host, run: Run) -> list[Run]:
    """The parts come first, while their parent's branch still shows that they are merged."""
    children = (host.log.find(each.run) for each in run.receipts if each.run)
    loops = (child for child in children if child and child.kind == "loop")
    return [*(*_with_parts(host, child) for child in loops), run]


def _clean(run: Run, force: bool) -> Cleaned:
    result, site = Cleaned(run.id), Site(Path(run.workspace), run.id, state_of(run).branch(run.id))
    if site.git.ask("rev-parse", "--git-dir") is None:
        if site.folder.exists() and force:
            remove([site.folder])
            result.removed.append(f"the worktree {site.worktree.root}")
        elif site.folder.exists():
            result.kept.append(f"{site.worktree.root}, whose repository is gone; {_FORCE}")
        return result
    if not force and _has_edits(site):
        result.kept.append(f"{site.worktree.root}, which has uncommitted changes; {_FORCE}")
        return result
    if site.folder.exists():
        result.removed.append(f"the worktree {site.worktree.root}")
    site.close()
    for ref in site.git("for-each-ref", "--format=%(refname)", site.refs).split():
        if force:
            site.git("update-ref", "-d", ref)
        (result.removed if force else result.kept).append(
            f"the commit {ref}, which is on no branch"
        )
    _clean_branch(site, force, result)
    return result


def _clean_branch(site: Site, force: bool, result: Cleaned) -> None:
    if not (tip := site.tip):
        return
    holders = site.git(
        "for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads", "refs/remotes"
    )
    if not force and all(each.endswith(f"/{site.branch}") for each in holders.split()):
        result.kept.append(f"the branch {site.branch}, which is not merged; {_FORCE}")
        return
    try:
        site.git("branch", "-D", site.branch)
        result.removed.append(f"the branch {site.branch}, which was at {tip[:12]}")
    except GitFailed as error:
        result.kept.append(f"the branch {site.branch}, as {error}")


def _has_edits(site: Site) -> bool:
    if not site.has_files:
        return False
    site.recall_prepared()
    site.worktree.listing = committed = site.git.listing(tip) if (tip := site.tip) else {}
    try:
        return bool(changes_between(committed, site.worktree.read().listing).keys() - {BLOCKED})
    except HermesError:
        return True
