"""Measures recall@10 on LoCoMo, and what each part of the ranking gains. See docs/recall.md."""

import argparse
import json
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

from stores import add_store_option, host_with

from hermes_host import Host
from hermes_host.memory import ranking, reading

Scores = dict[str, list[float]]  # for each conversation, each question's recall


def load(host: Host, folder: Path) -> list[dict]:
    """Import each conversation for an agent of its own, and return the questions."""
    for path in sorted((folder / "conversations").glob("*.jsonl")):
        host.import_(path, agent=path.stem, write=True)
    with (folder / "questions.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def recall(host: Host, questions: list[dict]) -> Scores:
    scores = defaultdict(list)
    for each in questions:
        found = host.search(each["question"], agent=each["conversation"], limit=10)
        ids, evidence = {record.associated("message") for record in found}, set(each["evidence"])
        scores[each["conversation"]].append(len(ids & evidence) / len(evidence))
    return scores


def percent(scores: Scores, without: str | None = None) -> float:
    return 100 * mean(score for name in scores if name != without for score in scores[name])


def ablations() -> dict:
    """Return, for each part of the ranking, a context in which it is switched off."""
    alone = dict.fromkeys(ranking.FROM_NEIGHBOUR, 0)
    absent = ("stated", "inferred", "has none of the keywords")  # from these questions
    traits = [each for each in ranking.FACTORS if each not in absent]
    return {
        "neighbours": patch.multiple(ranking, FROM_NEIGHBOUR=alone, FROM_QUESTION=0, ONLY_ASKED=1),
        "questions": patch.multiple(
            ranking, FROM_QUESTION=ranking.FROM_NEIGHBOUR[-1], ONLY_ASKED=1
        ),
        "repeated nearby": patch.object(ranking, "REPEATED_NEARBY", 0),
        "names as address": patch.object(ranking, "NAME_AS_ADDRESS", 1),
        "vague words": patch.object(reading, "VAGUE_WEIGHT", 1),
        **{trait: patch.dict(ranking.FACTORS, {trait: 1}) for trait in traits},
        "all factors": patch.dict(ranking.FACTORS, dict.fromkeys(traits, 1)),
    }


def left_out(
    host: Host, questions: list[dict], whole: Scores, without: dict[str, Scores]
) -> Scores:
    """Score each conversation with only the parts that gain half a point on the other ones."""
    scores = {}
    for name in whole:
        with ExitStack() as stack:
            for part, switched_off in ablations().items():
                if percent(whole, name) - percent(without[part], name) < 0.5:
                    stack.enter_context(switched_off)
            scores |= recall(host, [each for each in questions if each["conversation"] == name])
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds questions.jsonl and conversations/")
    parser.add_argument("--ablate", action="store_true", help="switch off each part in turn")
    add_store_option(parser)
    options = parser.parse_args()
    if not (options.folder / "questions.jsonl").is_file():
        parser.error(f"there is no questions.jsonl in {options.folder}")
    with TemporaryDirectory() as home, host_with(options.store, home) as host:
        questions = load(host, options.folder)
        scores, without = recall(host, questions), {}
        print(f"recall@10 {percent(scores):.1f} on {len(questions)} questions")
        for name, own in scores.items():
            print(f"  {name} {100 * mean(own):.1f}")
        if options.ablate:
            for name, switched_off in ablations().items():
                with switched_off:
                    without[name] = recall(host, questions)
                print(f"without {name}: {percent(without[name]):.1f}", flush=True)
            checked = left_out(host, questions, scores, without)
            print(f"leaving one conversation out: {percent(checked):.1f}")


if __name__ == "__main__":
    main()
