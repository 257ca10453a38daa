"""Who may use the page: only a request to a loopback name, from the page's own origin, that has the token."""

import hmac
import re

from flask import Flask, Response, abort, request

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, because a tunnel may change it
_RESPONSE_HEADERS = {
    # MathML and Markdown tables are laid out with style attributes, which can load nothing under this policy.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def protect_app(app: Flask, token: str) -> None:
    """Refuse every other request. The token is not a cookie, because browsers send those to all ports of a host."""

    @app.before_request
    def authorize_request() -> None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK_HOST.fullmatch(host):
            abort(403, "The Host header is not a loopback address. Use the URL that `grader review` printed.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "The request comes from another origin.")
        request_token = (request.view_args or {}).get("token") or request.args.get("token", "")
        if not hmac.compare_digest(request_token.encode(errors="replace"), token.encode()):
            abort(403, "The token is missing or out of date. Open the URL that `grader review` printed last.")

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_RESPONSE_HEADERS)
        return response
