"""A confinement as srt's settings, and a script that starts the command."""

import json
import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hermes_hookspecs import ANY_HOST, Command, Confinement, HermesError, Ran, Unavailable
from hermes_hookspecs.support.mounts import Layout, lay_out
from hermes_hookspecs.support.process import announced, find_program, supervise, trusted_path

_INSTALL = "run `npm install -g @anthropic-ai/sandbox-runtime@0.0.84`"
_NEEDS = ["srt", "node", "bash", "which"]
if sys.platform == "linux":
    _INSTALL += " and `sudo apt-get install bubblewrap socat ripgrep`"
    _NEEDS += ["bwrap", "socat", "rg"]
_SHARED = ("/tmp/claude", "/private/tmp/claude")  # srt lets every command write there
# srt takes only a list, so these stand for any host.
_REGISTRIES = (
    *("pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "rubygems.org", "*.rubygems.org"),
    *("registry.npmjs.org", "registry.yarnpkg.com", "crates.io", "*.crates.io", "*.golang.org"),
    *("repo.maven.apache.org", "github.com", "codeload.github.com", "*.githubusercontent.com"),
)


class Srt:
    def __init__(self) -> None:
        self._fault = cache(_fault)

    def check(self, confinement: Confinement) -> None:
        if fault := self._fault(_programs(confinement), trusted_path(confinement)):
            raise Unavailable(fault)

    def run(self, command: Command, confinement: Confinement) -> Ran:
        return _run(_programs(confinement), trusted_path(confinement), command, confinement)


def _programs(confinement: Confinement) -> tuple[str, ...]:
    found = {name: find_program(name, confinement) for name in _NEEDS}
    if missing := [name for name, program in found.items() if not program]:
        raise Unavailable(f"srt cannot run without {', '.join(missing)}; {_INSTALL}")
    return tuple(filter(None, found.values()))


def _fault(programs: tuple[str, ...], path: str) -> str | None:
    """Try it, and say what is wrong."""
    try:
        ran = _run(programs, path, Command(["true"], 60, 400), Confinement(Path("/"), {}))
    except HermesError as error:
        if "bwrap:" in str(error):
            return f"{error}; `hermes plugin check sandbox:bubblewrap` says how to mend that"
        return f"{error}; {_INSTALL}"
    return f"srt cannot run `true`: {ran.output}" if ran.exit_code else None


def _run(programs: tuple[str, ...], path: str, command: Command, confinement: Confinement) -> Ran:
    srt = Path(programs[0])
    # In /tmp, since the path of a socket must be short.
    with TemporaryDirectory(prefix="hermes-", dir="/tmp", ignore_cleanup_errors=True) as name:
        own = Path(name).resolve()
        scratch, script, settings = own / "scratch", own / "scratch/start.sh", own / "settings.json"
        scratch.mkdir()
        # Some of srt's helpers run inside the sandbox, and find its proxy's sockets in TMPDIR.
        helpers = [srt.parents[1] / "vendor", *map(Path, programs[2:])]
        readable = [*confinement.readable, *helpers, own]
        layout = lay_out(
            replace(confinement, readable=readable, writable=[*confinement.writable, scratch])
        )
        script.write_bytes(os.fsencode("\n".join(_start(command, confinement, layout, scratch))))
        settings.write_text(json.dumps(_settings(layout, confinement)))
        launch = [str(srt), "--settings", str(settings), "-c", f"/bin/sh {script}"]
        # Started in the workspace, srt would leave placeholders of dotfiles there.
        environment = {"PATH": path, "HOME": str(own), "TMPDIR": str(own)}
        return supervise(launch, command, environment=environment, folder=own, scratch=[own])


def _settings(layout: Layout, confinement: Confinement) -> dict[str, object]:
    def having(*access: str) -> list[str]:
        return [path for path, given in layout.mounts.items() if given in access]

    writable = tuple(f"{path}/" for path in having("write"))
    guarded = [path for path in having("read", "hide") if path.startswith(writable)]
    shared = [path for path in _SHARED if os.path.exists(path)]
    # On Linux srt mounts a readable folder over the writable ones in it. Denied, they are mounted
    # once more, afterwards.
    readable = tuple(f"{path}/" for path in having("read") if sys.platform == "linux")
    covered = [path for path in having("write") if path.startswith(readable)]
    filesystem = {
        "denyRead": ["/", *_literal([*having("hide"), *covered, *shared])],
        "allowRead": _literal(having("read", "write")),  # never a link: srt opens all behind it
        "allowWrite": _literal(having("write")),
        "denyWrite": _literal([*guarded, *shared]),
    }
    hosts = [
        name for host in confinement.hosts for name in (_REGISTRIES if host == ANY_HOST else [host])
    ]
    network = {"allowedDomains": hosts, "deniedDomains": []}
    return {"filesystem": filesystem, "network": network}


def _literal(paths: Iterable[str]) -> list[object]:
    """A plain string would be read as a pattern."""
    return [{"path": path, "literal": True} for path in paths]


def _start(
    command: Command, confinement: Confinement, layout: Layout, scratch: Path
) -> Iterator[str]:
    """The variables are set here, so that they neither steer srt nor show in a command line."""
    yield 'set -e; rm -- "$0"'  # they may hold keys
    if sys.platform == "linux":  # there a denied folder is an empty one, without its links
        for place, target in layout.links.items():
            folder, link, to = map(shlex.quote, (os.path.dirname(place), place, target))
            yield f"[ -e {link} ] || {{ mkdir -p {folder} && ln -s -- {to} {link}; }}"
    yield f"cd {shlex.quote(str(confinement.folder))}"
    if any(host.startswith(("localhost", "127.", "[::1]")) for host in confinement.hosts):
        yield "unset NO_PROXY no_proxy"  # only the proxy reaches the machine's own loopback
    variables = {"PATH": os.defpath, **confinement.environment, "HOME": scratch, "TMPDIR": scratch}
    yield from (f"export {shlex.quote(f'{name}={value}')}" for name, value in variables.items())
    yield f"exec {shlex.join(announced(command.arguments))}"
