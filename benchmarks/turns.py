"""`--help` and a turn, beside llm: bare, in a full home, and with plugins."""

import json
from dataclasses import replace
from pathlib import Path

from bench import ROOT, Job, added, install, ms, race, row, write

from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host

LLM = "llm==0.38"
LLM_PLUGINS = (
    "anthropic cmd fragments-github gemini jq mistral ollama openrouter templates-github "
    "tools-simpleeval"
)
ANSWER = "On Tuesdays."
GOAL = "When do we deploy?"
SKILL = "Check each change against the release notes before you approve it.\n" * 130  # 9 KB

EMPLOYEE = """\
skills = ["skill-0", "skill-1", "skill-2"]
connectors = ["workspace"]
[soul]
identity = "You look after releases."
[memory]
substores = ["episodic", "semantic", "decision", "transcript"]
"""


def measure(work: Path, hermes: Path) -> None:
    llm = install(work, "llm", LLM) / "llm"
    race("`--help`", helping(hermes, work), "llm", helping(llm, work), 3)
    with ScriptedModel(cycle=True).reply(ANSWER) as model:
        turn, bare = our_turn(hermes, work / "usual", model), their_turn(llm, work, model)
        race("A turn with three skills, recall and write-back", turn, "llm, bare", bare, 2)
        ours, theirs = turn.megabytes(), bare.megabytes()
        row("Its peak memory", f"{ours:.0f} MB", f"llm: {theirs:.0f} MB", "", "60 MB", ours < 60)

        small = our_turn(hermes, work / "small", model)
        full = our_turn(hermes, work / "full", model, skills=150, employees=50)
        few, extra = added(small, full, rounds=41)
        what, more = "That turn among 150 skills and 50 employees", extra / few
        row(what, ms(few + extra), f"3 and 1: {ms(few)}", f"{more:+.0%}", "+10%", more <= 0.1)

        preview = Job([hermes, "run", "reviewer", "--goal", "x", "--online"], turn.home, ANSWER)
        preview.run()
        size = len(json.dumps(model.requests[-1].body))
        row("The reviewer's whole request", f"{size:,} bytes", "", "", "4 KB", size <= 4000)


def measure_plugins(work: Path, hermes: Path) -> None:
    kinds = ("connector", "provider", "substore", "skills", "command", "observer")
    ten = [Host(work).plugins.new(kind, "demo", work) for kind in kinds]
    apart = ("chatgpt", "claude-web", "gemini", "opencode")
    ten += [ROOT / "plugins" / f"hermes-transcript-{name}" for name in apart]
    ours = install(work, "hermes-ten", ROOT, *ten) / "hermes"
    llm = install(work, "llm-ten", LLM, *(f"llm-{name}" for name in LLM_PLUGINS.split())) / "llm"
    race("`--help` with ten plugins", helping(ours, work), "llm", helping(llm, work), 6, 9)
    crowded = install(work, "hermes-hundred", ROOT) / "hermes"
    add_unused_plugins(next(crowded.parents[1].glob("lib/*/site-packages")))
    with ScriptedModel(cycle=True).reply(ANSWER) as model:
        turn, bare = our_turn(ours, work / "ten", model), their_turn(llm, work, model)
        race("The turn with ten plugins", turn, "llm", bare, 6, 9)
        plain = our_turn(hermes, work / "plain", model)
        for what, job in {"`--help`": helping(hermes, work), "The turn": plain}.items():
            none, more = added(job, replace(job, command=[crowded, *job.command[1:]]), rounds=81)
            what += " with 100 unused plugins"
            row(
                what,
                ms(none + more),
                f"none: {ms(none)}",
                f"{more * 1000:+.0f} ms",
                "+10 ms",
                more < 0.01,
            )


def helping(program: Path, work: Path) -> Job:
    return Job([program, "--help"], work / "empty", "Usage")


def our_turn(
    hermes: Path, folder: Path, model: ScriptedModel, skills: int = 3, employees: int = 1
) -> Job:
    home = folder / "hermes"
    config = f'model = "local/m"\n[providers.local]\nkind = "openai"\nbase_url = "{model.url}"\n'
    write(home / "config.toml", config)
    for n in range(skills):
        text = f"---\nname: skill-{n}\ndescription: Checks releases.\n---\n{SKILL}"
        write(home / "skills" / f"skill-{n}" / "SKILL.md", text)
    for n in range(employees):
        write(home / "employees" / f"worker-{n}.toml", EMPLOYEE)
    Host(home).memory.add("semantic", "We deploy on Tuesdays.", agent="worker-0")
    return Job([hermes, "run", "worker-0", "--goal", GOAL, "--online"], folder, ANSWER)


def their_turn(llm: Path, work: Path, model: ScriptedModel) -> Job:
    listed = f"- model_id: m\n  model_name: m\n  api_base: {model.url}\n"
    write(work / "peer" / "llm" / "extra-openai-models.yaml", listed)
    return Job([llm, "-m", "m", GOAL], work / "peer", ANSWER)


def add_unused_plugins(site: Path) -> None:
    """Their modules do not exist, so importing one would be seen."""
    for n in range(100):
        info = site / f"hermes_connector_n{n}-1.0.dist-info"
        write(
            info / "METADATA", f"Metadata-Version: 2.1\nName: hermes-connector-n{n}\nVersion: 1.0"
        )
        write(info / "entry_points.txt", f"[hermes_host.connectors]\nn{n} = hermes_connector_n{n}")
