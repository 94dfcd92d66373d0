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
from sweep.store.layout import JOURNAL
from sweep.tuning.study.journal import copy_journal, open_journal
from sweep.tuning.study.translation import quiet

# The page would fetch its fonts from the web.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


class ReadOnlyDashboard:
    """A WSGI application. Given `notes`, it shows those until the journal is written anew."""

    def __init__(self, folder: Path, notes: dict[str, str]) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._edition = self._first_line()
        storage = copy_journal(folder, notes) if notes else open_journal(folder)
        self._app = optuna_dashboard.wsgi(storage)

    def _first_line(self) -> bytes | None:
        """It differs each time that a driver writes the journal anew."""
        try:
            with (self._folder / JOURNAL).open("rb") as journal:
                return journal.readline()
        except FileNotFoundError:
            return None

    def __call__(self, request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        def refuse(status: str, reason: str) -> list[bytes]:
            respond(status, [("Content-Type", "application/json")])
            return [json.dumps({"reason": reason}).encode()]

        # Another site's page can reach loopback under a name of its own.
        if not re.fullmatch(
            r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", request.get("HTTP_HOST", "")
        ):
            return refuse("403 Forbidden", "Open the dashboard as localhost.")
        if request["REQUEST_METHOD"] not in ("GET", "HEAD"):
            return refuse("403 Forbidden", "This dashboard is read-only.")
        with self._lock:
            if (edition := self._first_line()) != self._edition:
                try:
                    self._app = optuna_dashboard.wsgi(open_journal(self._folder))
                except InputError as error:
                    return refuse("503 Service Unavailable", str(error))
                self._edition = edition

        def with_policy(status: str, headers: list[Any], *rest: Any) -> Any:
            return respond(status, [*headers, ("Content-Security-Policy", _POLICY)], *rest)

        return self._app(request, with_policy)  # type: ignore[no-any-return]


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Silent(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(folder: Path, port: int, notes: dict[str, str]) -> None:
    with quiet():
        app = ReadOnlyDashboard(folder, notes)
        try:
            server = make_server("127.0.0.1", port, app, _Server, _Silent)
        except OSError as error:
            raise InputError(f"port {port}: {error.strerror}. Pass another --port.") from None
        with server:
            address = f"http://127.0.0.1:{server.server_port}/"
            print(f"Optuna Dashboard (read-only) is at {address} until Ctrl-C.", flush=True)
            server.serve_forever()
