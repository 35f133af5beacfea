"""Answer only the page that `c2f view` opened."""

import re
from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port is allowed, so that a tunnel works. Other names are not, which stops DNS rebinding.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """Serves `app` under `/<token>/`. A cookie would leak the token to other local ports."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if self._admits(scope):
            await self.app({**scope, "root_path": f"/{self.token}"}, receive, send_with_headers)
        else:
            refusal = PlainTextResponse("Open the address that `c2f view` printed.", 403)
            await refusal(scope, receive, send_with_headers)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host, token = headers.get("host", ""), scope["path"][1:].partition("/")[0]
        return (
            bool(_LOOPBACK.fullmatch(host))
            and headers.get("origin") in (None, f"http://{host}")
            and compare_digest(token.encode(), self.token.encode())
        )
