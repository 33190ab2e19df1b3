"""Who is let in, and what a browser may do with a page.

A browser sends a cookie to every port of its host, so any other local server would be given ours.
The pages therefore lie under a random path, to which the cookie is confined. Neither is of any use
without the other.
"""

from secrets import compare_digest, token_hex, token_urlsafe
from urllib.parse import quote, urlencode

from flask import redirect, request
from werkzeug import Response

_COOKIE = "hermes"
_OWN_NAMES = ("127.0.0.1", "localhost")  # on any port, since a tunnel may change it
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, a form would have no Origin
    "X-Content-Type-Options": "nosniff",
}


class Door:
    def __init__(self) -> None:
        self.path = f"/{token_hex(8)}"
        self._token = token_urlsafe(24)
        self._cookie = token_urlsafe(24)
        self.entrance = f"{self.path}/?token={self._token}"

    def check(self) -> Response | None:
        """Return nothing if the request may go on. A refusal never names the path."""
        if request.host.partition(":")[0] not in _OWN_NAMES:
            return _refusal("Hermes answers only as 127.0.0.1 or localhost.")
        own, only_reads = f"http://{request.host}", request.method in ("GET", "HEAD")
        if request.headers.get("Origin", own if only_reads else None) != own:
            return _refusal("That request did not come from a page of Hermes.")
        if _same(request.path.partition("/")[2].partition("/")[0], self.path[1:]):
            if only_reads and _same(request.args.get("token", ""), self._token):
                return self._welcome()
            if any(_same(each, self._cookie) for each in request.cookies.getlist(_COOKIE)):
                return None
        return _refusal("Open the address that `hermes web` printed. It is new at each start.")

    def _welcome(self) -> Response:
        """Trade the token for the cookie, so that it is in the address of no page."""
        query = urlencode([pair for pair in request.args.items() if pair[0] != "token"])
        response = redirect(f"{quote(request.path)}?{query}".removesuffix("?"), 303)
        response.set_cookie(_COOKIE, self._cookie, path=self.path, httponly=True, samesite="Lax")
        return response


def seal(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(text: str) -> Response:
    return Response(f"{text}\n", 403, mimetype="text/plain")
