"""Checks a request, and works out all that can be known before anything is made."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from hermes_hookspecs import ANY_HOST, Brief, Ceiling, HermesError, InvalidInput, Place
from hermes_host import Host

from .git import Git, GitFailed
from .options import Options, checked, flag
from .prompt_file import MAX_BYTES, read_prompt
from .pull_request import destination, token_variable
from .quoting import title_of
from .record import State
from .rules import guards
from .site import folder_of
from .telling import NOT_PRICED

TOKENS = 10**9  # each turn has its own limit, and the attempts are counted
_FORGE_LOGIN = re.compile(
    r"(GH|GITHUB|GITLAB|GITEA|FORGEJO|BITBUCKET)_\w*(TOKEN|PAT|PASSWORD)|(GIT|SSH)_\w+"
)


def plan(host: Host, request: Mapping[str, Any]) -> Brief:
    """Besides the options, a request has `workspace`, and `goal` or a `prompt` file, or both."""
    given = dict(request)
    workspace, prompt, goal = (given.pop(key, None) for key in ("workspace", "prompt", "goal"))
    if not all(isinstance(each, str | None) for each in (workspace, prompt, goal)):
        raise InvalidInput("a loop's workspace, prompt and goal must be text")
    values, folder = checked(given), Path(workspace or ".").expanduser()
    git, text, guarded = _repository(folder), "", []
    if prompt:
        file = folder / Path(prompt).expanduser()
        text, values = read_prompt(file, values)
        guarded = [file.parent.resolve() / file.name, file.resolve()]
    task = "\n\n".join(each.strip() for each in (text, goal) if each and each.strip())
    if not 0 < len(task) <= MAX_BYTES:
        raise InvalidInput(
            f"{prompt or 'the goal'} must have 1 to {MAX_BYTES:,} characters of prompt"
        )
    options = _options(host, git, values, guarded)
    if not (base := git.commit_of(options.base or "HEAD")):
        raise InvalidInput(
            f"{git.top} has no commit" + (f" '{options.base}'" if options.base else " yet")
        )
    # A model's words can be forgotten, and a branch's name cannot.
    state = State(options, base, "part" if "goal" in options.borrowed else _slug(host.redact(task)))
    if options.pull_request:
        branch = options.base or git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        state.remote, state.target = destination(host, git, branch)
    warnings = [*_about_worker(host, git, state), *_about_repository(git, state, guarded)]
    if folder.resolve() != git.top:
        warnings.append(f"its commands and patterns start at the top of the repository, {git.top}")
    employee = host.employees.get(options.worker).id if options.worker else "loop"
    ceiling = Ceiling(options.max_usd, TOKENS, options.max_minutes * 60)
    return Brief(task, employee, str(git.top), ceiling, msgspec.to_builtins(state), None, warnings)


def _repository(folder: Path) -> Git:
    try:
        return Git(Path(Git(folder)("rev-parse", "--show-toplevel")).resolve())
    except GitFailed as error:
        raise InvalidInput(
            f"a loop runs in a git repository; in {folder.absolute()}, {error}"
        ) from error


def _options(host: Host, git: Git, values: dict[str, Any], guarded: list[Path]) -> Options:
    if ("worker" in values) == ("command" in values):
        raise InvalidInput("say who works: either --worker EMPLOYEE, or --command, such as claude")
    for name in ("checker", "pull_request"):
        if values.get(name) and "verify" not in values:
            raise InvalidInput(
                f"{flag(name)} needs --verify: without a check, a loop is never done"
            )
    for name in values.get("pass_env", ()):
        if _FORGE_LOGIN.fullmatch(name.upper()) or name == token_variable(host):
            raise InvalidInput(f"--pass-env {name}: a worker gets no git or forge credentials")
    for name, value in values.items():
        if host.redact.within(value) != (list(value) if isinstance(value, tuple) else value):
            raise InvalidInput(
                f"{flag(name)} seems to hold a secret; use a variable and --pass-env"
            )

    def employee(reference: str) -> str:
        found = host.employees.get(reference)
        guarded.append(found.path.resolve())
        return host.employees.outside_file(found) or found.id

    values |= {
        name: employee(values[name]) for name in ("worker", "orchestrator") if name in values
    }
    values["checker"] = tuple(map(employee, values.get("checker", ())))
    hooks = git("config", "--get-all", "core.hooksPath").splitlines()[:-1]  # the last is ours
    guarded += [(git.top / each).resolve() for each in hooks]
    inside = [path.relative_to(git.top) for path in guarded if git.top in path.parents]
    literal = [re.sub(r"^[!~]|[{\\]", "?", path.as_posix()) for path in inside]
    return Options(**values | checked({"protect": [*values.get("protect", ()), *literal]}))


def _slug(task: str) -> str:
    plain = unicodedata.normalize("NFKD", title_of(task)).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower())[:4])[:30].strip("-") or "loop"


def _about_worker(host: Host, git: Git, state: State) -> Iterator[str]:
    """A fleet plans on one machine and works on another, so what is missing here is no error."""
    options, agent = state.options, state.options.agent
    try:
        state.sandbox = host.jobs.sandbox(Place(folder_of(""), options.hosts))
        if options.setup and options.is_setup_online:
            host.jobs.sandbox(Place(folder_of(""), [ANY_HOST]))
    except HermesError as error:
        yield f"it cannot run here: {error}"
    try:
        state.credential = agent.credential() if agent else None
    except HermesError as error:
        yield f"it cannot run here: {error}"
    yield from (
        f"--pass-env {name} is not set" for name in options.pass_env if name not in os.environ
    )
    if options.worker:
        turn = host.run(options.worker, "Work.", workspace=git.top)
        state.is_priced = bool(turn.estimate and turn.estimate.usd is not None)
        if not {"workspace_write", "workspace_edit", "workspace_shell"} & {*turn.tools}:
            yield f"{turn.employee} can change no file; allow it workspace_write or workspace_shell"
    if not state.is_priced:
        yield NOT_PRICED


def _about_repository(git: Git, state: State, guarded: list[Path]) -> Iterator[str]:
    options = state.options
    if state.remote and not git.ask("branch", "-r", "--contains", state.base, f"{state.remote}/*"):
        yield f"the base may not be on {state.remote} yet; then your own commits are pushed too"
    if "goal" in options.borrowed:  # its parent has said all this
        return
    changed = "" if options.base else git("status", "--porcelain", "-z", "--no-renames")
    if any(git.top / row[3:] not in guarded for row in changed.split("\0")[:-1]):
        yield "your uncommitted changes are no part of the loop, which begins at the last commit"
    for name in ("path", "protect", "ask"):
        for pattern in getattr(options, name):
            is_there = os.path.lexists(git.top / pattern.removesuffix("/**"))
            if not is_there and not any(
                guards([pattern], path) for path in git.listing(state.base)
            ):
                yield f"{flag(name)} {pattern} matches no file yet; patterns start at {git.top}"
