"""Generates Claude Code sessions. The mix and the sizes of lines are those of real ones."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

# What a step is, how often it comes, and the mean length of its text.
STEPS = {"prompt": (36, 160), "reply": (113, 340), "thinking": (91, 1500), "tool": (303, 1900)}
STEPS_PER_SESSION = 120
SYLLABLES = "ba re mo lin ta ser vo qui den po la chi nu ex or fi ge stra um ko"
COMMON = "the to and a of is in it for that I this with you on we not be test file error run"


class Writer:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._time = datetime(2026, 1, 1, tzinfo=UTC)
        words = [*COMMON.split(), *(self._word() for _ in range(50_000))]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))  # Zipf's law
        self._prose = " ".join(self._random.choices(words, cum_weights=weights, k=2_000_000))

    def write(self, folder: Path, megabytes: int) -> None:
        size = 0
        while size < megabytes * 10**6:
            session = self._id()
            path = folder / f"-work-project-{self._random.randrange(10)}" / f"{session}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            size += path.write_text("".join(self._lines(session)), encoding="utf-8")

    def _lines(self, session: str):
        parent = None
        steps = self._random.choices(
            list(STEPS), [n for n, _ in STEPS.values()], k=STEPS_PER_SESSION
        )
        for step in ["prompt", *steps]:
            for role, message, more in self._messages(step, self._text(STEPS[step][1])):
                self._time += timedelta(seconds=self._random.random() * 20)
                line = {
                    "parentUuid": parent,
                    "isSidechain": False,
                    "userType": "external",
                    "cwd": "/work/project",
                    "sessionId": session,
                    "version": "2.1.0",
                    "gitBranch": "main",
                    "type": role,
                    "message": {"role": role, **message},
                    "uuid": (parent := self._id()),
                    "timestamp": self._time.isoformat(timespec="milliseconds")[:-6] + "Z",
                }
                yield json.dumps(line | more, separators=(",", ":")) + "\n"

    def _messages(self, step: str, text: str):
        if step == "prompt":
            yield "user", {"content": text}, {}
        elif step == "reply":
            yield self._assistant({"type": "text", "text": text})
        elif step == "thinking":
            yield self._assistant({"type": "thinking", "thinking": text, "signature": "x" * 200})
        else:
            call, command = f"toolu_{self._id()}", {"command": self._text(700)}
            yield self._assistant(
                {"type": "tool_use", "id": call, "name": "Bash", "input": command}
            )
            result = {"type": "tool_result", "tool_use_id": call, "content": text}
            yield "user", {"content": [result]}, {"toolUseResult": {"stdout": text, "stderr": ""}}

    def _assistant(self, block: dict):
        usage = {"input_tokens": 4, "cache_read_input_tokens": 15_000, "output_tokens": 120}
        message = {"id": f"msg_{self._id()}", "type": "message", "model": "claude-sonnet-4-5"}
        message |= {"content": [block], "stop_reason": None, "stop_sequence": None, "usage": usage}
        return "assistant", message, {"requestId": f"req_{self._id()}"}

    def _text(self, mean: int) -> str:
        length = 3 + int(self._random.expovariate(1 / mean))
        start = self._random.randrange(len(self._prose) - length)
        text = self._prose[start : start + length].replace(" the ", ".\nThe ")
        has_secret = self._random.random() < 0.005
        return text + f" api_key = 'sk-{self._random.randbytes(20).hex()}'" * has_secret

    def _word(self) -> str:
        parts = ["".join(self._random.choices(SYLLABLES.split(), k=n)) for n in (3, 2)]
        shapes = ("{0}",) * 17 + ("`{0}_{1}`", "{0}{2}()", "src/{0}/{1}.py")
        return self._random.choice(shapes).format(*parts, parts[1].title())

    def _id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))
