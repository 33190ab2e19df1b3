"""Takes a forgotten record out of a run: what was recalled, and what the model made of it."""

import json
from collections.abc import Container, Set
from dataclasses import replace
from typing import Any

import re2

from hermes_hookspecs import Message, Receipt, Run
from hermes_hookspecs.support.text import well_formed
from hermes_hookspecs.support.words import STOP_WORDS, words

from ..automation.entries import reworded
from .shown import MEMORY_TOOLS, shown_ids, without_records

MARK = "[forgotten]"
_WORD = r"\[forgotten\]|[\pL\pM\pN_]+"  # to `re`, an accent or a vowel sign ends a word
_END_LENGTHS = range(6, 65)  # shorter ones begin or end other words by chance


def telling_words(*texts: str | None) -> set[str]:
    return set(words(" ".join(filter(None, texts)))) - STOP_WORDS


def words_within(*texts: str | None) -> set[str]:
    """Return also how each word begins and ends: a plural or an escape must not hide one."""
    whole = telling_words(*texts)
    cuts = ((word, n) for word in whole for n in _END_LENGTHS[: max(0, len(word) - 6)])
    return whole.union(end for word, n in cuts for end in (word[:n], word[-n:]))


def recalled_ids(run: Run) -> list[str]:
    return shown_ids(_recalled(run))


def other_words(run: Run, ids: Container[str], *, with_goal: bool) -> set[str]:
    """Return the words that the model was also given by something that stays."""
    given = reworded(without_records(_recalled(run), ids), lambda words: "")  # a journal echoes
    return words_within(given, run.goal if with_goal else None)


def scrubbed(run: Run, ids: Container[str], unwanted: Set[str]) -> Run:
    """Return the run without these records, and with a mark in the place of each of these words."""
    goal = _blanked(run.goal, unwanted)
    prompt = without_records(run.prompt.removesuffix(run.goal), ids)
    if _has_calls_to_make(run):  # they are no longer those that were asked for, or that began
        reason = "something that it had recalled was forgotten before its calls were done"
        run = replace(run, status="stopped", reason=reason, ran_out=None)
    made_up = {call.name for reply in run.replies for call in reply.calls} - set(run.tools)
    return replace(
        run,
        goal=goal,
        interrupted=False,
        pending=None,
        pause=None,
        decision=None,
        prompt=reworded(prompt, lambda words: _blanked(words, unwanted)) + goal,
        answer=_blanked(run.answer, unwanted),
        reason=_blanked(run.reason, unwanted),
        replies=tuple(_reply(each, made_up, unwanted) for each in run.replies),
        receipts=tuple(_receipt(each, made_up, ids, unwanted) for each in run.receipts),
        claims=tuple(replace(each, text=_blanked(each.text, unwanted)) for each in run.claims),
        unsupported=_blanked(run.unsupported, unwanted),
        warnings=_blanked(run.warnings, unwanted),
    )


def _has_calls_to_make(run: Run) -> bool:
    finished = sum(not receipt.unfinished for receipt in run.receipts)
    is_midway = finished < sum(len(reply.calls) for reply in run.replies)
    could_go_on = run.status == "failed" or bool(run.ran_out)
    return run.status in ("waiting", "queued") or (is_midway and could_go_on)


def _recalled(run: Run) -> str:
    results = (each.result for each in run.receipts if each.tool in MEMORY_TOOLS)
    return "\n".join([run.prompt.removesuffix(run.goal), *results])


def _reply(reply: Message, made_up: Set[str], unwanted: Set[str]) -> Message:
    calls = []
    for call in reply.calls:
        try:  # JSON may spell a word with escapes
            arguments = json.dumps(_arguments(json.loads(call.arguments), unwanted))
        except ValueError, RecursionError:
            arguments = _blanked(call.arguments, unwanted)
        name = _blanked(call.name, unwanted) if call.name in made_up else call.name
        calls.append(replace(call, name=name, arguments=arguments))
    return replace(reply, text=_blanked(reply.text, unwanted), calls=tuple(calls))


def _receipt(
    receipt: Receipt, made_up: Set[str], ids: Container[str], unwanted: Set[str]
) -> Receipt:
    is_recall = receipt.tool in MEMORY_TOOLS and receipt.status == "ok"
    result = receipt.result
    return replace(
        receipt,
        tool=_blanked(receipt.tool, unwanted) if receipt.tool in made_up else receipt.tool,
        arguments=_arguments(receipt.arguments, unwanted),
        result=without_records(result, ids) if is_recall else _blanked(result, unwanted),
        opened=_blanked(receipt.opened, unwanted),
    )


def _arguments(value: Any, unwanted: Set[str]) -> Any:
    """Their names are the tool's. Any key further down is the model's."""
    if isinstance(value, dict):
        return {name: _blanked(each, unwanted) for name, each in value.items()}
    return _blanked(value, unwanted)


def _blanked(value: Any, unwanted: Set[str]) -> Any:
    match value:
        case str():
            found = set(re2.findall(_WORD, value := well_formed(value)))
            gone = {word for word in found if not unwanted.isdisjoint(words_within(word))}
            return (
                re2.sub(_WORD, lambda w: MARK if w[0] in gone else w[0], value) if gone else value
            )
        case int() | float() if not unwanted.isdisjoint(words_within(str(value))):
            return MARK
        case dict():
            return {
                _blanked(key, unwanted): _blanked(each, unwanted) for key, each in value.items()
            }
        case list() | tuple():
            return type(value)(_blanked(each, unwanted) for each in value)
    return value
