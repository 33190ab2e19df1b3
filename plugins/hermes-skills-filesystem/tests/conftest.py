import pytest

from hermes_skills_filesystem import hermes_skills


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """The user's folder, which `~` stands for."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def skills(tmp_path):
    return tmp_path / "home" / "skills"


@pytest.fixture
def write(skills):
    def write(folder, text=None, *, name=None, file="SKILL.md"):
        path = skills / folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            text = f"---\nname: {name or path.parent.name}\ndescription: Helps.\n---\nDo it.\n"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def find(skills):
    def find(*names, paths=()):
        return list(hermes_skills(skills.parent, paths).find(set(names) or None))

    return find
