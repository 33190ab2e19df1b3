"""Requests to one API, at the pace that it allows. The token goes nowhere else."""

import re
import threading
from collections.abc import Iterator, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlencode, urljoin

from hermes_hookspecs import BrokenStream, HermesError
from hermes_hookspecs.support.http import Client, HttpError, asked_wait

API_VERSION = "2022-11-28"
ATTEMPTS = 3
MAX_PAGES = 40
PATIENCE_SECONDS = 65  # in all, for one request: enough for GitHub's usual minute
REQUEST_SECONDS = 30
LONGEST_WRITE_SECONDS = PATIENCE_SECONDS + REQUEST_SECONDS + 5


class Clock(Protocol):
    """What is needed of the module `time`."""

    def time(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class Reply(NamedTuple):
    body: bytes
    next_page: str | None
    etag: str
    at: float  # by the forge's clock


class Moved(HermesError):
    """The answer was a redirect. Following one could reach another repository, or lose a write."""

    def __init__(self, location: str) -> None:
        super().__init__("that has moved out of this repository, and is not followed")
        self.location = location


class OutcomeUnknown(HermesError):
    """A write was sent, and no answer says whether it was carried out."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(
            f"it is unknown whether this took effect ({cause}). It was not sent again. "
            "Look for it before you repeat it."
        )


class Api:
    """Reads may come from several threads at once. Writes take turns."""

    def __init__(
        self, base_url: str, token: str, token_env: str, write_pause: float, clock: Clock
    ) -> None:
        headers = {
            "authorization": f"Bearer {token}",
            "accept": "application/vnd.github+json",
            "x-github-api-version": API_VERSION,
        }
        self.base_url = base_url
        self._client = Client(headers, token)
        self._advice = {
            401: f"; check {token_env}",
            403: f"; the token in {token_env} may lack a permission",
        }
        self._write_pause = write_pause
        self._clock = clock
        self._writing = threading.Lock()
        self._next_write = 0.0
        self._limited_until = 0.0
        self.now = 0.0  # the forge's time at its last answer

    def read(self, path: str, **query: object) -> bytes:
        return self._send("GET", self._url(path, query)).body

    def pages(self, paths: Sequence[str], **query: object) -> Iterator[bytes]:
        """Yield pages as they are wanted. `paths` are all the names of one listing."""
        return (reply.body for reply in self.replies(paths, query, MAX_PAGES))

    def replies(
        self, paths: Sequence[str], query: dict[str, object], most: int, etag: str = ""
    ) -> Iterator[Reply]:
        """If the first page still has this ETag, its body is empty and it is the only one."""
        allowed = [self._url(path, {}).lower() for path in paths]
        url = self._url(paths[0], query)
        for _ in range(most):
            reply, etag = self._send("GET", url, etag=etag), ""
            yield reply
            if reply.next_page is None:
                return
            url = urljoin(url, reply.next_page)
            if url.partition("?")[0].lower() not in allowed:
                raise HermesError(f"the next page is not part of this listing at {self.base_url}")
        raise HermesError(f"that takes over {most} pages to reach; ask for less")

    def write(self, method: str, path: str, body: Any = None) -> bytes:
        """Send a write. It is repeated only if a rate limit refused it."""
        with self._writing:
            self._sleep_until(min(self._next_write, self._clock.time() + self._write_pause))
            try:
                return self._send(method, self._url(path, {}), body).body
            except (BrokenStream, HttpError) as error:
                if _is_mishap(error):
                    raise OutcomeUnknown(error) from None
                raise
            finally:
                self._next_write = self._clock.time() + self._write_pause

    def _url(self, path: str, query: dict[str, object]) -> str:
        if {".", ".."} & set(path.split("/")):  # quoting leaves dots as they are
            raise HermesError("a name of only dots cannot be sent")
        given = {key: value for key, value in query.items() if value != ""}
        return f"{self.base_url}/{path}?{urlencode(given, errors='replace')}".removesuffix("?")

    def _send(self, method: str, url: str, body: Any = None, etag: str = "") -> Reply:
        give_up_at = self._clock.time() + PATIENCE_SECONDS
        for attempt in range(ATTEMPTS):
            if self._limited_until > give_up_at:
                break
            self._sleep_until(self._limited_until)
            try:
                return self._exchange(method, url, body, etag)
            except (BrokenStream, HttpError) as error:
                if wait := _limit_seconds(error, attempt, self._clock.time()):
                    self._limited_until = self._clock.time() + wait  # for the other threads too
                elif method == "GET" and _is_mishap(error) and attempt + 1 < ATTEMPTS:
                    self._clock.sleep(2**attempt / 2)
                else:
                    raise self._explained(error, url) from None
        left = max(self._limited_until - self._clock.time(), 1)
        raise HermesError(f"not done: the rate limit is used up; try again in {left:.0f} s")

    def _exchange(self, method: str, url: str, body: Any, etag: str) -> Reply:
        how: dict[str, Any] = {"retries": 0, "headers": {"if-none-match": etag} if etag else {}}
        try:
            with self._client.open(method, url, body, seconds=REQUEST_SECONDS, **how) as response:
                headers, data = response.headers, b"".join(response.chunks())
        except HttpError as error:
            if not (etag and error.status == 304):
                raise
            headers, data = {"etag": etag, "date": error.headers.get("date", "")}, b""
        link = re.search(r'<([^<>]*)>;\s*rel="next"', headers.get("link", ""))
        date = parsedate_tz(headers.get("date", ""))
        self.now = at = mktime_tz(date) if date else self._clock.time()
        return Reply(data, link[1] if link else None, headers.get("etag", ""), at)

    def _explained(self, error: HermesError, url: str) -> HermesError:
        if not isinstance(error, HttpError):
            return error
        if 300 <= error.status < 400:
            return Moved(urljoin(url, error.headers.get("location", "")))
        text = f"{error}{self._advice.get(error.status, '')}"
        return HttpError(text, error.status, error.complaint, error.headers)

    def _sleep_until(self, moment: float) -> None:
        if (seconds := moment - self._clock.time()) > 0:
            self._clock.sleep(seconds)


def _is_mishap(error: HermesError) -> bool:
    """Tell a failure on the way from a refusal."""
    return not isinstance(error, HttpError) or error.status == 408 or error.status >= 500


def _limit_seconds(error: HermesError, attempt: int, now: float) -> float | None:
    """Return how long a rate limit lasts, or None if the error is no rate limit."""
    if not isinstance(error, HttpError) or error.status not in (403, 429):
        return None
    if (asked := asked_wait(error.headers)) is not None:
        return max(asked, 1)
    reset = error.headers.get("x-ratelimit-reset", "")
    if error.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - now, 0) + 1
    if error.status == 429 or "rate limit" in error.complaint.message.lower():
        return 60 * 2.0**attempt
    return None
