"""Conversations that edits and regenerations have turned into trees."""

from collections.abc import Mapping


def visible_branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """Return the path from the root to the leaf, or to the newest leaf if that one is unknown.

    `parents` lists each node's parent, the oldest node first. A cycle ends the path. Where a parent
    is missing, the path goes on from the newest leaf before the gap, so that a gap costs no more.
    """
    inner = set(parents.values())
    newest_leaf = None
    bridges: dict[str, str | None] = {}
    for node, parent in parents.items():
        if parent is not None and parent not in parents:
            bridges.setdefault(parent, newest_leaf)
        if node not in inner:
            newest_leaf = node
    step = leaf if leaf in parents else newest_leaf or next(reversed(list(parents)), None)
    path: dict[str, None] = {}
    while step is not None and step not in path:
        path[step] = None
        parent = parents[step]
        step = None if parent is None else bridges.get(parent, parent)
    return list(reversed(path))
