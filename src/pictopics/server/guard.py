"""Letting in only the user who started the server."""

import re
import secrets
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, so that an SSH tunnel works. It is the name that DNS rebinding cannot forge.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
NO_TOKEN = "This address lacks the secret token; open the one that `pictopics serve` printed."


class Guard:
    """Refuses a request that lacks `token`, or has a foreign Host or Origin.

    The token is in each address and not in a cookie, which a browser would also send to the other
    ports of this machine. `ticket` can be exchanged for the token, once. A browser is opened with
    that, since other users can read its command line.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._turned_away(HTTPConnection(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _turned_away(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        if not OWN_HOST.fullmatch(host):
            return _refusal("The Host must be 127.0.0.1 or localhost.")
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")):
            return _refusal("A page from another Origin may not use the workbench.")
        if _is_same(request.query_params.get("ticket", ""), self.ticket):
            self.ticket = secrets.token_urlsafe(24)
            return RedirectResponse(f"/?{urlencode({'token': self.token})}")
        # A tab that shows an original asks for an icon, with the token only in its Referer.
        if request.scope["path"] == "/favicon.ico":
            referred = request.headers.get("referer", "").partition("?token=")[2]
            if _is_same(referred, self.token):
                return Response(status_code=204)
        has_token = _is_same(request.query_params.get("token", ""), self.token)
        return None if has_token else _refusal(NO_TOKEN)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(message: str) -> Response:
    return JSONResponse({"error": message}, 403)
