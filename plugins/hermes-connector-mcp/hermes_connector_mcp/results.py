"""A server's result, as text for a model."""

import json
from typing import Any

from mcp import types


def result_text(result: types.CallToolResult) -> str:
    parts = [_block_text(block) for block in result.content]
    if result.structured_content is not None and not _only_repeats(result):
        structured = json.dumps(result.structured_content, ensure_ascii=False)
        for data in filter(None, map(_binary_data, result.content)):
            structured = structured.replace(json.dumps(data), '"[not shown]"')
        parts.append(structured)
    return "\n".join(parts) or "[the server gave no content]"


def _block_text(block: types.ContentBlock) -> str:
    size = f"about {len(_binary_data(block)) * 3 // 4:,} bytes, not shown"
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            about = f": {block.description}" if block.description else ""
            return f"[link to {block.name} at {block.uri}{about}]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[resource {resource.uri}]\n{resource.text}"
        case types.EmbeddedResource():
            return (
                f"[resource {block.resource.uri}: {block.resource.mime_type or 'binary'}, {size}]"
            )
        case _:
            return f"[{block.type}: {block.mime_type}, {size}]"


def _binary_data(block: types.ContentBlock) -> str:
    holder = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(holder, types.BlobResourceContents):
        return holder.blob
    return holder.data if isinstance(holder, types.ImageContent | types.AudioContent) else ""


def _only_repeats(result: types.CallToolResult) -> bool:
    """Most servers give the same twice: as text, and as structure, bare or under one key."""
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    values = [_decoded(text) for text in texts]
    structured = result.structured_content
    wrapped = isinstance(structured, dict) and len(structured) == 1
    forms = [structured, *structured.values()] if wrapped else [structured]
    return bool(texts) and any(form in (*texts, *values, texts, values) for form in forms)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text
