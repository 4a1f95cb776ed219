"""Who may use the server: the Host header and the key."""

from __future__ import annotations

import hmac

from starlette.types import ASGIApp, Receive, Scope, Send

from tfidf_cli.server.refusal import Refusal
from tfidf_cli.server.settings import KEY_VARIABLE, ServerSettings

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
PUBLIC_PATHS = ("/", "/health")  # they say nothing of the model


class Guard:
    """Refuses a request with a wrong Host or key.

    Without the Host check, any web page could reach a server on loopback, by pointing its own name at 127.0.0.1.
    """

    def __init__(self, app: ASGIApp, settings: ServerSettings, key: str | None) -> None:
        self._app, self._key = app, key.encode() if key else None
        names = (*LOOPBACK_NAMES, settings.host, *settings.allowed_hosts)
        checks_host = settings.is_on_loopback or settings.allowed_hosts
        self._hosts = {_without_port(name.lower().encode()) for name in names} if checks_host else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = dict(scope["headers"])
        if self._hosts is not None and _without_port(headers.get(b"host", b"").lower()) not in self._hosts:
            return Refusal(400, "This Host is not allowed. Start the server with --allow-host NAME.", "Host")
        if self._key and scope["path"] not in PUBLIC_PATHS:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._key):
                message = f"Send the server's {KEY_VARIABLE} in the header 'Authorization: Bearer KEY'."
                return Refusal(401, message, headers={"WWW-Authenticate": "Bearer"})
        return None


def _without_port(host: bytes) -> bytes:
    if host.startswith(b"["):
        return host[1:].partition(b"]")[0]
    return host.partition(b":")[0] if host.count(b":") == 1 else host  # a bare IPv6 address has more
