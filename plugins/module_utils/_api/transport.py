"""HTTP to the API server: kept-alive connections, bounded retries, and answers turned into typed errors."""

from __future__ import annotations

import json
import random
import re
import ssl
import tempfile
import threading
import time
import warnings
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from .._k8s import errors
from .endpoint import Connection, Login

try:
    import urllib3

    HAS_URLLIB3 = True
except ImportError:
    HAS_URLLIB3 = False

CONNECTIONS = 16
JSON = "application/json"

_WEBHOOK_DOWN = re.compile(r"failed calling webhook|conversion webhook for")
_NO_RIGHT = re.compile(r'cannot \w+ resource|cannot \w+ path|attempting to grant RBAC|^forbidden: User "')
_BAD_APPLY = "failed to create typed patch object"  # a wrong field in a server-side apply comes with status 500
_BY_STATUS = {404: errors.NotFound, 409: errors.Conflict, 410: errors.Expired}


class Patience(NamedTuple):
    """The bounds on one request. Times are in seconds."""

    attempts: int = 7
    first_pause: float = 0.2
    longest_pause: float = 5
    total: float = 90  # no attempt starts later; the only bound while a write waits for a webhook
    connect: float = 10
    read: float = 70  # the API server gives up by itself after 60


class Transport:
    """Safe to share between threads."""

    def __init__(self, connection: Connection, patience: Patience) -> None:
        if not HAS_URLLIB3:
            raise errors.BadInput(
                "The Python package urllib3 is missing", "Install kubernetes, which brings it, where the task runs."
            )
        self.connection = connection
        self.patience = patience
        self.secrets = set(connection.secrets)
        self._prefix = urlsplit(connection.server).path
        self._answered = False
        self._lock = threading.Lock()
        self._use(connection.log_in())

    def request(self, method: str, path: str, doing: str, body: Any = None, **headers: str) -> Any:
        """The parsed answer. `doing` completes "Cannot ..." in errors."""
        data = None if body is None else json.dumps(body, separators=(",", ":")).encode()
        headers = {name.replace("_", "-").title(): value for name, value in headers.items()}
        patience, started = self.patience, time.monotonic()
        attempt, uncertain, logged_in_again = 0, False, False
        while True:
            attempt += 1
            login, asked_pause = self._login, 0.0
            try:
                response = self._send(method, path, data, headers)
                if response.status < 300:
                    return json.loads(response.data)
            except (urllib3.exceptions.HTTPError, OSError, ValueError) as cause:
                error = self._no_answer(cause, doing)
            else:
                error = _error_of(response.status, response.data, doing)
                retry_after = response.headers.get("Retry-After", "")
                asked_pause = float(retry_after) if retry_after.isdecimal() else 0.0
            error.uncertain = uncertain = method != "GET" and (uncertain or error.uncertain)
            if isinstance(error, errors.Unauthorized) and not logged_in_again and self._log_in_again(login):
                logged_in_again = True
                continue
            if not isinstance(error, errors.Unavailable):
                raise error
            backoff = min(patience.first_pause * 2 ** min(attempt - 1, 20), patience.longest_pause)
            pause = max(asked_pause, backoff * random.uniform(0.75, 1))
            # A server that has never answered is more likely a wrong address than a hiccup.
            attempts = patience.attempts if self._answered else min(patience.attempts, 3)
            exhausted = attempt >= attempts and not (method != "GET" and _WEBHOOK_DOWN.search(error.message))
            if exhausted or time.monotonic() - started + pause > patience.total:
                error.message += f" (tried {attempt} times)" if attempt > 1 else ""
                raise error
            time.sleep(pause)

    def close(self) -> None:
        self._pool.close()

    def _send(self, method: str, path: str, data: bytes | None, headers: dict[str, str]) -> Any:
        sent = self._headers.copy()
        sent.update(headers)
        # A proxy for plain HTTP wants the whole address in the request.
        forwarded = self.connection.proxy and self.connection.server.startswith("http:")
        url = (self.connection.server if forwarded else self._prefix) + path
        response = self._pool.request(
            method, url, body=data, headers=sent, retries=False, redirect=False, assert_same_host=False
        )
        self._answered = True
        return response

    def _no_answer(self, cause: Exception, doing: str) -> errors.ClusterError:
        server, text = self.connection.server, re.sub(r"<[^>]*>[:,]? ?|HTTPS?Connection\w*\(.*?\): ", "", str(cause))
        if "CERTIFICATE_VERIFY_FAILED" in text or "doesn't match" in text:
            return errors.BadInput(
                f"The certificate of {server} cannot be verified: {text}",
                "Give the cluster's certificate authority as ca_cert (K8S_AUTH_SSL_CA_CERT), and check the address.",
            )
        if isinstance(cause, (json.JSONDecodeError, UnicodeDecodeError)):
            text = "the answer is not JSON"
        error = errors.Unavailable(
            f"Cannot {doing}: no usable answer from {server}: {text}",
            "Check the address, the proxy settings and the cluster's health, then run again.",
        )
        error.uncertain = not isinstance(cause, urllib3.exceptions.ConnectTimeoutError)
        return error

    def _log_in_again(self, refused: Login) -> bool:
        """Whether there are other credentials to try: a plugin's token expires, and a token file is rotated."""
        with self._lock:
            if self._login is refused and (fresh := self.connection.log_in()) != refused:
                self._use(fresh)
            return self._login is not refused

    def _use(self, login: Login) -> None:
        connection = self.connection
        self.secrets.update(filter(None, (login.authorization.partition(" ")[2], login.key)))
        pairs = [("Accept", JSON), ("Content-Type", JSON), ("User-Agent", "gpuops.kueue")]
        if not is_local(connection.server):
            pairs.append(("Accept-Encoding", "gzip"))
        pairs += [("Authorization", login.authorization), ("Impersonate-User", connection.impersonate_user)]
        pairs += [("Impersonate-Group", group) for group in connection.impersonate_groups]
        headers = urllib3._collections.HTTPHeaderDict()  # urllib3 1 has it only here
        for name, value in pairs:
            if not (value.isascii() and value.isprintable()):
                raise errors.BadInput(
                    f"The value for the {name} header has a line break or a character outside ASCII",
                    "Check how it was copied.",
                )
            if value:
                headers.add(name, value)
        self._pool, self._headers = _pool_for(connection, login, self.patience), headers
        self._login = login


def is_local(server: str) -> bool:
    return urlsplit(server).hostname in ("localhost", "127.0.0.1", "::1")


def _pool_for(connection: Connection, login: Login, patience: Patience) -> Any:
    timeout = urllib3.Timeout(connect=patience.connect, read=patience.read)
    settings: dict[str, Any] = {"maxsize": CONNECTIONS, "timeout": timeout}
    if connection.server.startswith("https:"):
        settings["ssl_context"] = _tls_context(connection, login)
        settings["cert_reqs"] = "CERT_REQUIRED" if connection.verify else "CERT_NONE"
        if connection.tls_server_name:
            settings["server_hostname"] = connection.tls_server_name
    if not connection.proxy:
        return urllib3.PoolManager(**settings).connection_from_url(connection.server)
    scheme, rest = connection.proxy.split("://", 1)
    credentials, address = rest.rpartition("@")[::2]
    headers: dict[str, Any] = {"proxy_basic_auth": unquote(credentials) or None, **connection.proxy_headers}
    try:
        manager = urllib3.ProxyManager(
            f"{scheme}://{address}", proxy_headers=urllib3.make_headers(**headers), **settings
        )
    except ValueError:
        raise errors.BadInput(
            f"The proxy {scheme}://{address} cannot be used", "Give an http:// or https:// address."
        ) from None
    return manager.connection_from_url(connection.server)


def _tls_context(connection: Connection, login: Login) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 it refuses authorities that kubectl accepts.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    # urllib3 1 does not pass an IP address on to ssl. It compares the names itself when ssl does not.
    context.check_hostname = connection.verify and not urllib3._version.__version__.startswith("1.")
    try:
        if not connection.verify:
            context.verify_mode = ssl.CERT_NONE
            # The task warns once, in place of this on every request.
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        elif connection.ca:
            context.load_verify_locations(cadata=connection.ca.encode("ascii", "ignore").decode())
        else:
            context.load_default_certs()
        if login.certificate:
            with tempfile.NamedTemporaryFile("w") as file:  # ssl reads a key only from a file
                file.write(f"{login.certificate}\n{login.key}")
                file.flush()
                context.load_cert_chain(file.name, password="")
    except (ssl.SSLError, ValueError) as error:
        raise errors.BadInput(
            f"The certificate authority, client certificate or key cannot be used: {error}",
            "Each must be PEM, and the key must match the certificate and have no passphrase.",
        ) from None
    return context


def _error_of(status: int, data: bytes, doing: str) -> errors.ClusterError:
    try:
        answer = json.loads(data)
        said, reason = str(answer["message"])[:2000], answer.get("reason")
    except (ValueError, KeyError, TypeError):
        # Not the API server's own answer. A gateway's page may echo the request, credentials included.
        said, reason = f"HTTP status {status}", None
    message = f"Cannot {doing}: {said}"
    if status == 401:
        return errors.Unauthorized(message, "The credentials are wrong or have expired: renew them and run again.")
    if status == 403 and "admission webhook" not in said and (reason is None or _NO_RIGHT.search(said)):
        return errors.Forbidden(message, "Grant the account this right, or use another account.")
    if status == 409 and reason == "AlreadyExists":
        return errors.AlreadyExists(message)
    if status in _BY_STATUS:
        return _BY_STATUS[status](message)
    if _WEBHOOK_DOWN.search(said) and status >= 500:
        # An admission webhook is asked before anything is stored, so the outcome is not in doubt.
        return errors.Unavailable(message, "Check that the pods behind this webhook are ready, then run again.")
    if status in (408, 429, 500, 502, 503, 504) and not said.startswith(_BAD_APPLY):
        error = errors.Unavailable(message, "The API server is busy or unwell: run again later.")
        error.uncertain = status != 429
        return error
    return errors.Rejected(message, "Check the cluster's address: redirects are not followed." if status < 400 else "")
