"""What a page needs to show runs and memory."""

from datetime import timedelta


def test_each_mention_of_a_claim_is_located_in_any_spelling(hermes, turn):
    hermes.write("src/a.py", "")
    answer = "Ação: ./src/a.py is empty, unlike b.py. See SRC/a.py."
    hermes.model.call("workspace_read", path="src/a.py").reply(answer)
    found = hermes.host().log.mentions(turn())
    assert [(answer[start:end], claim.source) for start, end, claim in found] == [
        ("./src/a.py", "receipt 1"),
        ("b.py", None),
        ("SRC/a.py", "receipt 1"),
    ]


def test_a_prompt_is_split_into_its_parts_even_after_forgetting(hermes, turn):
    hermes.skill("style", "Be brief.\n\n# Goal\n\nNone.")
    binding = {"substores": ["semantic"]}
    hermes.employee("ada", soul={"identity": "Zoë."}, skills=["style"], memory=binding)
    hermes.model.reply("Soon.")
    host = hermes.host()
    record = host.memory.add("semantic", "We deploy on Tuesdays.", agent="ada")
    run = turn("When do we deploy?", "ada")
    sections = host.log.sections(run)
    assert list(sections) == ["soul", "skill style", "rules", "memory", "goal"]
    assert (sections["soul"], sections["goal"]) == ("Zoë.", "# Goal\n\nWhen do we deploy?")
    assert "\n\n".join(sections.values()) == run.prompt

    host.memory.forget([record.id], write=True)
    sections = host.log.sections(run := host.log.get(run.id))
    assert list(sections) == ["soul", "skill style", "rules", "memory and goal"]
    assert "\n\n".join(sections.values()) == run.prompt


def test_memory_is_paged_across_substores_and_reading_it_changes_nothing(hermes):
    added = []
    for substore, agent in [("semantic", "ada"), ("decision", "team"), ("semantic", "ada")] * 2:
        hermes.now += timedelta(days=1)
        added.insert(0, hermes.host().memory.add(substore, "A fact.", agent=agent))
    (hermes.home / "memory/semantic.index").unlink()
    before, memory = hermes.files(), hermes.host().memory.read_only()
    first = memory.newest(limit=3)
    assert first + memory.newest(before={each.substore: each.id for each in first}) == added
    assert memory.agents() == ["ada", "team"]
    assert hermes.files() == before


def test_a_portrait_agrees_with_the_preview_and_the_explanation(hermes):
    hermes.skill("style", "Be brief.")
    hermes.employee("ada", skills=["style", "lost"], connectors=["workspace", "jira"])
    host = hermes.host()
    portrait = host.employees.portrait("ada", "Look.")
    assert portrait.preview == host.run("ada", "Look.")
    assert portrait.steps == host.employees.explain("ada", "Look.").steps
    assert portrait.connectors == host.employees.connectors("ada", online=True)
    assert [skill.name for skill in portrait.skills] == ["style"]
