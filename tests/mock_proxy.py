"""A proxy on loopback that forwards nothing, and tells what it was sent."""

import contextlib
import os
import socket

_NAMES = "http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "grpc_proxy", "all_proxy"


class MockProxy:
    def __enter__(self):
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.setblocking(False)
        url = f"http://127.0.0.1:{self._server.getsockname()[1]}"
        self.variables = dict.fromkeys((*_NAMES, "ALL_PROXY"), url)
        return self

    def __exit__(self, *_):
        self._server.close()

    def environment(self):
        """This process's variables, with this proxy in place of any other and no exceptions."""
        usual = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        return usual | self.variables

    def requests(self):
        """The first bytes of every connection so far. The kernel has kept them waiting."""
        received = []
        with contextlib.suppress(BlockingIOError):
            while True:
                connection, _ = self._server.accept()
                with connection:
                    connection.settimeout(5)
                    received.append(connection.recv(100))
        return received
