"""Optuna Dashboard, which has no login, made read-only and kept to this machine."""

import json
import re
import threading
from collections.abc import Iterable
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard

from sweep.errors import InputError
from sweep.tuning.study.mirror import Mirror
from sweep.tuning.study.translation import quiet

# The page would fetch its fonts from the web.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
# The page's own messages give no reason for a refusal, and it has no place for a word of ours.
_BANNER = """<div style="position: fixed; inset: auto 0 0; z-index: 1350; padding: .3em 1em;
background: #fdf4ee; color: #1c2430; border-top: 2px solid #d55e00; font: 14px sans-serif">
<b>Read-only:</b> nothing can be created, renamed or deleted here.
The <b>Best Trial</b> is partly luck, and need not be the winner.
Each study's <b>Note</b> has the answer.</div>"""
# The label of the longest bar would be cut off at the end of the axis.
_STYLE = "<style>#graph-hyperparameter-importances [clip-path] { clip-path: none }</style>"
# The page asks only for trials beyond those that it has, so it would keep a former sweep's.
_RELOADER_PATH = "/reloader.js"  # The page allows no inline script.
_RELOADER = b"""{
  const shown = document.currentScript.dataset.edition;
  setInterval(async () => {
    const response = await fetch("/api/edition").catch(() => null);
    if (response?.ok && (await response.json()).edition !== shown) location.reload();
  }, 2000);
}"""


class ReadOnlyDashboard:
    """A WSGI application."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._lock = threading.Lock()
        self._app = optuna_dashboard.wsgi(mirror.storage)

    def __call__(self, request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        def reply(status: str, **content: Any) -> list[bytes]:
            respond(status, [("Content-Type", "application/json")])
            return [json.dumps(content).encode()]

        # Another site's page can reach loopback under a name of its own.
        if not re.fullmatch(
            r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", request.get("HTTP_HOST", "")
        ):
            return reply("403 Forbidden", reason="Open the dashboard as localhost.")
        if request["REQUEST_METHOD"] not in ("GET", "HEAD"):
            return reply("403 Forbidden", reason="This dashboard is read-only.")
        path = request["PATH_INFO"]
        if path == _RELOADER_PATH:
            respond("200 OK", [("Content-Type", "text/javascript")])
            return [_RELOADER]
        try:
            if path.startswith("/api/"):
                self._catch_up()
            if path == "/api/edition":
                return reply("200 OK", edition=self._mirror.edition)
            if asked := re.fullmatch(r"/api/studies/(\d+)/param_importances/?", path):
                shares = self._mirror.importance(int(asked[1])).items()
                bars = [{"name": key, "importance": share} for key, share in shares]
                return reply("200 OK", param_importances=[bars])
        except InputError as error:
            return reply("503 Service Unavailable", reason=str(error))
        return self._from_optuna(request, respond, is_page=path.startswith("/dashboard"))

    def _catch_up(self) -> None:
        with self._lock:
            storage = self._mirror.storage
            self._mirror.catch_up()
            if self._mirror.storage is not storage:
                self._app = optuna_dashboard.wsgi(self._mirror.storage)

    def _from_optuna(self, request: dict[str, Any], respond: Any, is_page: bool) -> Iterable[bytes]:
        def with_policy(status: str, headers: list[Any], *rest: Any) -> Any:
            kept = [each for each in headers if not (is_page and each[0] == "Content-Length")]
            return respond(status, [*kept, ("Content-Security-Policy", _POLICY)], *rest)

        if not is_page:
            return self._app(request, with_policy)  # type: ignore[no-any-return]
        # A browser may hold the page without the banner, from another dashboard on this port.
        fresh = {key: value for key, value in request.items() if not key.startswith("HTTP_IF_")}
        script = f'<script src="{_RELOADER_PATH}" data-edition="{self._mirror.edition}"></script>'
        ending = f"{_BANNER}{_STYLE}{script}</body>"
        return [b"".join(self._app(fresh, with_policy)).replace(b"</body>", ending.encode())]


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Silent(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(folder: Path, port: int) -> None:
    with quiet():
        app = ReadOnlyDashboard(Mirror(folder))
        try:
            server = make_server("127.0.0.1", port, app, _Server, _Silent)
        except OSError as error:
            raise InputError(f"port {port}: {error.strerror}. Pass another --port.") from None
        with server:
            address = f"http://127.0.0.1:{server.server_port}/"
            print(f"Optuna Dashboard (read-only) is at {address} until Ctrl-C.", flush=True)
            server.serve_forever()
