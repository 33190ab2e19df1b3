"""Turns the lines of one file into messages. Of the two copies, it reads the `response_item`."""

import re
from collections.abc import Iterator

from hermes_hookspecs import Role, Said
from hermes_hookspecs.support.jsonl import Replay, digest
from hermes_hookspecs.support.times import moment

from .lineage import Lineage
from .lines import Block, Item, Line, decode_content
from .typed import SHELL_COMMAND, typed

_ITEMS = {
    **dict.fromkeys(("function_call", "custom_tool_call", "local_shell_call"), "tool call"),
    **dict.fromkeys(("web_search_call", "tool_search_call", "image_generation_call"), "tool call"),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), "tool result"),
    **dict.fromkeys(("compaction", "context_compaction"), "recap"),
    **dict.fromkeys(("agent_message", "inter_agent_communication"), "prompt to a subagent"),
    **dict.fromkeys(("state", "turn_context", "world_state", "ghost_snapshot"), "bookkeeping"),
    "inter_agent_communication_metadata": "bookkeeping",
    "tool_search_output": "tool result",
    "reasoning": "reasoning",
}
_EVENTS = {
    **dict.fromkeys(
        ("user_message", "agent_message", "UserMessage", "AgentMessage"), "second copy"
    ),
    **dict.fromkeys(("error", "stream_error"), "error notice"),
}
_TEXT_BLOCKS = {"input_text", "output_text", "text"}
_FOLDER = re.compile(r"<cwd>([^<]+)</cwd>")


class Rollout(Replay[Line]):
    def __init__(self) -> None:
        super().__init__()
        self._lineage: Lineage | None = None
        self._held: list[Said] = []
        self._turn_starts: list[int] = []  # positions in what is held

    def take(self, line: Line) -> None:
        item = line.payload if isinstance(line.payload, Item) else line
        kind = (item.type if line.type == "response_item" else line.type) or line.record_type
        if kind == "session_meta" or (kind is None and line.id and line.timestamp):
            self._take_header(line, item)
            return
        if not self._lineage:  # the header is damaged, so the first line stands in for it
            self._lineage = Lineage(Item(id=digest(line.timestamp, item.turn_id, item.id)))
        if kind == "message":
            self._take_message(line, item, self._lineage)
        elif kind == "event_msg":
            self._take_event(item, self._lineage)
        elif kind == "compacted":
            self._take_recap(item)
        else:
            if kind == "turn_context":
                self._lineage.begin_turn(item.turn_id)
            self.left_out[_ITEMS.get(kind or "", "unknown type")] += 1

    def release(self) -> Iterator[Said]:
        yield from self._held
        self._held, self._turn_starts = [], []

    def _take_header(self, line: Line, header: Item) -> None:
        if not header.id:
            raise ValueError("it is a header without an id")
        header.timestamp = header.timestamp or line.timestamp
        if not (self._lineage and self._lineage.adopt(header, moment(line.timestamp))):
            self._lineage = Lineage(header)
            self._turn_starts = []
        self.left_out["bookkeeping"] += 1

    def _take_event(self, event: Item, lineage: Lineage) -> None:
        if event.type in ("task_started", "turn_started"):
            lineage.begin_turn(event.turn_id, event.started_at)
        elif event.type == "thread_rolled_back":
            self._withdraw(min(event.num_turns or 0, len(self._turn_starts)))
        kind = event.item.type if event.item else event.type
        self.left_out[_EVENTS.get(str(kind), "bookkeeping")] += 1

    def _withdraw(self, turns: int) -> None:
        if turns > 0:
            start = self._turn_starts[-turns]
            self.left_out["abandoned branch"] += len(self._held[start:])
            del self._held[start:], self._turn_starts[-turns:]

    def _take_recap(self, recap: Item) -> None:
        """A recap that the model wrote was recorded as its reply, just before."""
        last = self._held[-1] if self._held else None
        if last and last.role == "assistant" and f"\n{recap.message}".endswith(f"\n{last.text}"):
            self._held.pop()
        self.left_out["recap"] += 1

    def _take_message(self, line: Line, message: Item, lineage: Lineage) -> None:
        if message.metadata:
            lineage.begin_turn(message.metadata.turn_id)
        if message.role not in ("user", "assistant"):
            self.left_out["injected context"] += 1
            return
        role: Role = "user" if message.role == "user" else "assistant"
        thread, at = lineage.place(moment(line.timestamp))
        texts = self._texts(message)
        if role == "user":
            if not thread.folder and (folder := _FOLDER.search("".join(texts))):
                thread.folder = folder[1]  # the flat layout names it nowhere else
            texts = self._take_prompt(texts)
        if not (text := "\n\n".join(texts)):
            return
        key = lineage.key(role, text)
        if line.ordinal is not None and line.ordinal < lineage.first_own_ordinal:
            self.left_out["second copy"] += 1
        elif (role == "user" and thread.is_subagent) or _is_between_agents(role, text):
            self.left_out["prompt to a subagent"] += 1
        else:
            id = str(message.id) if message.id else None
            speaker = "subagent" if thread.is_subagent else None
            self._held.append(Said(key, thread.id, role, text, at, id, speaker, thread.folder))
            self.held_characters += len(text)

    def _take_prompt(self, texts: list[str]) -> list[str]:
        """Return what was typed. As in Codex, context and shell escapes begin no turn."""
        blocks = [typed(text) for text in texts]
        for _, reason in blocks:
            if reason:
                self.left_out[reason] += 1
        words = [each for each, _ in blocks if each]
        is_only_images = all(reason == "bookkeeping" for _, reason in blocks)
        if is_only_images or (words and not texts[0].startswith(SHELL_COMMAND)):
            self._turn_starts.append(len(self._held))
        return words

    def _texts(self, message: Item) -> list[str]:
        """Return the blocks of text, and count the others."""
        content = decode_content(message.content) or ""
        texts = []
        for block in [Block("text", content)] if isinstance(content, str) else content:
            if block.type not in _TEXT_BLOCKS:
                is_media = block.type in ("input_image", "input_audio", "input_file")
                self.left_out["attachment" if is_media else "unknown type"] += 1
            elif text := (block.text or "").strip():
                texts.append(text)
            else:
                self.left_out["empty message"] += 1
        return texts


def _is_between_agents(role: Role, text: str) -> bool:
    return role == "assistant" and text.startswith('{"author":') and '"trigger_turn":' in text
