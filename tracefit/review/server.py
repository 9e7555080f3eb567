"""The review page's server: on loopback, behind a token, and closed to other sites."""

import logging
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from typing import Any, Literal

from flask import Flask, Response, abort, request
from werkzeug.serving import make_server

from tracedata.support.errors import UserError, describe_os_error, say
from tracedata.support.settings import Settings
from tracefit.review.queue import Review
from tracefit.review.view import view

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Step(Settings):
    """What to do, if anything, and what to show afterwards."""

    action: Literal["accept", "reject", "defer", "no-parent", "no-child", "undo"] | None = None
    ends: tuple[str | None, str | None] = (None, None)
    rationale: str = ""
    level: str | None = None
    side: Literal[0, 1] = 0
    focus: str | None = None
    skip: tuple[str, ...] = ()
    listing: str = ""
    search: str = ""


def build_app(review: Review, token: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}")
    app.config.update(MAX_CONTENT_LENGTH=2**20)
    one_at_a_time = threading.Lock()

    @app.before_request
    def refuse_strangers() -> None:
        # A host name other than these means that another site has pointed its own at this machine.
        is_local = request.host.partition(":")[0] in (_HOST, "localhost")
        is_own = request.headers.get("Origin", f"http://{request.host}") == f"http://{request.host}"
        is_own &= request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not (is_local and is_own and secrets.compare_digest(request.path.split("/")[1].encode(), token.encode())):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get(f"/{token}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post(f"/{token}/step")
    def step() -> tuple[dict[str, Any], int]:
        try:
            with one_at_a_time:
                return _take(review, _Step.checked(request.get_json(), "The request")), 200
        except UserError as error:
            return {"error": str(error)}, 400
        except OSError as error:
            return {"error": f"Not saved. {describe_os_error(error)}"}, 500

    return app


def _take(review: Review, step: _Step) -> dict[str, Any]:
    level, focus, done = step.level or review.levels[0], step.focus, None
    if step.action == "undo":
        done = review.undo()
        level = done.level if done.level in review.levels else level
        focus = (done.source, done.target)[step.side] or focus
    elif step.action:
        done = review.decide(level, step.action, step.ends, step.rationale)
    shown = view(review.queue(level), step.side, focus, list(step.skip), step.listing, step.search)
    told = done and {"action": done.action, "ends": [done.source, done.target], "undone": step.action == "undo"}
    return {**shown, "levels": review.levels, "who": review.who, "done": told}


def serve(review: Review, port: int, open_browser: bool) -> None:
    token = secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log of requests would repeat the token
    with socket.create_server((_HOST, port)) as listener:
        review.queue(review.levels[0])
        server = make_server(_HOST, port, build_app(review, token), threaded=True, fd=listener.fileno())
        address = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
        print(address, flush=True)
        say(f"Reviewing as {review.who}. Each answer is saved at once in {review.log.path}. Stop with Ctrl+C.")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
