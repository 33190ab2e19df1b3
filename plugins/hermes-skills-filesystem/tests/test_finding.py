import os
import subprocess
import sys

import pytest

from hermes_hookspecs import Skill, SkippedSkill


def sources(found):
    return [each.source for each in found]


def test_no_folders_means_no_skills_and_no_complaint(find):
    assert find() == []


def test_roots_win_in_their_documented_order(find, write, skills, user, tmp_path):
    paths = [tmp_path / "z", tmp_path / "a"]
    usual = [user / each / "skills" for each in (".hermes", ".agents", ".claude", ".codex")]
    files = [str(write(root / "lint")) for root in (skills, *paths, *usual)]
    assert sources(find("lint", paths=paths)) == files


def test_skills_are_found_one_to_three_folders_deep(find, write):
    for folder in ("", "one", "a/two", "a/b/three", "a/b/c/four"):
        write(folder)
    assert [each.name for each in find()] == ["one", "two", "three"]


@pytest.mark.parametrize("folder", [".git", ".hub", ".archive", ".venv", "node_modules"])
def test_tool_folders_are_not_searched(find, write, folder):
    write(f"{folder}/lint")
    assert find() == []


@pytest.mark.parametrize("folder", [".system", ".experimental", "templates"])
def test_other_folders_are_categories(find, write, folder):
    file = write(f"{folder}/lint")
    assert sources(find()) == [str(file)]


def test_a_skill_may_hold_skills_but_not_among_its_own_material(find, write):
    for folder in ("", "inner", "references/a", "templates/b", "assets/c", "scripts"):
        write(f"outer/{folder}")
    assert [each.name for each in find()] == ["outer", "inner"]


def test_a_configured_path_may_be_a_skill(find, write, tmp_path):
    file = write(tmp_path / "lint")
    assert sources(find("lint", paths=[file.parent])) == [str(file)]


def test_a_configured_path_that_is_missing_or_a_file_is_reported(find, write, tmp_path):
    file = write("lint")
    skill, *places = find("lint", paths=[tmp_path / "gone", file])
    assert isinstance(skill, Skill)
    assert [(each.name, each.source) for each in places] == [
        ("", str(tmp_path / "gone")),
        ("", str(file)),
    ]


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_an_unreadable_folder_is_reported(find, write, skills):
    write("locked/lint")
    (skills / "locked").chmod(0)
    found = find("lint")
    (skills / "locked").chmod(0o700)
    assert [(each.name, each.source) for each in found] == [("", str(skills / "locked"))]


def test_broken_links_are_reported_and_hide_nothing(find, write, skills):
    write("lint")
    (skills / "gone").symlink_to("nowhere")
    (skills / "loop").symlink_to("loop")
    assert [each.name for each in find()] == ["lint", "", ""]


def test_one_file_reached_twice_is_one_skill_under_both_names(find, write, skills, user):
    file = write(user / ".claude/skills/lint")
    skills.mkdir(parents=True)
    (skills / "tidy").symlink_to(file.parent)
    (skill,) = find()
    assert (skill.name, skill.aliases) == ("lint", ("tidy",))
    assert find("tidy") == find("lint") == [skill]


def test_links_that_lead_back_up_are_not_followed(find, write, skills):
    write("lint")
    (skills / "lint/self").symlink_to(".")
    (skills / "up").symlink_to("..")
    assert [(each.name, each.aliases) for each in find()] == [("lint", ())]


@pytest.mark.parametrize("asked", ["pw", "playwright pro"])
def test_either_name_finds_a_skill_in_any_case(find, write, asked):
    write("PW", name="Playwright Pro")
    write("other")
    assert [(each.name, each.aliases) for each in find(asked)] == [("Playwright Pro", ("PW",))]


@pytest.mark.parametrize(
    "entry",
    ['"name": lint', "name: lint # short", 'name: "l\\x69nt"', "name: >\n  lint", "name:\n  lint"],
)
def test_a_name_is_found_however_yaml_spells_it(find, write, entry):
    write("folder", f"---\n{entry}\ndescription: Helps.\n---\n")
    assert [each.name for each in find("lint")] == ["lint"]


def test_a_name_is_found_after_a_long_description(find, write):
    write("folder", f"---\ndescription: {'long ' * 2000}\nname: lint\n---\n")
    assert [each.name for each in find("lint")] == ["lint"]


def test_in_a_root_a_folder_beats_a_name_then_shallow_beats_deep(find, write, user):
    files = [
        write("z/lint"),
        write("a/a/lint"),
        write("a/b/lint"),
        write("b", name="lint"),
        write(user / ".hermes/skills/lint"),
    ]
    assert sources(find("lint")) == sources(find()) == list(map(str, files))


def test_the_winner_comes_first_for_every_name_asked(find, write):
    files = [write("a", name="b"), write("b", name="c"), write("c", name="d")]
    assert sources(find("a", "b", "c")) == sources(find()) == list(map(str, reversed(files)))


def test_a_skipped_skill_carries_the_name_it_was_asked_by(find, write):
    write("pw", "---\nname: playwright\n---\n")
    assert [each.name for each in find()] == [each.name for each in find("pw")] == ["pw"]
    assert [(type(each), each.name) for each in find("playwright")] == [
        (SkippedSkill, "playwright")
    ]
    assert {each.name for each in find("pw", "playwright")} == {"pw", "playwright"}
    assert find("other") == []


def test_the_folder_is_given_only_with_reference_files(find, write, skills):
    write("bare")
    write("bare", "", file=".DS_Store")
    (skills / "bare/assets").mkdir()
    write("rich")
    write("rich/references", "More.", file="more.md")
    assert [each.folder for each in find()] == [None, skills / "rich"]


def test_skills_that_cannot_match_are_not_parsed(write, skills):
    write("lint")
    script = (
        "import sys, pathlib, hermes_skills_filesystem as plugin;"
        "print(list(plugin.hermes_skills(pathlib.Path(sys.argv[1]), []).find({'other'})),"
        "'yaml' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, skills.parent], text=True)
    assert output == "[] False\n"
