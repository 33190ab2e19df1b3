"""Pushes the loop's own branch, and opens one pull request."""

import os
import re
from contextlib import suppress
from urllib.parse import urlsplit

from hermes_hookspecs import Ending, HermesError, InvalidInput
from hermes_hookspecs.support.text import excerpt
from hermes_host import Host

from .git import Git, GitFailed
from .job import Job
from .quoting import fenced, tail, title_of
from .record import Attempt
from .telling import PASSED_AT_START

CONNECTOR = "github"
TOOL = "github_open_pull"


def destination(host: Host, git: Git, branch: str | None) -> tuple[str, str | None]:
    """Return the push remote and the branch to merge into, or raise why there can be none."""
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    remotes = (git.ask("config", key) for key in keys)
    remote = next((each for each in remotes if each and each != "."), "origin")
    try:
        _check_remote(host, git, remote)
    except HermesError as error:
        raise InvalidInput(f"--pull-request: {error}") from error
    return remote, branch if git.commit_of(f"refs/remotes/{remote}/{branch}") else None


def token_variable(host: Host) -> str:
    return str(host.config.connectors.get(CONNECTOR, {}).get("token_env", "GITHUB_TOKEN"))


def deliver(job: Job, attempt: Attempt) -> Ending:
    """End a loop whose check has passed."""
    state, branch = job.state, job.site.branch
    answer = f"The check passes on {branch}, at {job.site.head[:12]}."
    if not state.remote:
        return Ending("done", answer=answer)
    try:
        if job.desk.stop.is_set():
            job.heed_limits()
        if not job.receipts(attempt, "push"):
            _reach(
                job,
                "push",
                "--no-follow-tags",
                state.remote,
                f"{job.site.head}:refs/heads/{branch}",
            )
            job.note("push", attempt, f"Pushed {branch} to {state.remote}.")
        arguments = {"title": title_of(job.task), "head": branch, "body": _body(job, attempt)}
        arguments |= {"base": state.target} if state.target else {}
        receipt = job.host.call_tool(TOOL, arguments, within=job.desk)
        if receipt.status != "ok":
            raise HermesError(receipt.result)
    except HermesError as error:
        return Ending("failed", f"its check passes, but no pull request was opened: {error}")
    state.pull_request = [receipt.result, *re.findall(r"https?://\S+", receipt.result)][-1]
    return Ending("done", answer=f"{answer} Its pull request is {state.pull_request}")


def fetch(job: Job) -> None:
    """Another machine may have pushed the branch, and died."""
    assert job.state.remote
    with suppress(HermesError):
        _reach(job, "fetch", "--no-tags", job.state.remote, f"refs/heads/{job.site.branch}")


def _reach(job: Job, verb: str, *arguments: str) -> None:
    """Use the user's own login or, if that fails, the connector's token."""
    git = job.site.git
    assert job.state.remote
    address = urlsplit(_check_remote(job.host, git, job.state.remote))
    command = (verb, "--quiet", "--recurse-submodules=no", *arguments)
    try:
        git(*command)
    except GitFailed:
        if not (token := os.environ.get(token_variable(job.host))):
            raise
        # The first setting keeps the user's helpers from storing it.
        helper = '!f() { echo username=x-access-token; echo "password=$HERMES_TOKEN"; }; f'
        own = f"credential.{address.scheme}://{address.netloc}.helper={helper}"
        git("-c", "credential.helper=", "-c", own, *command, HERMES_TOKEN=token.strip())


def _check_remote(host: Host, git: Git, remote: str) -> str:
    """Return the web address of the repository, which both must lead to."""
    try:
        wired = host.connector(CONNECTOR, workspace=git.top)
    except HermesError as error:
        raise HermesError(f"the connector '{CONNECTOR}' is unwired: {error}") from error
    if TOOL not in wired.tools or not wired.address:
        raise HermesError(f"the connector '{CONNECTOR}' cannot open a pull request")
    if not (urls := git.ask("remote", "get-url", "--push", "--all", "--", remote)):
        raise HermesError(f"the repository has no remote named {remote}")
    if not all(is_same_repository(url, wired.address) for url in urls.splitlines()):
        raise HermesError(
            f"the connector's repository, {wired.address}, is not the push remote, {remote}"
        )
    return wired.address


def is_same_repository(remote: str, address: str) -> bool:
    short = re.fullmatch(r"([^/:]+):(?!//)/?(.*)", remote)  # as in git@host:owner/name
    try:
        ours, theirs = (
            urlsplit(f"ssh://{short[1]}/{short[2]}" if short else remote),
            urlsplit(address),
        )
        is_web = ours.scheme in ("http", "https")
        ports = {each.port or (443 if each.scheme == "https" else 80) for each in (ours, theirs)}
    except ValueError:
        return False
    paths = [each.path.lower().strip("/").removesuffix(".git") for each in (ours, theirs)]
    if is_web:
        return ours.hostname == theirs.hostname and len(ports) == 1 and paths[0] == paths[1]
    # SSH has a port of its own, and knows nothing of a folder that the forge is served under.
    is_same_host = ours.hostname in (theirs.hostname, f"ssh.{theirs.hostname}")
    return is_same_host and paths[0].split("/") == paths[1].split("/")[-2:]


def _body(job: Job, attempt: Attempt) -> str:
    """Others' words are quoted, so that they can mention nobody and close no issue."""
    check = job.receipts(attempt, "verify")[-1]
    findings = [
        each.result.partition("\n")[0] for each in job.receipts(attempt, "verdict", "objection")
    ]
    findings += [each.result for each in job.desk.run.receipts if each.tool == "waiver"]
    approved = [each.commit for each in job.state.attempts if each.is_approved]
    sections = [
        f"Made by the Hermes loop `{job.id}`, at attempt {attempt.number}.",
        f"## Check\n\nThe host ran this on {attempt.commit}. It exited with {check.exit_code}.",
        fenced(f"$ {job.options.verify}\n{tail(check.result, 6000)}"),
        *[f"Note: {PASSED_AT_START}."] * bool(job.state.passed_at_start),
        *[f"A person approved guarded files in {each}." for each in approved],
        *["A person let the check rely on new tests or ignore files."]
        * bool(job.state.vouched_for),
        *["## Checkers", fenced("\n".join(excerpt(each, 500) for each in findings))]
        * bool(findings),
        "## Task",
        fenced(job.task[:10_000] + "…" * (len(job.task) > 10_000)),
    ]
    return "\n\n".join(sections)
