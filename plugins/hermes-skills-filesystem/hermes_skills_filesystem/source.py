"""Which skills answer to a name, and which of them wins."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hermes_hookspecs import InvalidInput, Skill, SkippedSkill
from hermes_hookspecs.support.text import well_formed

from .discovery import Location, Root, locate
from .skill_file import load, peek_name

_Rank = tuple[int, bool, int, str]  # root order, matched by `name` only, depth, path


@dataclass(frozen=True, eq=False)
class _Match:
    """What one real file gave, and its rank under each name that it was asked for by."""

    results: Sequence[Skill | SkippedSkill]
    ranks: dict[str, _Rank]


@dataclass(frozen=True)
class FolderSkills:
    """The skills under some folders. Each call reads them afresh."""

    roots: Sequence[Root]

    def find(self, names: Collection[str] | None) -> Iterator[Skill | SkippedSkill]:
        files, unread_places = locate(self.roots)
        matches = [match for locations in sorted(files) if (match := _match(locations, names))]
        for match in _winners_first(matches):
            yield from match.results
        yield from unread_places


def _match(locations: Sequence[Location], names: Collection[str] | None) -> _Match | None:
    path = locations[0].path
    folder_names = list(dict.fromkeys(location.folder_name for location in locations))
    name = peek_name(path)
    if name and not _ranks(locations, name, names):
        return None  # most files end here, without YAML
    results: list[Skill | SkippedSkill]
    try:
        skill = load(Path(path), folder_names)
        name, results = skill.name, [skill]
    except InvalidInput as error:
        name = name or folder_names[0]
        # A skipped skill has no aliases, so it is reported under each name that was asked for.
        known_as = {each.lower(): each for each in (name, *folder_names)}
        asked = [each for key, each in known_as.items() if key in (names or ())]
        source = well_formed(path)
        results = [SkippedSkill(each, source, str(error)) for each in asked or folder_names[:1]]
    ranks = _ranks(locations, name, names)
    return _Match(results, ranks) if ranks else None


def _ranks(
    locations: Sequence[Location], name: str, asked: Collection[str] | None
) -> dict[str, _Rank]:
    ranks: dict[str, _Rank] = {}
    for order, depth, path, folder_name in locations:
        for key, by_name in ((folder_name.lower(), False), (name.lower(), True)):
            if asked is None or key in asked:
                rank = (order, by_name, depth, path)
                ranks[key] = min(rank, ranks.get(key, rank))
    return ranks


def _winners_first(matches: Sequence[_Match]) -> list[_Match]:
    """Put each match after those that beat it. A plain sort cannot: a skill has a rank per name."""
    rivals: dict[str, list[_Match]] = defaultdict(list)
    entries = [(rank, name, match) for match in matches for name, rank in match.ranks.items()]
    for _, name, match in sorted(entries, key=lambda entry: entry[0]):
        rivals[name].append(match)
    ordered: list[_Match] = []
    seen: set[_Match] = set()

    def place(match: _Match) -> None:
        if match not in seen:
            seen.add(match)
            for name in match.ranks:
                for better in rivals[name][: rivals[name].index(match)]:
                    place(better)
            ordered.append(match)

    for match in matches:
        place(match)
    return ordered
