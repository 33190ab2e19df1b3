"""From a template to a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from flask import abort, g, render_template, request

from .folding import unfolded


@dataclass(frozen=True)
class Window[T]:
    """A part of a long list, and the addresses of the parts beside it."""

    items: Sequence[T]
    first: int  # from 1
    count: int
    earlier: str | None
    later: str | None


def page(template: str, **values: Any) -> str:
    """Render a page or, with `?text=`, more of one of the texts that it folds."""
    html = render_template(template, **values)
    if "text" not in request.args or template == "error.html":
        return html
    if (whole := g.folded.get(request.args["text"])) is None:
        abort(409, "That text has changed since the page was shown. Go back, and reload.")
    return render_template("more.html", piece=unfolded(whole, request.args.get("from", 0, int)))


def here(**changes: Any) -> str:
    """Return this page's address with these parameters changed. None takes one away."""
    query = {**request.args.to_dict(), "errand": None, **changes}
    return f"{quote(request.path)}?{urlencode({k: v for k, v in query.items() if v})}".rstrip("?")


def window[T](name: str, items: Sequence[T], size: int, first: int = 1) -> Window[T]:
    """Return the part that the parameter `name` asks for."""
    first = max(1, min(request.args.get(name, first, int), len(items)))
    earlier = f"{here(**{name: max(1, first - size)})}#{name}" if first > 1 else None
    later = f"{here(**{name: first + size})}#{name}" if first + size <= len(items) else None
    return Window(items[first - 1 :][:size], first, len(items), earlier, later)
