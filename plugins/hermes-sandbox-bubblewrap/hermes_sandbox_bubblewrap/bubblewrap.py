"""A confinement as bwrap's options."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from hermes_hookspecs import ANY_HOST, Command, Confinement, HermesError, Ran, Unavailable
from hermes_hookspecs.support.mounts import lay_out
from hermes_hookspecs.support.process import announced, find_program, holding, supervise

_SCRATCH = {"HOME": "/run/home", "TMPDIR": "/tmp"}
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--new-session"),
    *("--cap-drop", "ALL"),  # or root could remount what is read-only
    *("--die-with-parent", "--as-pid-1"),  # bwrap then ends only after the last process
    *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
    *("--tmpfs", _SCRATCH["TMPDIR"], "--tmpfs", _SCRATCH["HOME"]),
)
_INSTALL = "run `sudo apt-get install bubblewrap` (or dnf, or pacman -S)"
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Bubblewrap:
    def __init__(self) -> None:
        self._fault = cache(_fault)

    def check(self, confinement: Confinement) -> None:
        if fault := self._fault(_program(confinement)):
            raise Unavailable(fault)

    def run(self, command: Command, confinement: Confinement) -> Ran:
        return _run(_program(confinement), command, confinement)


def _program(confinement: Confinement) -> str:
    if sys.platform != "linux":
        raise Unavailable("bubblewrap runs only on Linux")
    if confinement.hosts and ANY_HOST not in confinement.hosts:
        raise Unavailable('bubblewrap cannot let chosen hosts through; use sandbox = "srt"')
    if not (program := find_program("bwrap", confinement)):
        raise Unavailable(f"bubblewrap is not installed; {_INSTALL}")
    return program


def _fault(program: str) -> str | None:
    """Try it, and say what is wrong."""
    try:
        ran = _run(program, Command(["true"], 30, 400), Confinement(Path("/"), {}))
    except HermesError as error:
        return f"{error}; {_remedy(str(error))}"
    return f"bubblewrap cannot run `true`: {ran.output}" if ran.exit_code else None


def _remedy(complaint: str) -> str:
    if "Unknown option" in complaint or "setuid" in complaint:
        return (
            "it must be bubblewrap 0.8 or later, and not setuid; if your system has none, run "
            "`conda install -c conda-forge bubblewrap`"
        )
    if _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return (
            "AppArmor keeps user namespaces from bubblewrap; run `sudo apt-get install "
            "apparmor-profiles && sudo install -m 644 /usr/share/apparmor/extra-profiles/"
            "bwrap-userns-restrict /etc/apparmor.d && sudo systemctl reload apparmor`"
        )
    return (
        "bubblewrap needs user namespaces; run `sudo sysctl user.max_user_namespaces=15000`, or "
        "start the container with `--security-opt seccomp=unconfined --security-opt "
        "apparmor=unconfined --security-opt systempaths=unconfined`"
    )


def _run(program: str, command: Command, confinement: Confinement) -> Ran:
    with ExitStack() as files:
        stand_ins = {
            str(path): files.enter_context(holding(content)).fileno()
            for path, content in confinement.stand_ins.items()
        }
        options = [*_ISOLATION, *_mounts(confinement, stand_ins), *_setting(confinement)]
        if any("\0" in option for option in options):  # it would start another option
            raise HermesError("the sandbox did not start: a variable or path holds a null byte")
        # In a file, since other users can read a command line, and variables may hold keys.
        listed = files.enter_context(holding(os.fsencode("\0".join([*options, ""])))).fileno()
        launch = [program, "--args", str(listed), "--", *announced(command.arguments)]
        return supervise(launch, command, descriptors=[listed, *stand_ins.values()])


def _mounts(confinement: Confinement, stand_ins: Mapping[str, int]) -> Iterator[str]:
    layout = lay_out(confinement)
    emptied = []
    for path, access in layout.mounts.items():
        if access != "hide":
            yield from ("--bind" if access == "write" else "--ro-bind", path, path)
        elif os.path.isdir(path):
            emptied.append(path)
            yield from ("--tmpfs", path)
        elif path not in stand_ins:
            yield from ("--ro-bind", os.devnull, path)  # a device there cannot be opened
    for path, descriptor in stand_ins.items():
        yield from ("--ro-bind-data", str(descriptor), path)
    for place, target in layout.links.items():
        yield from ("--symlink", target, place)
    for path in (*emptied, "/"):
        yield from ("--remount-ro", path)


def _setting(confinement: Confinement) -> Iterator[str]:
    if ANY_HOST in confinement.hosts:
        yield "--share-net"
    yield from ("--chdir", str(confinement.folder))
    for name, value in {**confinement.environment, **_SCRATCH}.items():
        yield from ("--setenv", name, value)
