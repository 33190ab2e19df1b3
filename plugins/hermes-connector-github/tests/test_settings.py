"""Which repository, and with which token. Nothing here sends a request."""

import os
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_connector_github.origin import origin_repository, origin_url, repository_at
from hermes_connector_github.settings import REPOSITORY
from hermes_hookspecs import InvalidInput, Unavailable

API = "https://api.forge.example"
GITEA = "https://forge.example:3000/git/api/v1"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def git(*arguments):
    author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", *author, *arguments], check=True, capture_output=True)


@pytest.fixture
def reason(hermes, github):
    def reason(name="github", **table):
        hermes.configure(connectors={name: {"kind": "github", "base_url": github.url, **table}})
        hermes.employee("ada", connectors=[name])
        return " ".join(hermes.host().run("ada", "Look.").warnings)

    return reason


@pytest.mark.parametrize(
    ("remote", "base_url"),
    [
        ("https://forge.example/acme/shop", API),
        ("https://me:p@ss@Forge.example:443/acme/shop.git/", API),
        ("git@forge.example:acme/shop.git", API),
        ("forge.example:/acme/shop", API),
        ("ssh://git@ssh.forge.example:443/acme/shop.git", API),
        ("https://forge.example/acme/shop", "https://forge.example/api/v3"),
        ("https://forge.example:3000/git/acme/shop.git", GITEA),
        ("ssh://git@forge.example:2222/acme/shop.git", GITEA),
    ],
)
def test_each_form_of_address_names_the_repository(remote, base_url):
    assert repository_at(remote, base_url) == "acme/shop"


@pytest.mark.parametrize(
    ("remote", "base_url"),
    [
        ("https://me:hunter2@other.example/acme/shop", API),
        ("git@other.example:acme/shop", API),
        ("https://forge.example@other.example/acme/shop", API),
        ("https://other.example#@forge.example/acme/shop", API),
        ("https://forge.example.other.example/acme/shop", API),
        ("https://forge.example:4000/git/acme/shop", GITEA),
        ("https://forge.example:3000/acme/shop", GITEA),
        ("https://forge.example/acme/..", API),
        ("https://forge.example/acme/shop/../../other", API),
        ("https://forge.example/acme/shop?hunter2", API),
        ("/srv/forge.example/acme/shop", API),
    ],
)
def test_any_other_address_binds_nothing_and_is_not_shown(remote, base_url):
    with pytest.raises(InvalidInput) as raised:
        repository_at(remote, base_url)
    assert "hunter2" not in str(raised.value)


@seeded
@given(
    st.sampled_from(["https://forge.example/", "git@forge.example:", '"ssh://forge.example/', ""]),
    st.lists(st.sampled_from([*'/.:@?%"\n[ #', "a/b", "a", "..", ".git"]), max_size=5).map("".join),
)
def test_any_configuration_gives_a_plain_name_or_a_reason(start, rest):
    with suppress(InvalidInput):
        name = repository_at(origin_url(f'[remote "origin"]\nurl = {start}{rest}'), API)
        assert REPOSITORY.fullmatch(name)
        assert name in rest


def test_the_origin_is_found_from_a_subfolder_and_a_worktree(hermes):
    git("init")
    git("commit", "--allow-empty", "-m", "Begin")
    git("remote", "add", "upstream", "git@forge.example:other/shop")
    git("remote", "add", "origin", "https://me:a;b@forge.example/acme/shop.git")
    git("worktree", "add", "../linked")
    git("config", "core.fsmonitor", f"touch {hermes.workspace}/ran")
    (hermes.workspace / "src/.git").mkdir(parents=True)
    for folder in (hermes.write("src/a.py", "").parent, hermes.workspace.parent / "linked"):
        assert origin_repository(folder, API, "github") == "acme/shop"
    assert not (hermes.workspace / "ran").exists()


def test_a_pipe_in_place_of_the_configuration_is_not_opened(hermes):
    os.mkfifo(hermes.write(".git/HEAD", "").with_name("config"))
    with pytest.raises(Unavailable, match="cannot be read"):
        origin_repository(hermes.workspace, API, "github")


def test_the_origin_is_the_default(github, reason):
    git("init")
    assert 'origin; set repository = "owner/name" under [connectors.github]' in reason()
    git("remote", "add", "origin", f"{github.url}/acme/shop.git")
    assert reason() == ""


def test_a_missing_token_leaves_it_unwired(reason):
    assert "set OTHER_TOKEN to" in reason(repository="acme/shop", token_env="OTHER_TOKEN")


def test_the_usual_token_does_not_go_unasked_to_a_second_forge(reason):
    assert "set token_env under [connectors.work]" in reason("work", repository="acme/shop")


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ({"base_url": "http://forge.example/api/v1"}, "must be https"),
        ({"base_url": "https://me:hunter2@forge.example"}, "no login"),
        ({"token_env": "ghp_hunter2hunter2hunter2"}, "not hold the key"),
        ({"repository": "acme/../other"}, "owner/name"),
    ],
)
def test_a_wrong_setting_is_explained_and_not_repeated(reason, table, why):
    text = reason(**{"repository": "acme/shop", **table})
    assert why in text
    assert "hunter2" not in text
