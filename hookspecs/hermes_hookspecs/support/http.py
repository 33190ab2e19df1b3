"""HTTP with retries and a deadline. requests is slow to import, so it loads on the first call."""

import json
import random
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
lazy from email.utils import mktime_tz, parsedate_tz

lazy import requests
lazy from requests.exceptions import InvalidHeader
lazy from urllib3 import Timeout
lazy from urllib3.exceptions import HTTPError, ProtocolError

from hermes_hookspecs import BrokenStream, HermesError, Unreachable

from .keys import is_loopback
from .text import excerpt, well_formed

RETRIES = 2
FIRST_WAIT_SECONDS = 0.5  # doubles with each retry, unless the server names a time
MAX_WAIT_SECONDS = 60
CONNECT_SECONDS = 30
MAX_BODY_BYTES = 256_000_000
_MAX_ERROR_BYTES = 64_000
_MAX_SECONDS = 1_000_000  # sockets and timers overflow on infinity
_DRAIN_SECONDS = 0.2


@dataclass(frozen=True)
class Complaint:
    """What a service says went wrong. It may echo a secret: show it through `Client.quote`."""

    codes: tuple[str, ...]
    message: str

    @classmethod
    def of(cls, body: Any) -> Complaint:
        """Read an error's JSON, in any of the usual shapes."""
        error = (body.get("error") or body) if isinstance(body, dict) else body
        if not isinstance(error, dict):
            return cls((), str(error))
        codes = [str(error[key]) for key in ("code", "type") if error.get(key)]
        message = str(error.get("message") or error.get("detail") or json.dumps(error))
        metadata = error.get("metadata")  # OpenRouter puts the upstream service's words here
        if isinstance(metadata, dict) and metadata.get("raw"):
            message += f": {metadata['raw']}"
        if error.get("message") and error.get("errors"):  # GitHub says here which field was wrong
            message += f": {json.dumps(error['errors'], ensure_ascii=False)}"
        return cls(tuple(code for code in codes if code != "error"), message)


class HttpError(HermesError):
    """The server answered with a status other than 2xx, and retrying did not or would not help."""

    def __init__(
        self, text: str, status: int, complaint: Complaint, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(text)
        self.status = status
        self.complaint = complaint
        self.headers = headers or {}


class Response:
    """An answer whose body is still arriving."""

    _timer: threading.Timer

    def __init__(self, response: requests.Response, url: str, deadline: float) -> None:
        self.status = response.status_code
        self.headers: Mapping[str, str] = response.headers
        self._response = response
        self._url = url
        self._give_up_at(deadline)

    def chunks(self) -> Iterator[bytes]:
        """Yield the body as it arrives. Raise `BrokenStream` if it breaks off or time runs out."""
        size, whole = 0, False
        try:
            while time.monotonic() < self._deadline and not whole:
                # Unlike `iter_content`, `read1` never waits to fill its buffer.
                chunk = self._response.raw.read1(65_536, decode_content=True) or b""
                size, whole = size + len(chunk), not chunk
                if size > MAX_BODY_BYTES:
                    raise HermesError(f"{self._url} sent over {MAX_BODY_BYTES:,} bytes")
                yield chunk
        except HTTPError, OSError:
            pass  # told below, once it is known whether the timer caused it
        if time.monotonic() >= self._deadline:
            raise _too_slow(self._url)
        if not whole:
            raise BrokenStream(f"the connection to {self._url} broke before the reply ended")

    def complaint(self) -> Complaint:
        """Read the body as an error, or as much of it as comes."""
        body = bytearray()
        with suppress(BrokenStream):
            for chunk in self.chunks():
                body += chunk
                if len(body) > _MAX_ERROR_BYTES:
                    break
        text = body.decode(errors="replace")
        try:
            return Complaint.of(json.loads(text))
        except ValueError, RecursionError:
            return Complaint((), text)

    def drain(self) -> None:
        """Read the body's last bytes if they come at once, so that the connection can be reused."""
        self._timer.cancel()
        self._give_up_at(time.monotonic() + _DRAIN_SECONDS)
        with suppress(HermesError):
            for _ in self.chunks():
                pass

    def close(self) -> None:
        """Give the connection up, unless the whole body was read."""
        self._timer.cancel()
        self._response.close()

    def _give_up_at(self, deadline: float) -> None:
        # A socket's timeout starts again with each read, so only a timer can hold a deadline.
        self._deadline = deadline
        self._timer = threading.Timer(deadline - time.monotonic(), self._interrupt)
        self._timer.daemon = True
        self._timer.start()

    def _interrupt(self) -> None:
        with suppress(ValueError, RuntimeError, OSError):  # the body ended meanwhile
            self._response.raw.shutdown()


class Client:
    """Sends requests with the same headers over a kept connection. No error shows `secret`.

    Redirects are errors: following one could turn a POST into a GET, or carry the secret elsewhere.
    What is meant for this machine stays on it, whatever proxy is set.
    """

    def __init__(self, headers: Mapping[str, str], secret: str = "") -> None:
        self._headers = {"user-agent": "hermes-host", **headers}
        self._secret = secret

    @contextmanager
    def open(
        self,
        method: str,
        url: str,
        body: Any = None,
        *,
        seconds: float,
        retries: int = RETRIES,
        headers: Mapping[str, str] = {},
    ) -> Iterator[Response]:
        """Send `body` as JSON, and give the 2xx response. `seconds` covers retries and reading.

        Raise `Unreachable` if nothing was sent, `BrokenStream` if no whole answer came, and
        `HttpError` for any other status. For a request that must not happen twice, pass no retries.
        """
        deadline = time.monotonic() + min(seconds, _MAX_SECONDS)
        for attempt in range(retries + 1):
            with closing(self._send(method, url, body, headers, deadline)) as response:
                if 200 <= response.status < 300:
                    yield response
                    response.drain()
                    return
                complaint = response.complaint()
            if attempt == retries or not _worth_retrying(response, complaint):
                raise self._error(url, response, complaint)
            wait = asked_wait(response.headers)
            if wait is None:
                wait = FIRST_WAIT_SECONDS * 2**attempt * random.uniform(0.75, 1)
            if wait > min(MAX_WAIT_SECONDS, deadline - time.monotonic()):
                raise self._error(url, response, complaint, f"; try again in {max(wait, 1):.0f} s")
            time.sleep(wait)

    def quote(self, text: str) -> str:
        """Make a server's words fit to show: one short line, without the secret."""
        if self._secret:
            # A short stand-in for a key, such as "x", must not blot out parts of words.
            pattern = "{}" if len(self._secret) >= 8 else r"(?<!\w){}(?!\w)"
            text = re.sub(pattern.format(re.escape(self._secret)), "[key]", text)
        return excerpt(well_formed(text), 500)

    @cached_property
    def _session(self) -> requests.Session:
        return requests.Session()

    def _send(
        self, method: str, url: str, body: Any, more: Mapping[str, str], deadline: float
    ) -> Response:
        headers, data = {**self._headers, **more}, None
        if body is not None:
            headers["content-type"] = "application/json"
            data = well_formed(json.dumps(body, ensure_ascii=False, separators=(",", ":"))).encode()
        left = deadline - time.monotonic()
        if left <= 0:
            raise HermesError(f"no time is left to ask {url}")
        timeout: Any = Timeout(total=left, connect=min(left, CONNECT_SECONDS))
        try:
            # Proxies and certificates come from the environment. Going straight to the adapter
            # leaves out what the session would add: redirects, cookies and ~/.netrc.
            request = requests.Request(method, url, headers, data=data).prepare()
            options = self._session.merge_environment_settings(url, {}, True, None, None)
            if is_loopback(urlsplit(url).hostname):
                options["proxies"] = {}
            response = self._session.get_adapter(url).send(request, timeout=timeout, **options)
        except requests.ReadTimeout:
            raise _too_slow(url) from None
        except (OSError, ValueError) as error:
            raise self._no_answer(url, error) from None
        return Response(response, url, deadline)

    def _no_answer(self, url: str, error: Exception) -> HermesError:
        if isinstance(error, InvalidHeader | UnicodeError):  # its text would quote the header
            return HermesError(f"cannot ask {url}: the key or the address has a stray character")
        if error.args and isinstance(error.args[0], ProtocolError):
            return BrokenStream(f"{url} closed the connection without an answer")
        cause: BaseException = error
        while deeper := cause.__cause__ or (
            None if cause.__suppress_context__ else cause.__context__
        ):
            cause = deeper
        reason = self.quote(getattr(cause, "strerror", None) or str(cause))
        return Unreachable(f"cannot connect to {url} ({reason})")

    def _error(
        self, url: str, response: Response, complaint: Complaint, advice: str = ""
    ) -> HttpError:
        words = complaint.message or "no reason given"
        if location := response.headers.get("location"):
            words = f"a redirect to {location}, which is never followed"
        text = f"{url} answered {response.status}: {self.quote(words)}{advice}"
        return HttpError(text, response.status, complaint, response.headers)


def is_transient(status: int) -> bool:
    """Say whether the same request may get a better status later."""
    return status in (408, 409, 429) or status >= 500


def _too_slow(url: str) -> BrokenStream:
    return BrokenStream(f"{url} did not finish its reply in time")


def _worth_retrying(response: Response, complaint: Complaint) -> bool:
    if "insufficient_quota" in complaint.codes:  # a 429 that only money ends
        return False
    advice = response.headers.get("x-should-retry")
    return advice == "true" if advice in ("true", "false") else is_transient(response.status)


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a server asks to be left alone for, if it names any."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after")):
            return max(0, mktime_tz(date) - time.time())
    return None
