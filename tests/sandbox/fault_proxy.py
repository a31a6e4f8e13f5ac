"""A proxy on loopback, in front of the sandbox's API server, that breaks chosen requests.

    with FaultProxy(cluster) as proxy:
        proxy.inject(lose_reply, "POST", "clusterqueues", after=2)
        ...  # connect to proxy.url, with the sandbox's own CA and tokens

A fault is a function of the Exchange. One that neither answers nor resets lets the request go on.
"""

import json
import re
import socket
import socketserver
import ssl
import struct
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

import urllib3
from urllib3._collections import HTTPHeaderDict  # urllib3 1 has it only here

WRITES = "POST|PUT|PATCH|DELETE"
OBJECTS = r"^(?!.*reviews)"  # any path but those of the checks of rights
HOP_BY_HOP = {"host", "connection", "content-length", "transfer-encoding", "date", "server"}


def answer(status, message="", reason="", **headers):
    """The API server's own form of an error, without asking it."""
    body = {"kind": "Status", "status": "Failure", "code": status, "message": message, "reason": reason}
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda exchange: exchange.reply(status, json.dumps(body).encode(), headers)


def reset(exchange):
    exchange.reset()


def lose_reply(exchange):
    exchange.forward()
    exchange.reset()


def time_out_after_writing(exchange):
    exchange.forward()
    answer(504, "request did not complete within the allotted timeout", "Timeout")(exchange)


def cut_reply_short(exchange):
    response = exchange.forward()
    exchange.reply(response.status, response.data, response.headers, only=len(response.data) // 2)
    exchange.reset()


def echo_headers(exchange):
    """As the error pages of some gateways do."""
    exchange.reply(502, f"<h1>Bad Gateway</h1><pre>{exchange.headers}</pre>".encode(), {})


expire_continuation = answer(410, "The provided continue parameter is too old", "Expired")
refuse_token = answer(401, "Unauthorized", "Unauthorized")
webhook_not_up = answer(
    500,
    'Internal error occurred: failed calling webhook "mclusterqueue.kb.io": '
    'no endpoints available for service "kueue-webhook-service"',
    "InternalError",
)


class Seen(NamedTuple):
    method: str
    path: str
    time: float


@dataclass
class Rule:
    fault: object
    methods: str
    path: str
    after: int
    times: float
    hits: int = 0


class FaultProxy:
    def __init__(self, cluster):
        self.requests = []
        self._rules = []
        self._lock = threading.Lock()
        self.upstream = urllib3.connection_from_url(cluster.url, ca_certs=str(cluster.ca), maxsize=32, retries=False)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(cluster.ca, cluster.ca.with_suffix(".key"))
        self._server = _Server(("127.0.0.1", 0), Exchange)
        self._server.proxy = self
        self.url = f"https://127.0.0.1:{self._server.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        self.upstream.close()

    def inject(self, fault, methods=".*", path="", *, after=0, times=1):
        """Breaks `times` of the matching requests, once `after` of them have passed. The rule counts its `hits`."""
        self._rules.append(Rule(fault, methods, path, after, times))
        return self._rules[-1]

    def ask_for_client_certificate(self, authority):
        self.tls.verify_mode = ssl.CERT_REQUIRED
        self.tls.load_verify_locations(authority)

    def heal(self):
        self._rules = []

    def seen(self, methods=".*", path=""):
        return [each for each in self.requests if re.fullmatch(methods, each.method) and re.search(path, each.path)]

    def fault_for(self, method, path):
        with self._lock:
            self.requests.append(Seen(method, path, time.monotonic()))
            for rule in self._rules:
                if re.fullmatch(rule.methods, method) and re.search(rule.path, path):
                    rule.after -= 1
                    if rule.after < 0 and rule.hits < rule.times:
                        rule.hits += 1
                        return rule.fault
        return None


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def get_request(self):
        connection, address = super().get_request()
        return self.proxy.tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), address


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except OSError:  # the client went away, or did not trust the certificate
            self.close_connection = True

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._ended = False
        if fault := self.server.proxy.fault_for(self.command, self.path):
            fault(self)
        if not self._ended:
            response = self.forward()
            self.reply(response.status, response.data, response.headers)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def forward(self):
        headers = HTTPHeaderDict([pair for pair in self.headers.items() if pair[0].lower() not in HOP_BY_HOP])
        return self.server.proxy.upstream.urlopen(
            self.command, self.path, body=self.body or None, headers=headers, decode_content=False
        )

    def reply(self, status, data, headers, only=None):
        self._ended = True
        self.send_response(status)
        for name, value in headers.items():
            if name.lower() not in HOP_BY_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data[:only])

    def reset(self):
        self._ended = self.close_connection = True
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()  # takes effect once the handler lets go of it, and then sends a reset

    def log_message(self, *arguments):
        pass
