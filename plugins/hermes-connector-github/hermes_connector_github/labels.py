"""Names from the model, as labels of the repository."""

from collections.abc import Sequence

from hermes_hookspecs import HermesError

from .github import GitHub
from .records import Label
from .showing import names, quoted

_MOST_OFFERED = 50


def labels_named(forge: GitHub, wanted: Sequence[str]) -> list[Label]:
    """Refuse an unknown name. GitHub would make a label of it, and Gitea would pass it over."""
    labels = forge.labels() if wanted else []
    known = {each.name.casefold(): each for each in labels} | {each.name: each for each in labels}
    found = {name: known.get(name) or known.get(name.casefold()) for name in wanted}
    if unknown := [quoted(name) for name, label in found.items() if label is None]:
        more = " and more" if len(labels) > _MOST_OFFERED else ""
        offered = f"{names(labels[:_MOST_OFFERED])}{more}"
        raise HermesError(f"no such label: {', '.join(unknown)}. The repository has: {offered}")
    return list(dict.fromkeys(filter(None, found.values())))
