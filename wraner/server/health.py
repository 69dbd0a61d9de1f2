"""Liveness and readiness on the HTTP port, at the paths that Triton itself would use."""

from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wraner.server.addresses import Addresses


def health_server(addresses: Addresses, is_ready: Callable[[], bool]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            ready = HTTPStatus.OK if is_ready() else HTTPStatus.SERVICE_UNAVAILABLE
            statuses = {"/v2/health/live": HTTPStatus.OK, "/v2/health/ready": ready}
            self.send_response(statuses.get(self.path, HTTPStatus.NOT_FOUND))
            self.end_headers()

        def log_message(self, *_: object) -> None:
            """Probes come every few seconds."""

    class Server(ThreadingHTTPServer):
        address_family = addresses.family

    return Server((addresses.host, addresses.http_port), Handler)
