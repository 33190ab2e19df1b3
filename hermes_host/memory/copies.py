"""Takes a forgotten record out of a run: what was recalled, and what the model made of it."""

import json
import re
from collections.abc import Container, Set
from dataclasses import replace
from typing import Any

from hermes_hookspecs import Message, Receipt, Run
from hermes_hookspecs.support.words import STOP_WORDS, words

from .shown import MEMORY_TOOLS, shown_ids, without_records

MARK = "[forgotten]"


def telling_words(*texts: str | None) -> set[str]:
    return set(words(" ".join(filter(None, texts)))) - STOP_WORDS


def recalled_ids(run: Run) -> list[str]:
    return shown_ids(_recalled(run))


def other_words(run: Run, ids: Container[str], *, with_goal: bool) -> set[str]:
    """Return the words that the model was also given by something that stays."""
    return telling_words(without_records(_recalled(run), ids), run.goal if with_goal else None)


def scrubbed(run: Run, ids: Container[str], unwanted: Set[str]) -> Run:
    """Return the run without these records, and with a mark in the place of each of these words."""
    goal = _blanked(run.goal, unwanted)
    if run.status == "waiting":  # its call is no longer the one that was asked about
        reason = "something that it had recalled was forgotten while it waited"
        run = replace(run, status="stopped", reason=reason, pending=None, pause=None)
    return replace(
        run,
        goal=goal,
        prompt=without_records(run.prompt.removesuffix(run.goal), ids) + goal,
        answer=_blanked(run.answer, unwanted),
        reason=_blanked(run.reason, unwanted),
        replies=tuple(_reply(each, unwanted) for each in run.replies),
        receipts=tuple(_receipt(each, ids, unwanted) for each in run.receipts),
        claims=tuple(replace(each, text=_blanked(each.text, unwanted)) for each in run.claims),
        unsupported=_blanked(run.unsupported, unwanted),
    )


def _recalled(run: Run) -> str:
    results = (each.result for each in run.receipts if each.tool in MEMORY_TOOLS)
    return "\n".join([run.prompt.removesuffix(run.goal), *results])


def _reply(reply: Message, unwanted: Set[str]) -> Message:
    calls = []
    for call in reply.calls:
        try:  # JSON may spell a word with escapes
            arguments = json.dumps(_blanked(json.loads(call.arguments), unwanted))
        except (ValueError, RecursionError):
            arguments = _blanked(call.arguments, unwanted)
        calls.append(replace(call, arguments=arguments))
    return replace(reply, text=_blanked(reply.text, unwanted), calls=tuple(calls))


def _receipt(receipt: Receipt, ids: Container[str], unwanted: Set[str]) -> Receipt:
    is_recall = receipt.tool in MEMORY_TOOLS and receipt.status == "ok"
    result = receipt.result
    return replace(
        receipt,
        arguments=_blanked(receipt.arguments, unwanted),
        result=without_records(result, ids) if is_recall else _blanked(result, unwanted),
        opened=_blanked(receipt.opened, unwanted),
    )


def _blanked(value: Any, unwanted: Set[str]) -> Any:
    match value:
        case str():
            found = set(re.findall(r"\w+", value))
            gone = {word for word in found if not unwanted.isdisjoint(words(word))}
            return re.sub(r"\[forgotten]|\w+", lambda w: MARK if w[0] in gone else w[0], value)
        case int() | float() if not unwanted.isdisjoint(words(str(value))):
            return MARK
        case dict():
            return {key: _blanked(each, unwanted) for key, each in value.items()}
        case list() | tuple():
            return type(value)(_blanked(each, unwanted) for each in value)
    return value
