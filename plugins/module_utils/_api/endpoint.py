"""An API server's address and the credentials for it, wherever they came from."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._k8s.errors import BadInput


class Login(NamedTuple):
    authorization: str = ""  # the HTTP header's value
    certificate: str = ""  # PEM
    key: str = ""  # PEM

    def __repr__(self) -> str:
        return "Login(...)"


@dataclass(frozen=True, repr=False)
class Connection:
    server: str
    log_in: Callable[[], Login]  # called again when the server stops accepting the credentials
    ca: str = ""  # PEM; the system's authorities if empty
    verify: bool = True
    tls_server_name: str = ""
    proxy: str = ""
    proxy_headers: Mapping[str, str] = field(default_factory=dict)
    impersonate_user: str = ""
    impersonate_groups: tuple[str, ...] = ()
    secrets: frozenset[str] = frozenset()


def basic_login(username: str, password: str) -> Login:
    return Login("Basic " + base64.b64encode(f"{username}:{password}".encode()).decode())


def read_text(path: str, what: str) -> str:
    if "\n" in path or path.lstrip().startswith(("-----", "{")):
        raise BadInput(f"{what} must be the path of a file, but looks like its content", "Give the path.")
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError as error:
        # A very long name is more likely an encoded key than a path.
        shown = path if len(path) < 200 else "the given path"
        raise BadInput(
            f"Cannot read {what} from {shown}: {error.strerror}", "The file must be on the host that runs the task."
        ) from None
