"""Turns the lines of one file into messages."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from hermes_hookspecs import Role, Said
from hermes_hookspecs.support.jsonl import Replay, digest
from hermes_hookspecs.support.times import moment

from .branches import abandoned
from .lines import Attachment, Block, Content, Line, Message, Origin, decode_content
from .typed import reason_for_refusal, typed

_BLOCKS = {
    "tool_use": "tool call",
    "server_tool_use": "tool call",
    "tool_result": "tool result",
    "web_search_tool_result": "tool result",
    "thinking": "reasoning",
    "redacted_thinking": "reasoning",
    "image": "attachment",
    "document": "attachment",
}
_BOOKKEEPING = {
    *("system", "progress", "queue-operation", "last-prompt", "mode", "permission-mode"),
    *("summary", "ai-title", "custom-title", "tag", "agent-name", "agent-color", "agent-setting"),
    *("file-history-snapshot", "worktree-state", "pr-link", "atis-latch"),
}
_SYSTEM = {"away_summary": "recap", "api_error": "error notice"}
_CANNED = {"No response requested.": "bookkeeping", "(no content)": "empty message"}
_CHORES = {"acompact": "recap", "aprompt_suggestion": "bookkeeping"}  # by the start of an agent id


class _Held(NamedTuple):
    session: str
    role: Role
    text: str
    at: datetime | None
    uuid: str | None
    speaker: str | None


class Session(Replay[Line]):
    def __init__(self) -> None:
        super().__init__()
        self._held: dict[str, _Held] = {}
        self._parents: dict[str, str | None] = {}
        self._prompts: list[str] = []
        self._warmup: set[str | None] = set()
        self._summaries: dict[str | None, object] = {}
        self._latest = ""  # the last uuid, or the key made for a later message that had none
        self._id: str | None = None
        self._start: datetime | None = None
        self._folder: str | None = None
        self._custom_title: object = None
        self._ai_title: object = None

    def take(self, line: Line) -> None:
        self._id = line.session_id or self._id
        self._start = self._start or moment(line.timestamp)
        self._folder = self._folder or line.cwd
        if uuid := line.uuid:
            self._latest = uuid
            self._parents.setdefault(uuid, line.parent_uuid or line.logical_parent_uuid)
            if line.parent_uuid in self._warmup if line.parent_uuid else _is_warmup_reply(line):
                self._warmup.add(uuid)
        if reason := _why_wordless(line):
            self.left_out[reason] += 1
        elif line.type == "assistant":
            self._take_reply(line)
        elif line.type == "user":
            self._take_prompt(line, _content(line), _why_not_typed(line))
        elif line.attachment:
            self._take_attachment(line, line.attachment)
        elif line.subtype == "local_command":
            self._take_local_command(line)
        else:
            self._take_note(line)

    def release(self) -> Iterator[Said]:
        lost = abandoned(self._parents, self._prompts)
        summaries = [text for leaf, text in self._summaries.items() if leaf in self._parents]
        titles = (self._custom_title, self._ai_title, *reversed(summaries), self._folder)
        title = next((each for each in titles if each and isinstance(each, str)), None)
        for key, held in self._held.items():
            if held.uuid in lost:
                self.left_out["abandoned branch"] += 1
            else:
                yield Said(key, *held, title)
        self._held, self._parents, self._prompts = {}, {}, []

    def _take_reply(self, line: Line) -> None:
        texts = self._texts(_content(line))
        if not texts:
            return
        text = "\n\n".join(texts).strip()
        if line.is_api_error_message:
            self.left_out["error notice"] += 1
        elif line.uuid in self._warmup:
            self.left_out["bookkeeping"] += 1
        elif reason := _CANNED.get(text) or _CHORES.get((line.agent_id or "").partition("-")[0]):
            self.left_out[reason] += 1
        else:
            self._hold(line, "assistant", text)

    def _take_prompt(self, line: Line, content: Content, why_not: str | None) -> None:
        texts = self._texts(content)
        if why_not:
            self.left_out[why_not] += bool(texts)
            if line.is_sidechain and texts == ["Warmup"]:
                self._warmup.add(self._latest)
            elif texts:
                self._warmup.discard(line.uuid)
            return
        results = [b for b in content if b.type == "tool_result"] if type(content) is list else []
        refusals = [_refusal(result) for result in results if result.is_error]
        if not texts and not any(refusals):
            return
        text = "\n\n".join(filter(None, [*refusals, *map(self._words, texts)]))
        if text and self._hold(line, "user", text) == line.uuid and line.uuid:
            is_command = text.startswith(("/", "!"))
            if line.type == "user" and not results and not is_command:
                self._prompts.append(line.uuid)

    def _take_attachment(self, line: Line, attachment: Attachment) -> None:
        if attachment.type != "queued_command":
            self.left_out["attachment" if attachment.type == "file" else "injected context"] += 1
        elif attachment.command_mode not in (None, "prompt") or _is_from_a_machine(attachment):
            self.left_out["injected context"] += 1
        else:
            self._take_prompt(line, decode_content(attachment.prompt), _why_not_typed(line))

    def _take_local_command(self, line: Line) -> None:
        content = decode_content(line.content)
        if isinstance(content, str) and content.lstrip().startswith("<command-"):
            self._take_prompt(line, content, _why_not_typed(line))
        else:
            self.left_out["tool result"] += 1

    def _take_note(self, line: Line) -> None:
        if line.type not in _BOOKKEEPING:
            self.left_out["not a conversation" if line.display else "unknown type"] += 1
            return
        self.left_out[_SYSTEM.get(line.subtype or "", "bookkeeping")] += 1
        self._custom_title = line.custom_title or self._custom_title
        self._ai_title = line.ai_title or self._ai_title
        if line.type == "summary":  # it is most often about another file
            self._summaries[line.leaf_uuid] = line.summary

    def _texts(self, content: Content) -> list[str]:
        """Return the blocks of text, and count the others."""
        texts = []
        for block in content if type(content) is list and content else [_as_block(content)]:
            if block.type != "text":
                self.left_out[_BLOCKS.get(block.type, "unknown type")] += 1
            elif block.text and not block.text.isspace():
                texts.append(block.text)
            else:
                self.left_out["empty message"] += 1
        return texts

    def _words(self, text: str) -> str:
        words, why_not_all = typed(text)
        if why_not_all:
            self.left_out[why_not_all] += 1
        return words

    def _hold(self, line: Line, role: Role, text: str) -> str | None:
        """Return the message's key, unless it is a second copy."""
        if not (key := line.uuid):
            key = self._latest = digest(self._latest or self._id, line.timestamp, role, text)
        if key in self._held and self._held[key].text != text:
            key = digest(key, text)
        if key in self._held:
            self.left_out["second copy"] += 1
            return None
        self._id = self._id or key
        at = moment(line.timestamp) or self._start
        speaker = "subagent" if line.is_sidechain else None
        self._held[key] = _Held(self._id, role, text, at, line.uuid, speaker)
        self.held_characters += len(text)
        return key


def _why_wordless(line: Line) -> str | None:
    """The short way for most lines, which hold one tool call, its result or one thought."""
    content = line.message.content if type(line.message) is Message else None
    if type(content) is list and len(content) == 1 and not content[0].is_error:
        return _BLOCKS.get(content[0].type)
    return None


def _is_warmup_reply(root: Line) -> bool:
    """Version 2.0 may record the reply without the `Warmup` that asked for it."""
    is_reply = root.type == "assistant" and bool(root.is_sidechain)
    return is_reply and str(root.version).startswith("2.0.")


def _content(line: Line) -> Content:
    if not isinstance(line.message, Message):
        raise ValueError("it has no message")
    return line.message.content


def _as_block(content: Content) -> Block:
    return Block("text", content if isinstance(content, str) else None)


def _why_not_typed(line: Line) -> str | None:
    if line.is_compact_summary:
        return "recap"
    if _is_from_a_machine(line) or line.prompt_source == "system":
        return "injected context"
    return "prompt to a subagent" if line.is_sidechain else None


def _is_from_a_machine(part: Line | Attachment) -> bool:
    kind = part.origin.kind if isinstance(part.origin, Origin) else part.origin
    return bool(part.is_meta) or kind not in (None, "human")


def _refusal(result: Block) -> str:
    if b"want to proceed" not in bytes(result.content):
        return ""
    content = decode_content(result.content) or ""
    text = content if isinstance(content, str) else "\n".join(b.text or "" for b in content)
    return reason_for_refusal(text)
