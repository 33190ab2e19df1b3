"""What is used of each reply, GitHub's or Gitea's. Only what names a record is required."""

from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from hermes_hookspecs import HermesError

T = TypeVar("T")
Hash = Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{1,64}$")]  # so it is safe in an address


class Unexpected(HermesError):
    """A reply does not have the shape that the API promises."""


def parse(kind: type[T], body: bytes) -> T:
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


class Issue(Post):
    """A pull request is an issue too."""

    number: int
    labels: list[Label] = []
    assignees: list[User] = []
    comments: int = 0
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


class Check(Record):
    """A commit's status, or a check run."""

    name: str = Field(validation_alias=_at("context", "name"))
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
