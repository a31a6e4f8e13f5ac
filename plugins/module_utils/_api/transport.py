"""Requests over the kubernetes package's connections, with what it lacks: bounded retries, typed errors, warnings."""

from __future__ import annotations

import json
import random
import re
import ssl
import threading
import time
import warnings
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from .._k8s import errors
from .kubeconfig import Connection, read_text
from .orphans import require_run_alive

with suppress(ImportError):  # kubernetes brings it, and there is no Connection without that
    import urllib3

CONNECTIONS = 16
JSON = "application/json"

_WEBHOOK_DOWN = re.compile(r"failed calling webhook|conversion webhook for")
_NO_RIGHT = re.compile(r'cannot \w+ resource|cannot \w+ path|attempting to grant RBAC|^forbidden: User "')
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)+)"')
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
        self.connection = connection
        self.patience = patience
        self.warnings: dict[str, None] = {}  # the server's, each once and in order
        # A proxy for plain HTTP wants the whole address in the request.
        forwarded = connection.proxy and connection.server.startswith("http:")
        self._prefix = connection.server if forwarded else urlsplit(connection.server).path
        self._answered = False
        self._lock = threading.Lock()
        self._credentials: tuple[str, str] | None = None
        self._log_in(refused=None)

    def request(self, method: str, path: str, doing: str, body: Any = None, **headers: str) -> Any:
        """The parsed answer. `doing` completes "Cannot ..." in errors."""
        data = None if body is None else json.dumps(body, separators=(",", ":")).encode()
        headers = {name.replace("_", "-").title(): value for name, value in headers.items()}
        patience, started = self.patience, time.monotonic()
        attempt, uncertain, logged_in_again = 0, False, False
        while True:
            if method != "GET":
                require_run_alive()
            attempt += 1
            credentials, asked_pause = self._credentials, 0.0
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
            if isinstance(error, errors.Unauthorized) and not logged_in_again and self._log_in(credentials):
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

    def text(self, path: str, doing: str) -> str:
        """An answer that is no JSON. It is asked for once, as nothing depends on it."""
        try:
            response = self._send("GET", path, None, {"Accept": "*/*"})
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as cause:
            raise self._no_answer(cause, doing) from None
        if response.status >= 300:
            raise _error_of(response.status, response.data, doing)
        return str(response.data.decode(errors="replace"))

    def _send(self, method: str, path: str, data: bytes | None, headers: dict[str, str]) -> Any:
        sent = self._headers.copy()
        sent.update(headers)
        # Not `request`, which in urllib3 1 joins the groups to impersonate into one.
        response = self._pool.request_encode_url(
            method, self._prefix + path, body=data, headers=sent, retries=False, redirect=False, assert_same_host=False
        )
        self._answered = True
        for text in _WARNING.findall(response.headers.get("Warning", "")):
            self.warnings[re.sub(r"\\(.)", r"\1", text).encode("latin-1").decode(errors="replace")] = None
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

    def _log_in(self, refused: tuple[str, str] | None) -> bool:
        """Whether there are other credentials to try: a plugin's token expires, and a token file is rotated."""
        with self._lock:
            if self._credentials is refused:
                with self.connection.logged_in() as configuration:
                    # Its key differs between versions of the package.
                    authorization = next(iter(configuration.api_key.values()), "").strip()
                    certificate = configuration.cert_file and read_text(configuration.cert_file, "the certificate")
                    if (authorization, certificate) != refused:
                        self.connection.secrets.update(authorization.split(" ", 1)[1:])
                        self._headers = _headers_for(self.connection, authorization)
                        self._pool = _pool_for(self.connection, configuration, self.patience)
                        self._credentials, self.configuration = (authorization, certificate), configuration
            return self._credentials is not refused


def is_local(server: str) -> bool:
    return urlsplit(server).hostname in ("localhost", "127.0.0.1", "::1")


def _headers_for(connection: Connection, authorization: str) -> Any:
    """The package knows nothing of impersonation, and cannot repeat a header."""
    pairs = [("Accept", JSON), ("Content-Type", JSON), ("User-Agent", "gpuops.kueue")]
    if not is_local(connection.server):
        pairs.append(("Accept-Encoding", "gzip"))
    pairs += [("Authorization", authorization), ("Impersonate-User", str(connection.user.get("as", "")))]
    pairs += [("Impersonate-Group", group) for group in connection.user.get("as-groups", ())]
    for name, value in pairs:
        if not (value.isascii() and value.isprintable()):
            raise errors.BadInput(
                f"The value for the {name} header has a line break or a character outside ASCII",
                "Check how it was copied.",
            )
    return urllib3._collections.HTTPHeaderDict([pair for pair in pairs if pair[1]])  # urllib3 1 has it only here


def _pool_for(connection: Connection, configuration: Any, patience: Patience) -> Any:
    from kubernetes.client.rest import RESTClientObject

    credentials = connection.proxy.partition("://")[2].rpartition("@")[0]
    headers: dict[str, Any] = {"proxy_basic_auth": unquote(credentials) or None, **connection.proxy_headers}
    configuration.proxy, configuration.no_proxy = connection.proxy.replace(f"{credentials}@", "", 1), ""
    configuration.verify_ssl = connection.verify
    configuration.connection_pool_maxsize = CONNECTIONS
    try:
        configuration.proxy_headers = urllib3.make_headers(**headers)
        manager = RESTClientObject(configuration).pool_manager
    except (ValueError, ImportError):  # newer versions look for a package for SOCKS
        raise errors.BadInput(
            f"The proxy {configuration.proxy} cannot be used", "Give an http:// or https:// address."
        ) from None
    settings: dict[str, Any] = {"timeout": urllib3.Timeout(connect=patience.connect, read=patience.read)}
    if connection.server.startswith("https:"):
        settings |= dict.fromkeys(("ca_certs", "cert_file", "key_file"))
        settings["ssl_context"] = _preloaded_tls(configuration)
        settings["server_hostname"] = connection.cluster.get("tls-server-name")  # which older versions ignore
    return manager.connection_from_url(connection.server, settings)


def _preloaded_tls(configuration: Any) -> ssl.SSLContext:
    """The package would read the files for each connection, so a key would have to stay on disk."""
    context = urllib3.util.ssl_.create_urllib3_context(
        cert_reqs=ssl.CERT_REQUIRED if configuration.verify_ssl else ssl.CERT_NONE
    )
    # Accept the authorities that kubectl accepts: an intermediate one, and one that Python 3.13 finds too lax.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if not configuration.verify_ssl:
            # The task warns once, in place of this on every request.
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        elif configuration.ssl_ca_cert:
            context.load_verify_locations(configuration.ssl_ca_cert)
        else:
            context.load_default_certs()
        if configuration.cert_file:
            context.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    except ssl.SSLError as error:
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
