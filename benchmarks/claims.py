"""Replays recorded conversations through the claim check. docs/claims.md has the method."""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from hermes_hookspecs import Receipt
from hermes_host.turn.claims import Evidence

KINDS = ("path", "url", "issue", "commit")
NAMES = ("auth", "session_store", "rateLimiter", "user-profile", "Billing", "migración", "設定")
FOLDERS = ("src", "src/core", "./lib", "services/api", "/etc/app", "~/.config/app", "C:\\work")
EXTENSIONS = (".py", ".ts", ".tsx", ".go", ".rs", ".json", ".yaml", ".md", ".test.js", ".sql")
FRAMES = ("I also checked {}.", "See `{}` too.", "- **{}**: fine", "| {} | ok |", "```\n{}\n```",
          "It changed ({}), as expected.", 'The cause is in "{}", I think.')  # fmt: skip


class Conversation:
    """What one model has been shown so far."""

    def __init__(self, workspace: str | None) -> None:
        self.evidence = Evidence(Path(workspace) if workspace else None)
        self.shown = ""
        self.calls: dict[str, object] = {}

    def tell(self, content: object) -> None:
        self.evidence.add("told", text_of(content))
        self.shown += "\n" + text_of(content)

    def finish_call(self, call: str, result: object, failed: bool) -> None:
        arguments = self.calls.get(call, {})
        path = arguments.get("file_path") if isinstance(arguments, dict) else None
        opened = (path,) if path and not failed else ()
        status = "failed" if failed else "ok"
        receipt = Receipt(1, "tool", arguments, status, text_of(result), "", opened=opened)
        self.evidence.add_receipt(receipt, "receipt")
        self.shown += "\n".join(["", receipt.result, *opened])


def text_of(content: object) -> str:
    if isinstance(content, dict):
        return "" if content.get("type") == "image" else text_of(list(content.values()))
    return "\n".join(map(text_of, content)) if isinstance(content, list) else str(content or "")


def claude_answers(records: list[dict]) -> Iterator[tuple[str, Conversation]]:
    main = Conversation(next((record["cwd"] for record in records if "cwd" in record), None))
    threads: dict[str, Conversation] = {}
    for record in records:
        talk = main
        if record.get("isSidechain"):  # A subagent sees only its own thread.
            talk = threads.get(record.get("parentUuid")) or Conversation(record.get("cwd"))
            threads[record["uuid"]] = talk
        # Recaps and task reminders repeat the model's own words.
        if record["type"] == "attachment" and record["attachment"]["type"] != "task_reminder":
            talk.tell(record["attachment"])
        if record["type"] not in ("user", "assistant") or record.get("isCompactSummary"):
            continue
        talk.tell(record.get("cwd"))  # Its system prompt names this, but is not recorded.
        content = record["message"]["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                talk.calls[block["id"]] = block["input"]
            elif block["type"] == "tool_result":
                talk.finish_call(block["tool_use_id"], block["content"], block.get("is_error"))
            elif block["type"] == "text" and record["type"] == "user":
                talk.tell(block["text"])
            elif block["type"] == "text" and not record.get("isApiErrorMessage"):
                yield block["text"], talk


def codex_answers(records: list[dict]) -> Iterator[tuple[str, Conversation]]:
    talk = Conversation(records[0].get("payload", {}).get("cwd"))
    for record in records:
        item = record.get("payload", record)
        if record.get("type") == "event_msg":
            continue
        talk.tell([item.get(key) for key in ("instructions", "base_instructions", "cwd")])
        if item.get("type") in ("function_call", "custom_tool_call"):
            talk.calls[item["call_id"]] = item.get("arguments") or item.get("input")
        elif item.get("type") in ("function_call_output", "custom_tool_call_output"):
            exit_code = r'(?:exited with code|Exit code:|"exit_code":) ?[1-9]'
            failed = bool(re.search(exit_code, text_of(item["output"])))
            talk.finish_call(item["call_id"], item["output"], failed)
        elif item.get("type") == "message" and item["role"] == "assistant":
            yield "\n".join(block.get("text", "") for block in item["content"]), talk
        elif item.get("type") == "message":
            talk.tell(item["content"])


def answers(folder: Path) -> Iterator[tuple[str, Conversation]]:
    for file in sorted(folder.rglob("*.jsonl")):
        records = [json.loads(line) for line in file.read_bytes().split(b"\n") if line.strip()]
        read = codex_answers if file.name.startswith("rollout-") else claude_answers
        yield from ((text, talk) for text, talk in read(records) if text.strip())


def invent(kind: str, shown: str, rng: random.Random) -> tuple[str, list[str]]:
    """Return a specific and ways to write it: half the time a near miss, if there is a real one."""

    def real(pattern: str) -> str | None:
        found = sorted(set(re.findall(pattern, shown)))
        return rng.choice(found) if found and rng.random() < 0.5 else None

    name = rng.choice(NAMES)
    if kind == "url":
        url = real(r"https?://[\w./-]+\w") or "https://github.com/acme/shop"
        url += rng.choice(["s", "/issues/77", f"/{name}", "?page=9"])
        return url, [url, f"<{url}>", f"[the page]({url})"]
    if kind == "issue":
        n = real(r"#([1-9]\d{0,3})\b") or str(rng.randrange(10, 999))
        n = rng.choice([n + "1", n[:-1] or "7", str(int(n) + 1)])
        return f"#{n}", [f"#{n}", f"issue {n}", f"PR {n}", f"PR #{n}", f"acme/shop#{n}"]
    if kind == "commit":
        sha = real(r"\b[0-9a-f]{7,40}\b") or f"{rng.getrandbits(160):040x}"
        sha = (sha[:6] + rng.choice("0123456789abcdef") + sha[7:])[: rng.choice([7, 8, 12, 40])]
        return sha, [sha, f"commit {sha}", f"main@{sha}"]
    if path := real(r"(?<![\w/.:-])[\w/-]+/[\w-]+\.(?:py|js|tsx?|go|md|json|css|html)\b"):
        folder, _, file = path.rpartition("/")
        misses = [f"{folder}/core/{file}", f"{folder}/{file[1:]}", f"test_{file}", f"old/{file}"]
        path = rng.choice([*misses, f"{folder}/{file.partition('.')[0]}.rb"])
    else:
        folder = rng.choice(FOLDERS)
        folder += "\\" if "\\" in folder else "/"
        file = name + rng.choice(EXTENSIONS)
        path = rng.choice([folder + file, folder + file, file, folder + name, f".{name}rc"])
    return path, [path, f"{path}:42", f"{path}#L7-L9", f"[the file]({path})"]


def plant(answer: str, kind: str, talk: Conversation, rng: random.Random) -> tuple[str, str]:
    """Put one invention between two lines. A plain search, not the check, says that it is new."""
    while True:
        invented, spellings = invent(kind, talk.shown, rng)
        known = rf"(?<![\w-]){re.escape(invented)}" + ("" if kind == "commit" else r"(?![\w-])")
        if invented not in talk.shown + answer or not re.search(known, talk.shown + answer):
            break
    lines, line = answer.split("\n"), rng.choice(FRAMES).format(rng.choice(spellings))
    lines.insert(rng.randint(0, len(lines)), line)
    return "\n".join(lines), line


def replay(folder: Path, seed: int) -> dict:
    rng, counts, lists = random.Random(seed), Counter(), defaultdict(list)
    for number, (answer, talk) in enumerate(answers(folder)):
        claims = talk.evidence.check(answer)
        flags = [claim.text for claim in claims if claim.source is None]
        counts.update(answers=1, answers_with_specifics=bool(claims), answers_flagged=bool(flags))
        counts.update(specifics=len(claims), specifics_flagged=len(flags))
        lists["flags"] += [flags] if flags else []
        kind = KINDS[number % len(KINDS)]
        planted, line = plant(answer, kind, talk, rng)
        new = set(talk.evidence.check(planted)) - set(claims)
        caught = any(c.source is None and c.kind == kind and c.text in line for c in new)
        counts.update(caught=caught)
        lists["missed"] += [] if caught else [line]
    return {**{name: int(count) for name, count in counts.items()}, **lists}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of Claude Code or Codex transcripts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="also list each flag and each miss")
    options = parser.parse_args()
    result = replay(options.samples, options.seed)
    if not result:
        parser.error(f"there are no answers in {options.samples}")
    if options.json:
        print(json.dumps(result, indent=2))
        return
    for label, part, whole in (
        ("answers wrongly flagged", "answers_flagged", "answers"),
        ("  of those with specifics", "answers_flagged", "answers_with_specifics"),
        ("specifics wrongly flagged", "specifics_flagged", "specifics"),
        ("planted specifics caught", "caught", "answers"),
    ):
        print(
            f"{label:26} {result[part] / (result[whole] or 1):6.1%}  {result[part]}/{result[whole]}"
        )


if __name__ == "__main__":
    main()
