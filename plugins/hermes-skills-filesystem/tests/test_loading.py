import os
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput, Skill, SkippedSkill
from hermes_skills_filesystem import front_matter
from hermes_skills_filesystem.skill_file import MAX_BYTES

SAMPLES = Path(__file__).parents[4] / "shared" / "samples" / "skills"
BODY = "    indented\n\n---\nname: not this\n---\n\nThe end, é."
PLAIN = f"---\nname: lint\ndescription: Helps.\n---\n\n{BODY}\n"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        "\n \n" + PLAIN,
        PLAIN.replace("---\n", "--- \n", 2),
    ],
    ids=["plain", "bom", "crlf", "blank lines", "trailing spaces"],
)
def test_the_body_loads_whole(find, write, text):
    file = write("lint", text)
    assert find("lint") == [Skill("lint", "Helps.", BODY, str(file))]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Use when: asked", "Use when: asked"),
        ("Use when: asked\n  or told: twice", "Use when: asked or told: twice"),
        ('"Quoted" at first', '"Quoted" at first'),
        ("[Beta] Helps", "[Beta] Helps"),
        ("|\n  One\n  ---\n  two", "One\n---\ntwo"),
        (">-\n  One\n  two\nargument-hint: [a] [b]", "One two"),
        ("no", "no"),
        ("!!python/name:os.getcwd text", "text"),
    ],
)
def test_descriptions_read_as_their_authors_meant(find, write, written, read):
    write("lint", f"---\nname: lint\ndescription: {written}\n---\nDo it.")
    assert [each.description for each in find()] == [read]


@pytest.mark.parametrize("name", ["123", "no", "1.10", "null", "2024-13-45"])
def test_names_stay_text(find, write, name):
    write("folder", name=name)
    assert [each.name for each in find(name)] == [name]


@pytest.mark.parametrize(
    ("header", "note"),
    [
        ("description: Helps.", "no `name`"),
        ("name: Lint It\ndescription: Helps.", "lower-case"),
        ("name: other\ndescription: Helps.", "differs"),
        (f"name: lint\ndescription: {'a' * 1025}", "1,024"),
        ("name: lint\ndescription: a: b", "quote it"),
        ("name: lint\ndescription: Helps.\nversion: 1", "version"),
        ("name: lint\ndescription: Helps.\nmetadata: {a: [b]}", "`metadata`"),
        ("name: lint\ndescription: Helps.\nallowed-tools: [Read]", "`allowed-tools`"),
    ],
)
def test_harmless_flaws_are_notes(find, write, header, note):
    write("lint", f"---\n{header}\n---\nDo it.")
    (skill,) = find("lint")
    assert note in skill.notes[0]


@pytest.mark.parametrize("file", ["skill.md", "SKILL.MD"])
def test_the_file_name_may_be_in_any_case(find, write, file):
    write("lint", file=file)
    assert [each.body for each in find()] == ["Do it."]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no front matter"),
        ("# Title\n---\ndescription: a\n---\n", "no front matter"),
        ("---\ndescription: a\n", "never ends"),
        ("---\n---\nBody", "no description"),
        ("---\ndescription: [a, b]\n---\n", "no description"),
        ('---\ndescription: "open\n---\n', "not valid YAML"),
        ("---\n- a list\n---\n", "not valid YAML"),
        (f"---\ndescription: a\nb: {'[' * 40}{']' * 40}\n---\n", "nests"),
        (f"---\ndescription: a\nb:\n  {'- ' * 200_000}c\n---\n", "nests"),
        (PLAIN.encode("latin-1"), "not UTF-8"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
        (PLAIN + "a" * MAX_BYTES, "1,000,000 bytes"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_cannot_load_is_skipped_with_its_reason(find, write, text, reason):
    file = write("lint", text)
    (skipped,) = find("lint")
    assert (skipped.name, skipped.source) == ("lint", str(file))
    assert reason in skipped.reason


def test_endless_brackets_cost_at_most_their_own_skill(find, write):
    write("hostile", f"---\ndescription: Helps.\nb: {'[' * 400_000}{']' * 400_000}\n---\n")
    write("lint")
    assert [each.name for each in find()] == ["hostile", "lint"]


def test_aliases_that_multiply_are_not_expanded(find, write):
    levels = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(2000))
    write("lint", f"---\nk0: &k0 Helps.\n{levels}description: *k0\nmetadata: *k2000\n---\n")
    assert [each.description for each in find()] == ["Helps."]


def test_a_pipe_is_skipped_without_waiting(find, skills):
    (skills / "lint").mkdir(parents=True)
    os.mkfifo(skills / "lint/SKILL.md")
    assert [type(each) for each in find("lint")] == [SkippedSkill]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the collection of public skills")
def test_public_skills_load_whole_unless_they_have_no_front_matter(find):
    found = find(paths=[SAMPLES])
    assert len(found) == len(list(SAMPLES.iterdir()))
    for each in found:
        text = Path(each.source).read_text(encoding="utf-8")
        if text.startswith("---"):
            assert each.body == text.split("\n---\n", 1)[1].strip("\n")
            assert find(each.name.lower(), paths=[SAMPLES]) == [each]
        else:
            assert "no front matter" in each.reason


@seeded
@given(st.dictionaries(st.sampled_from(["name", "description", "other"]), st.text()), st.text())
def test_any_valid_file_parses_to_what_was_written(fields, body):
    header, read_body = front_matter.split(f"---\n{yaml.safe_dump(fields)}---\n{body}")
    assert (front_matter.parse(header), read_body) == ((fields, []), body)


_PIECES = ["\nname: ", "\nname: a", "\ndescription: ", "\n  ", "a", ": ", *"\n\"'[]{}#&*!|>-? \t\0"]


@seeded
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_any_front_matter_is_refused_or_agrees_with_its_plain_name(header):
    with suppress(InvalidInput):
        fields, notes = front_matter.parse(header)
        assert all(isinstance(key, str) for key in fields)
        if not notes and "name" in fields and (name := front_matter.plain_name(header)):
            assert fields["name"].split() == name.split()


def test_a_stray_line_is_no_part_of_the_name_above_it(write, find):
    write("folder", "---\nname: 'tidy'\nfor the kitchen\ndescription: Helps.\n---\nDo it.")
    assert [skill.name for skill in find()] == ["tidy"]
