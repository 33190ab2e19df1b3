"""Examines a whole installation. It writes nothing, and reaches a service only when online."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hermes_hookspecs import Confinement, HermesError, InvalidInput, Message, Request, Unavailable

from .finding import Finding, Level
from .memory.memory import Memory
from .memory.stores import default_plugin
from .plugins.plugin import KINDS, SUBSTORE
from .sandbox.shell import choose_sandbox
from .turn.models import available_models, how_to_choose
lazy from .host import Host

type Report = Iterator[tuple[Level, str]]


def examine(host: Host, online: bool) -> list[Finding]:
    findings = [_home(host)]
    try:
        host.config  # noqa: B018
    except HermesError as error:
        lines = [*str(error).splitlines(), "all else depends on this file; mend it and run again"]
        return [*findings, *(Finding("configuration", "error", line) for line in lines)]
    checks = {
        "configuration": _configuration(host),
        "plugins": _plugins(host),
        "employees": _employees(host, online),
        "skills": _skills(host),
        "models": _models(host, online),
        "sandbox": _sandbox(host),
        "memory": _memory(host),
        "ledger": _ledger(host),
        "automations": _automations(host),
    }
    for subject, check in checks.items():
        found: list[Finding] = []
        try:
            for level, text in check:
                found.append(Finding(subject, level, host.redact(text)))
        except (HermesError, OSError) as error:
            found.append(Finding(subject, "error", host.redact(str(error))))
        # Each check ends with a summary, which is shown only if nothing was wrong.
        findings += [finding for finding in found if finding.level != "ok"] or found
    return findings


def _home(host: Host) -> Finding:
    home = host.home
    nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return Finding("home", "error", f"{nearest} is no writable folder; set HERMES_HOST_HOME")
    if nearest != home:
        return Finding("home", "ok", f"{home} will be made on the first write")
    if home.stat().st_mode & 0o077:
        return Finding("home", "warning", f"other users can read it; run: chmod 700 {home}")
    return Finding("home", "ok", str(home))


def _configuration(host: Host) -> Report:
    for kind in KINDS.values():
        for name in host.config.tables(kind.group):
            try:
                default = default_plugin(host, name) if kind is SUBSTORE else None
                host.registry.settings(host.registry.select(kind, name, default), name)
            except HermesError as error:
                yield "error", f"[{kind.group}.{name}]: {error}"
    for entry in host.config.disabled_plugins:
        if not any(plugin.answers_to(entry) for plugin in host.registry.plugins):
            yield "warning", f"disabled_plugins: '{entry}' is not installed; take it out"
    yield "ok", f"{host.config_path}{'' if host.config_path.exists() else ' is not needed yet'}"


def _plugins(host: Host) -> Report:
    plugins = host.plugins.all()
    for each in plugins:
        if each.status == "broken":
            fix = f"upgrade it, or run: hermes plugin disable {each.distribution}"
            yield "error", f"{each.kind}:{each.name} is broken: {each.reason}. To mend: {fix}"
    yield "ok", f"{sum(each.status == 'ok' for each in plugins)} work"


def _employees(host: Host, online: bool) -> Report:
    findings = host.employees.check()
    for finding in findings:
        if finding.level != "ok":
            yield finding.level, finding.text
    faulty = {each.subject for each in findings if each.level == "error"}
    sound = dict.fromkeys(each.subject for each in findings if each.subject not in faulty)
    for name in sound if online else ():
        for each in host.employees.connectors(name, online=True).unwired:
            yield "error", f"{name}: '{each.name}' cannot be wired: {each.reason}"
    ids = host.employees.ids()
    yield "ok", ", ".join(ids) if len(ids) <= 12 else f"{len(ids)} found"


def _skills(host: Host) -> Report:
    findings = host.skills.check()
    for finding in findings:
        if finding.level == "error":  # it matters only to an employee that binds it
            yield "warning", finding.text
    yield "ok", f"{len({finding.subject for finding in findings})} found"


def _models(host: Host, online: bool) -> Report:
    choices: set[tuple[str, ...]] = {(host.config.model,)} if host.config.model else set()
    get = host.employees.finder()
    for name in host.employees.ids():
        with suppress(InvalidInput):  # reported with the employees
            choices.add(tuple(get(name).soul.model_preferences))
    if not (choices := choices - {()}):
        yield "warning", how_to_choose(host).replace("\n", " ")
    for names in sorted(choices):
        faults: list[str] = []
        if (
            model := next(available_models(host, names, faults.append, remember=False), None)
        ) is None:
            yield "error", "; ".join(faults)
        elif online:
            greeting = [Message("user", "Reply with the word: ok")]
            request = Request(model.id, "Be brief.", greeting, (), 64, 60)
            try:
                model.ask(request, lambda text: None)
                yield "ok", f"{model.name} answers"
            except HermesError as error:
                yield "error", f"{model.name}: {error}"
        else:
            yield "ok", f"{model.name} has its settings; --online would try it"


def _sandbox(host: Host) -> Report:
    try:
        plugin, _ = choose_sandbox(host, Confinement(Path("/"), {}))
    except Unavailable as error:
        yield "error" if host.config.sandbox else "warning", f"no employee has a shell: {error}"
    else:
        yield "ok", f"{plugin.name} works"


def _memory(host: Host) -> Report:
    problems: list[str] = []
    memory = Memory(host, problems.append, writable=False)
    for name in memory.substores():
        try:
            memory.newest(name, limit=1)
        except HermesError as error:
            yield "error", f"{name}: {error}"
    for problem in problems:
        yield "warning", f"{problem}; mend or delete it"
    yield "ok", ", ".join(memory.substores())


def _ledger(host: Host) -> Report:
    newest = host.log.newest(limit=1)
    yield "ok", f"the last run began at {newest[0].started}" if newest else "no runs yet"


def _automations(host: Host) -> Report:
    if not (host.home / "automations").exists():
        return
    found, activations = host.automations.all(), host.automations.activations()
    for each in found:
        if each.error:
            yield "error", each.error
        elif each.reason and each.id in activations and not activations[each.id].paused:
            yield "warning", f"{each.id} does not fire: {each.reason}; activate it again"
    yield "ok", f"{sum(each.status == 'ACTIVE' for each in found)} of {len(found)} are active"
