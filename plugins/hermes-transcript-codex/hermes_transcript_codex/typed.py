"""Finds what a person typed among all that Codex files under `user`."""

import re

_INJECTED_TAG = re.compile(
    r"<(user_instructions|environment_context|turn_aborted|skill|subagent_notification"
    r"|recommended_plugins|hook_prompt|goal_context|codex_internal_context|external_\w+"
    r"|user_action|heartbeat|in-app-browser-context)[ >]"
)
_INJECTED_OPENING = re.compile(
    r"# AGENTS\.md instructions"
    r"|Automation: .*\nAutomation ID: "
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec processes"
    r"|Your account was flagged for)"
)
_RECAPS = (
    "Another language model started to solve this problem",
    "You were originally given instructions from a user over one or more turns",
)
_AROUND_AN_IMAGE = re.compile(r"<image(?: name=[^>]*)?>|</image>")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_MOST_TAGS = 20  # in one block; each costs a pass over it
SHELL_COMMAND = "<user_shell_command>"


def typed(text: str) -> tuple[str, str | None]:
    """Return the person's words in a block, and the reason for leaving out the rest, if any."""
    if text.startswith(SHELL_COMMAND):
        command = text.partition("<command>")[2].partition("</command>")[0].strip()
        return command and f"!{command}", "tool result"
    if text.startswith(_RECAPS):
        return "", "recap"
    if _AROUND_AN_IMAGE.fullmatch(text):
        return "", "bookkeeping"
    words = text
    for _ in range(_MOST_TAGS):
        if not (tag := _INJECTED_TAG.match(words)) or (end := f"</{tag[1]}>") not in words:
            break
        words = words.rpartition(end)[2].strip()
    if _INJECTED_OPENING.match(words):
        words = ""
    elif words.startswith("#") and (request := _REQUEST.search(words)):
        words = words[request.end() :].strip()
    return words, None if words == text else "injected context"
