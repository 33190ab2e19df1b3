"""What is used of each reply, GitHub's or Gitea's. Only what names a record is required."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from hermes_hookspecs import HermesError
from hermes_hookspecs.support.text import well_formed
from hermes_hookspecs.support.times import moment

Hash = Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{1,64}$")]  # so it is safe in an address


class Unexpected(HermesError):
    """A reply does not have the shape that the API promises."""


def parse[T](kind: type[T], body: bytes) -> T:
    try:
        record: T = _adapter(kind).validate_json(body)  # type: ignore[arg-type]
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        fault = f"has no valid {place}" if place else "is not one of GitHub's or Gitea's"
        raise Unexpected(f"the reply {fault}; check base_url") from None
    return record


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _at(*places: str) -> AliasChoices:
    """Take the first of these dotted places that has a value."""
    return AliasChoices(*(AliasPath(*place.split(".")) for place in places))


def seconds_of(written: object) -> float:
    """Gitea writes times in its server's zone, so they cannot be compared as text."""
    return time.timestamp() if (time := moment(written)) else 0.0


def _without_nulls(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: _without_nulls(value) for key, value in data.items() if value is not None}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)  # a preview parses nothing

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return _without_nulls(data)


Seconds = Annotated[float, BeforeValidator(seconds_of)]


class Repository(Record):
    id: int = 0
    full_name: str = Field("", pattern=r"^[\w.-]+/[\w.-]+$")
    default_branch: str = ""


class User(Record):
    login: str


class Label(Record):
    """An issue may give less of a label than the repository does, so only names are compared."""

    id: int = 0
    name: str
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Label) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)


class Post(Record):
    """Something that a person wrote: a comment, a review or an issue."""

    id: int = Field(0, validation_alias=_at("id", "number"))
    title: str = ""
    body: str = ""
    author: str = Field("ghost", validation_alias=_at("user.login"))
    at: str = Field("", validation_alias=_at("created_at", "submitted_at"))
    url: str = Field("", validation_alias="html_url")
    state: str = ""
    path: str = ""  # of a comment on a line
    line: int = Field(0, validation_alias=_at("line", "original_line", "position"))

    @property
    def seconds(self) -> float:
        return seconds_of(self.at)

    def words(self, path: str) -> tuple[object, ...]:
        """Return what tells it from other posts of the listing at `path`. A forge may trim it."""
        return path, *(" ".join(well_formed(t).split()) for t in (self.title, self.body))


class Event(Post):
    """Something that was done to an issue."""

    author: str = Field("ghost", validation_alias=_at("actor.login", "user.login"))
    kind: str = Field("", validation_alias=_at("event", "type"))
    label: str = Field("", validation_alias=_at("label.name"))

    @property
    def adds_label(self) -> bool:
        return bool(self.label) and (self.kind == "labeled" or self.body == "1")  # GitHub, Gitea


class Issue(Post):
    """A pull request is an issue too."""

    number: int
    labels: list[Label] = []
    assignees: list[User] = []
    comments: int = 0
    changed: Seconds = Field(0, validation_alias="updated_at")
    # Only a pull request has either. Gitea gives plain issues a null.
    pull_marker: Any = Field(None, validation_alias=_at("pull_request", "head"))
    merged_at: str | None = Field(None, validation_alias=_at("pull_request.merged_at", "merged_at"))
    draft: bool = Field(False, validation_alias=_at("draft", "pull_request.draft"))

    @property
    def is_pull(self) -> bool:
        return self.pull_marker is not None


class Match(Issue):
    repository_url: str = ""


class Matches(Record):
    total_count: int = 0
    incomplete_results: bool = False
    items: list[Match]


class Pull(Issue):
    head: str = Field("", validation_alias=_at("head.label", "head.ref"))
    head_sha: Hash = Field("", validation_alias=_at("head.sha"))
    base: str = Field("", validation_alias=_at("base.ref"))

    @property
    def is_pull(self) -> bool:
        return True

    @property
    def branch(self) -> str:
        return self.head.rpartition(":")[2]

    def words(self, path: str) -> tuple[object, ...]:
        return *super().words(path), self.branch


class Check(Record):
    """A commit's status, or a check run."""

    id: int = 0
    name: str = Field(validation_alias=_at("context", "name"))
    ended: Seconds = Field(0, validation_alias=_at("completed_at", "updated_at"))
    state: str = Field(validation_alias=_at("conclusion", "state", "status"))
    summary: str | None = Field(None, validation_alias=_at("description", "output.title"))
    url: str = Field("", validation_alias=_at("target_url", "html_url"))


class Checks(Record):
    items: list[Check] = Field([], validation_alias=_at("statuses", "check_runs"))


class FileChange(Record):
    filename: str
    previous_filename: str = ""
    status: str = "changed"
    patch: str = ""


class Commit(Record):
    sha: Hash
    url: str = Field("", validation_alias="html_url")
    message: str = Field("", validation_alias=_at("commit.message"))
    author: str = Field("", validation_alias=_at("commit.author.name"))
    at: str = Field("", validation_alias=_at("commit.author.date"))


class CommitChanges(Record):
    files: list[FileChange] = []


class Entry(Record):
    """A name in a folder."""

    path: str
    type: str  # file, dir, symlink or submodule
    sha: Hash
    size: int = 0
    url: str = Field("", validation_alias="html_url")


class Blob(Record):
    content: str = ""  # in base64


@dataclass(frozen=True)
class Draft[P: Post]:
    """A post to be made."""

    kind: type[P]
    path: str
    fields: dict[str, Any]

    @cached_property
    def words(self) -> tuple[object, ...]:
        said = {key: self.fields[key] for key in ("title", "body", "head") if key in self.fields}
        return self.kind.model_construct(**said).words(self.path)


@dataclass(frozen=True)
class Listing[T]:
    pages: list[T]  # none if it is unchanged
    etag: str  # only if it stands for the whole
    at: float
