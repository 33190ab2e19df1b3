import pytest

from hermes_hookspecs import Denied
from hermes_host.workspace import Folder


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "root"
    (root / "data/home").mkdir(parents=True)
    links = {"inner": "data", "out": "..", "loop": "loop", ".env": "plain", "to-key": "a.pem"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    return Folder(root, home=root / "inner/home")


@pytest.mark.parametrize("path", ["data/new", "./x/../data/new", "inner/new", "../root/data/new"])
def test_a_path_inside_resolves_whether_or_not_it_exists(folder, path):
    assert folder.resolve(path) == folder.resolve(f"{folder.root}/{path}")
    assert folder.resolve(path) == folder.root / "data/new"


def test_a_folder_opened_through_a_link_has_its_real_root(folder):
    assert Folder(folder.root / "inner").resolve("") == folder.root / "data"


@pytest.mark.parametrize("path", ["..", "../root-2/a", "/", "out/a", "out/../a"])
def test_a_path_that_leads_outside_is_denied(folder, path):
    with pytest.raises(Denied, match="outside"):
        folder.resolve(path)


@pytest.mark.parametrize("path", ["a\0b", "\ud800", "loop/../out/a"], ids=ascii)
def test_a_path_that_cannot_be_resolved_is_denied(folder, path):
    with pytest.raises(Denied):
        folder.resolve(path)


@pytest.mark.parametrize("path", ["data/home", "inner/home/config.toml", "DATA/Home/a"])
def test_the_home_is_denied_by_any_route(folder, path):
    with pytest.raises(Denied, match="home"):
        folder.resolve(path)


def test_a_walk_hides_the_home_and_not_its_neighbours(folder):
    assert folder.hides(f"{folder.root}/data/home")
    assert not folder.hides(f"{folder.root}/data/homework")
    assert folder.resolve("data/homework").name == "homework"


@pytest.mark.parametrize("path", [".env", "to-key", ".ssh/config", "x/.git/config"])
def test_a_secret_is_denied_as_a_link_a_target_or_a_parent(folder, path):
    with pytest.raises(Denied, match="secrets"):
        folder.resolve(path)


@pytest.mark.parametrize(
    "name",
    [".ENV", ".env.local", "prod.env", "tls.key", "id_ed25519", ".netrc", "secrets.yaml", ".git"],
)
def test_secret_names_are_hidden_and_denied(folder, name):
    assert folder.hides(f"{folder.root}/{name}")
    with pytest.raises(Denied, match="secrets"):
        folder.resolve(name)


@pytest.mark.parametrize(
    "name", [".env.example", "environment.py", "id_rsa.pub", "secrets.py", ".gitignore", "keys.md"]
)
def test_names_that_only_resemble_secrets_are_shown(folder, name):
    assert not folder.hides(f"{folder.root}/{name}")
    assert folder.resolve(name) == folder.root / name
