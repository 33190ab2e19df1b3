from datetime import date

import pytest
from pydantic import ValidationError

from hermes_hookspecs import Unavailable
from hermes_hookspecs.support.endpoint import ProviderSettings, Service

USUAL = "https://acme.invalid/v1"
LOCAL = "http://127.0.0.1:1/v1"
ACME = Service("acme", USUAL, "ACME_API_KEY", "ACME_BASE_URL")


def endpoint(name="acme", **settings):
    return ACME.endpoint(name, ProviderSettings(**settings))


@pytest.mark.parametrize("settings", [{}, {"base_url": f"{USUAL}/"}])
def test_the_usual_address_needs_the_usual_key(settings):
    with pytest.raises(Unavailable, match=r"^set ACME_API_KEY$"):
        endpoint(**settings)


def test_another_address_may_run_without_a_key():
    assert endpoint(base_url=LOCAL).key == ""


def test_a_named_variable_must_be_set():
    with pytest.raises(Unavailable, match="set OTHER_API_KEY"):
        endpoint(base_url=LOCAL, api_key_env="OTHER_API_KEY")


def test_the_usual_variables_serve_only_the_table_of_the_same_name(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "usual")
    monkeypatch.setenv("ACME_BASE_URL", LOCAL)
    monkeypatch.setenv("WORK_API_KEY", "work")
    assert (endpoint().base_url, endpoint().key) == (LOCAL, "usual")
    assert endpoint("local", base_url=LOCAL).key == ""
    work = endpoint("work", api_key_env="WORK_API_KEY")
    assert (work.base_url, work.key) == (USUAL, "work")
    with pytest.raises(Unavailable, match=r"base_url or api_key_env under \[providers.bare\]"):
        endpoint("bare")


def test_only_a_named_key_crosses_a_network_in_the_clear(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "usual")
    monkeypatch.setenv("ACME_BASE_URL", "http://box.invalid:8080/v1")
    assert endpoint().key == ""
    assert endpoint(api_key_env="ACME_API_KEY").key == "usual"
    assert endpoint(base_url="http://0.0.0.0:1/v1").key == "usual"


def test_the_table_outranks_the_address_variable(monkeypatch):
    monkeypatch.setenv("ACME_BASE_URL", USUAL)
    assert endpoint(base_url=LOCAL).base_url == LOCAL


def test_a_key_is_stripped_and_stays_out_of_the_repr(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", " hush\r\n")
    assert endpoint().key == "hush"
    assert "hush" not in repr(endpoint())


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ACME_API_KEY", "hush\nhush"),
        ("ACME_API_KEY", "hush…"),
        ("ACME_BASE_URL", "http://me:hush@127.0.0.1/v1"),
    ],
)
def test_a_wrong_variable_is_named_and_not_echoed(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(Unavailable, match=variable) as raised:
        endpoint()
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key_env": "sk-hush"},
        {"api_key_env": "gsk_hush4f9Xq7Lm2Zt8Rb1"},
        {"base_url": "http://me:hush@127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1/v1?key=hush"},
        {"base_url": "hush:8080/v1"},
        {"base_url": "http://hush.invalid\\.localhost/v1"},
        {"base_url": "http://127.0.0.1:hush/v1"},
        {"body": {"messages": "hush"}},
        {"body": {"max_tokens": "hush"}},
        {"body": {"hush": date(2020, 1, 1)}},
    ],
)
def test_a_wrong_setting_is_refused_and_not_echoed(settings):
    with pytest.raises(ValidationError, match=next(iter(settings))) as raised:
        ProviderSettings(**settings)
    assert "hush" not in str(raised.value)
