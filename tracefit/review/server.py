"""The review page's server: on loopback, behind a token, and closed to other sites."""

import gc
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from flask import Flask, Response, jsonify, request, send_from_directory
from werkzeug.serving import make_server

from tracedata.support.errors import UserError, describe_os_error, say
from tracefit.review.page.records import history
from tracefit.review.page.request import Lookup, Step
from tracefit.review.page.view import overview, take
from tracefit.review.session import OutdatedError, Review

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Python would ask the system, and Windows often calls a script plain text, which a browser refuses to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_REFUSAL = (
    "This address does not belong to the `tracefit review` that is running now, as each start makes a new one. "
    "Open the address that it printed, or paste it into a new tab. Every saved answer is kept."
)


def build_app(review: Review, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=2**20)
    one_at_a_time = threading.Lock()

    @app.before_request
    def refuse_strangers() -> tuple[Response, int] | None:
        # A host name other than these means that another site has pointed its own at this machine.
        is_local = request.host.partition(":")[0] in (_HOST, "localhost")
        is_own = request.headers.get("Origin", f"http://{request.host}") == f"http://{request.host}"
        is_own &= request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if is_local and is_own and secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            return None
        return jsonify(error=_REFUSAL) if request.method == "POST" else Response(_REFUSAL, mimetype="text/plain"), 403

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get(f"/{token}/")
    @app.get(f"/{token}/<path:name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory("static", name, mimetype=_MEDIA_TYPES.get(PurePosixPath(name).suffix))

    def answer(work: Callable[[], dict[str, Any]], is_idle: bool = False) -> tuple[dict[str, Any], int]:
        review.watch.look(into_folders=is_idle)
        try:
            with one_at_a_time:
                if review.watch.has_changed or (is_idle and review.is_unreadable):
                    review.read_files_again()
                return work(), 200
        except UserError as error:
            return {"error": str(error), "is_stale": isinstance(error, OutdatedError)}, 400
        except OSError as error:
            return {"error": f"Not saved. {describe_os_error(error)}"}, 500

    @app.post(f"/{token}/step")
    def step() -> tuple[dict[str, Any], int]:
        return answer(lambda: take(review, Step.checked(request.get_json(), "The request")))

    @app.post(f"/{token}/<any(history, levels):name>")
    def look_up(name: str) -> tuple[dict[str, Any], int]:
        look = history if name == "history" else overview
        return answer(lambda: look(review, Lookup.checked(request.get_json(), "The request")))

    @app.post(f"/{token}/version")
    def version() -> tuple[dict[str, Any], int]:
        def current() -> dict[str, Any]:
            review.statuses()
            return {"version": review.version}

        return answer(current, is_idle=True)

    return app


def serve(review: Review, port: int, open_browser: bool) -> None:
    token = secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log of requests would repeat the token
    with socket.create_server((_HOST, port)) as listener:
        review.queue(review.levels[0])
        gc.freeze()  # else every few answers would wait for a walk over all texts and decisions
        server = make_server(_HOST, port, build_app(review, token), threaded=True, fd=listener.fileno())
        address = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
        print(address, flush=True)
        say(f"Reviewing as {review.who}. Each answer is saved at once in {review.log.path}. Stop with Ctrl+C.")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
