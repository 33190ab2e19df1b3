import pytest

from hermes_hookspecs import InvalidInput, Usage
from hermes_host.turn.prices import look_up


@pytest.fixture
def busy(hermes):
    """A model that never stops calling tools, at 10,000 tokens and ten cents a step."""
    for number in range(10):
        call = ("workspace_search", {"pattern": f"word{number}"})
        hermes.model.reply(calls=[call], usage=(9_900, 100))
    return lambda **limits: hermes.employee("ada", connectors=["workspace"], limits=limits)


@pytest.mark.parametrize(("limit", "value"), [("steps", 3), ("tokens", 35_000), ("usd", 0.35)])
def test_a_limit_stops_the_turn_before_the_spend_that_would_pass_it(
    hermes, turn, busy, limit, value
):
    busy(**{limit: value})
    hermes.configure(models={"scripted/model": {"input_usd": 10, "output_usd": 10}})
    run = turn(employee="ada")
    assert (run.status, len(hermes.model.requests)) == ("stopped", 3)
    assert f"{limit} = {value}" in run.reason
    assert run.usage.usd == pytest.approx(0.3)


def test_an_unknown_price_stays_unknown_and_the_other_limits_hold(hermes, turn, busy):
    busy(usd=0.0001, steps=2)
    run = turn(employee="ada")
    assert (run.usage.usd, "steps = 2" in run.reason) == (None, True)


def test_a_limit_too_small_for_one_request_spends_nothing(hermes, turn, busy):
    busy(tokens=50)
    assert "tokens = 50" in hermes.host().run("ada", "Go.").warnings[0]
    assert (turn(employee="ada").status, hermes.model.requests) == ("stopped", [])


def test_a_reply_may_be_only_as_long_as_the_money_left_buys(hermes, turn, busy):
    busy(usd=0.05, steps=1)
    hermes.configure(models={"scripted/model": {"input_usd": 0, "output_usd": 100}})
    turn(employee="ada")
    assert hermes.model.requests[0].body["max_completion_tokens"] == 500


def test_a_model_that_hangs_is_given_up_at_the_time_limit(hermes, turn):
    hermes.employee("ada", limits={"seconds": 0.5})
    hermes.model.reply("Late.", delay=60)
    run = turn(employee="ada")
    assert (run.status, "seconds = 0.5" in run.reason) == ("stopped", True)


def test_unreported_usage_is_estimated_and_marked(hermes, turn):
    hermes.model.reply("Hello.", usage=None)
    run = turn()
    assert (run.usage.estimated, run.usage.input_tokens) == (True, run.estimate.input_tokens)


def test_list_prices_know_caching_and_tiers_and_survive_the_cache(hermes):
    for _ in range(2):
        facts = look_up(
            hermes.host(), "work/claude-sonnet-4-5", "https://api.anthropic.com/v1", remember=True
        )
        assert facts.price.of(Usage(100_000, 1_000, 80_000, 10_000)) == pytest.approx(0.1065)
        assert facts.price.of(Usage(300_000, 0)) == pytest.approx(1.8)
    assert (hermes.home / "cache/prices.json").exists()


def test_a_familiar_name_on_an_unknown_server_has_no_price(hermes):
    hermes.write(hermes.home / "cache/prices.json", '{"torn')
    assert look_up(hermes.host(), "local/gpt-4o", "http://127.0.0.1:1", remember=True).price is None


def test_a_server_that_cuts_in_silence_is_not_sent_more_than_it_surely_holds(hermes, turn):
    hermes.configure(providers={"ollama": {"base_url": hermes.model.url}})
    with pytest.raises(InvalidInput, match="does not fit"):
        turn("word " * 4000, model="ollama/qwen3")
    hermes.configure(models={"ollama/qwen3": {"context": 64_000}})
    hermes.model.reply("Read.")
    assert turn("word " * 4000, model="ollama/qwen3").warnings == ()
