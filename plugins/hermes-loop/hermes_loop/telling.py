"""A loop's record, put into words. It needs nothing but the ledger."""

from collections.abc import Iterator

from hermes_hookspecs import Description, Receipt, Run, RunStatus, Section, Step

from .options import Options
from .quoting import fenced, files_in, tail, title_of
from .record import UNDER_WAY, Attempt, State, receipts_of, state_of

NOT_PRICED = "the worker's cost cannot be known, so only attempts and minutes are capped"
PASSED_AT_START = "the check already passed at the start, so it cannot show that the task is done"
SETUP_OFFLINE = "without network, as the prompt file chose it; to allow that, type --setup"
OUTCOMES = {
    "working": "at work",
    "judging": "being judged",
    "waiting": "waits for approval",
    "checking": "being checked",
    "passed": "the check passed",
    "kept": "kept, with no check to run",
    "failed": "the check failed",
    "refuted": "refuted by a checker",
    "unreviewed": "a checker gave no verdict",
    "incomplete": "not all parts could be combined",
    "discarded": "discarded, as it broke a rule",
    "denied": "denied by a person, and discarded",
    "unchanged": "changed nothing",
    "repeated": "returned to an earlier state, and discarded",
    "lost": "lost",
}
_STATUSES: dict[str, RunStatus] = {"passed": "done", "kept": "unverified", "lost": "stopped"}
_SECTIONS = {
    "baseline": "Check at the start",
    "setup": "Setup",
    "parts": "Parts",
    "unmerged": "Not combined",
    "work": "Worker",
    "diff": "Diff",
    "violations": "Violations",
    "approval": "Approval",
    "verify": "Check",
    "recheck": "Check without the loop's tests and ignore files",
    "waiver": "Waiver",
    "verdict": "Verdict",
    "objection": "Objection",
    "reflection": "Reflection",
}


def describe(run: Run) -> Description:
    state = state_of(run)
    steps = [_step(run, state, attempt) for attempt in state.attempts]
    return Description(facts(run, state), steps)


def facts(run: Run, state: State) -> dict[str, str]:
    options, agent = state.options, state.options.agent
    network = "with network" if options.is_setup_online else SETUP_OFFLINE
    passed = [*filter(None, [state.credential]), *options.pass_env]
    split = f"{options.parallel} parts at once, nested at most {options.max_depth} deep"
    into = f"{state.remote}, into {state.target or 'its main branch'}"
    found = {
        "branch": state.branch(run.id),
        "base": state.base[:12],
        "worktree": state.worktree,
        "worker": agent.line if agent else options.worker,
        "setup": options.setup and f"{options.setup} ({network})",
        "check": options.verify or "none, so it can never be done",
        "at the start": {True: "the check passed", False: "the check failed", None: None}[
            state.passed_at_start
        ],
        "checkers": ", ".join(options.checker),
        "reflection": "after each failed attempt" * options.reflect,
        "orchestrator": options.orchestrator and f"{options.orchestrator}: {split}",
        **rules_in_force(options),
        "limits": _limits(run, state),
        "sandbox": state.sandbox or "none works here",
        "network": ", ".join(options.hosts) or "none",
        "passed in": ", ".join(passed) or "no key, login or variable",
        "pull request": state.pull_request or (state.remote and f"once it is done, on {into}"),
    }
    return {name: text for name, text in found.items() if text}


def rules_in_force(options: Options) -> dict[str, str]:
    def listed(patterns: tuple[str, ...]) -> list[str]:
        return [each if "*" in each[:-2] else each.removesuffix("/**") or each for each in patterns]

    never = ["secrets and keys", "CI/CD and deployment files", *listed(options.protect)]
    asked = ["migrations", "dependency manifests", "mass deletions", "existing tests"]
    asked += ["test-runner configuration", "the check's scripts", *listed(options.ask)]
    return {
        "may change": ", ".join(listed(options.path)) or "any other file",
        "never changes": ", ".join(never),
        "needs approval": ", ".join(asked),
    }


def standing_objections(run: Run) -> list[Receipt]:
    """Return those that ever reproduced. Each must pass from then on, unless it is waived."""
    waived = max((each.number for each in run.receipts if each.tool == "waiver"), default=0)
    since = (each for each in run.receipts if each.number > waived)
    held = (each for each in since if each.tool == "objection" and each.status != "ok")
    by_command = {each.arguments["command"]: each for each in held if not each.unfinished}
    return [each for command, each in by_command.items() if "[forgotten]" not in command]


def blocked_page(run: Run, state: State, reason: str) -> str:
    lines = [f"# Blocked: {title_of(run.goal)}", f"The loop {run.id} is blocked: {reason}."]
    lines.append("## What was tried")
    for attempt in state.attempts:
        lines.append(f"### Attempt {attempt.number}: {OUTCOMES[attempt.stage]}")
        for section in _sections(receipts_of(run, state, attempt)):
            lines += [f"{section.title}:", fenced(_brief(section))]
    if not any(each.tool == "verify" for each in run.receipts):
        for section in _sections([each for each in run.receipts if each.tool == "baseline"]):
            lines += [f"## {section.title}", fenced(_brief(section))]
    branch = state.branch(run.id)
    ways = [
        f"- See each diff in full: `hermes log show {run.id}`",
        f"- Let it try again: `hermes loop resume {run.id}`. For a long task, add "
        "`--max-failures 10 --max-attempts 30`.",
        "- Help it: edit the files here, commit them (but not this page), and resume.",
        f"- Begin from here with a better prompt: `hermes loop run PROMPT.md --base {branch}`",
        f"- Keep what there is, with `git merge {branch}`, or drop it all, with "
        f"`hermes loop clean --force {run.id}`",
    ]
    if standing_objections(run):
        ways.append(f"- If a checker's command is wrong: `hermes loop resume {run.id} --waive`")
    return "\n\n".join([*lines, "## How to go on", "\n".join(ways)]) + "\n"


def _brief(section: Section) -> str:
    if section.form == "diff":
        return "\n".join(files_in(section.text))
    return tail(section.text, 1000 if section.title == "Worker" else 8000)


def _limits(run: Run, state: State) -> str:
    options, ceiling = state.options, run.terms.ceiling
    assert ceiling
    attempts = f"{options.max_attempts} attempts, {options.max_failures} failures in a row"
    attempts += " (for each part too)" * bool(options.orchestrator)
    if run.parent:
        return f"{attempts}; money and minutes are those of loop {run.parent}"
    limits = f"{attempts}, {ceiling.seconds / 60:g} minutes"
    if state.is_priced:
        return f"{limits}, ${ceiling.usd:,.2f}"
    others = f", ${ceiling.usd:,.2f} for priced models" * bool(
        options.checker or options.orchestrator
    )
    return f"{limits}{others}; {NOT_PRICED}"


def _step(run: Run, state: State, attempt: Attempt) -> Step:
    receipts, outcome = receipts_of(run, state, attempt), OUTCOMES[attempt.stage]
    status = _STATUSES.get(attempt.stage, "failed")
    if attempt.stage in UNDER_WAY:
        status = run.status
        outcome = "cut short" if status in ("stopped", "failed") else OUTCOMES.get(status, outcome)
    runs = [each.run for each in receipts if each.run]
    return Step(
        f"Attempt {attempt.number}: {outcome}", status, attempt.at, list(_sections(receipts)), runs
    )


def _sections(receipts: list[Receipt]) -> Iterator[Section]:
    for each in receipts:
        title = _SECTIONS.get(each.tool)
        if not title or each.unfinished:
            continue
        if each.tool in ("verify", "recheck", "baseline"):
            code = f"[exit code {each.exit_code}]" * (each.exit_code is not None)
            yield Section(title, f"{each.result.rstrip()}\n{code}".strip(), "output")
        elif each.tool == "diff":
            yield Section(title, each.result, "diff")
        elif each.result.strip():
            is_output = each.tool in ("work", "setup", "objection", "parts")
            yield Section(title, each.result, "output" if is_output else "text")
