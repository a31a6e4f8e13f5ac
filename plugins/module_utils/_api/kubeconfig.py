"""Kubeconfig files.

Importing the kubernetes package takes longer than reading a large cluster, so it is left to the logins that
need it: exec plugins and auth providers. No message here quotes the file, which holds secrets.
"""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._k8s.errors import BadInput, Unauthorized
from .endpoint import Connection, Login, basic_login, read_text

_SECRET_KEYS = frozenset(
    ("token", "password", "client-key-data", "client-secret", "id-token", "refresh-token", "access-token")
)
_HOW_TO_CONNECT = "Log in with oc or kubectl, or set kubeconfig, or set host and api_key."


class _Entry(NamedTuple):
    """A cluster, user or context, and the folder that its relative paths start from."""

    fields: Mapping[str, Any]
    folder: str

    def text(self, key: str) -> str:
        return str(self.fields.get(key) or "")

    def file(self, key: str) -> str:
        path = self.text(key)
        return read_text(os.path.join(self.folder, path), f"the kubeconfig's {key}") if path else ""

    def pem(self, key: str) -> str:
        try:
            return base64.b64decode(self.text(f"{key}-data")).decode() or self.file(key)
        except ValueError:
            raise BadInput(f"The kubeconfig's {key}-data is not base64-encoded PEM", _HOW_TO_CONNECT) from None


def default_kubeconfig(environ: Mapping[str, str]) -> str:
    return environ.get("KUBECONFIG") or os.path.join(environ.get("HOME", "~"), ".kube", "config")


def secrets_in(value: Any) -> frozenset[str]:
    found: set[str] = set()
    if isinstance(value, Mapping):
        for key, item in value.items():
            found |= {str(item)} if key in _SECRET_KEYS and item else secrets_in(item)
    elif isinstance(value, list):
        found.update(*map(secrets_in, value))
    return frozenset(found)


def from_kubeconfig(source: Any, context_name: str | None, login: Login | None, persist: bool) -> Connection:
    """`source` is a kubeconfig's content, or paths joined as in KUBECONFIG. A `login` replaces the context's user."""
    documents = _documents(source)
    context_name = context_name or next(filter(None, (doc.text("current-context") for doc in documents)), "")
    if not context_name:
        raise BadInput("The kubeconfig has no current context", "Name one with the option context.")
    context = _entry(documents, "context", context_name)
    cluster = _entry(documents, "cluster", context.text("cluster"))
    if not cluster.text("server"):
        raise BadInput(f"The kubeconfig's cluster {context.text('cluster')!r} has no server", _HOW_TO_CONNECT)
    user = _Entry({}, "") if login or not context.text("user") else _entry(documents, "user", context.text("user"))

    def log_in() -> Login:
        if user.fields.get("exec") or user.fields.get("auth-provider"):
            return _plugin_login(source, context_name, persist)
        return login or _static_login(user)

    return Connection(
        cluster.text("server"),
        log_in,
        ca=cluster.pem("certificate-authority"),
        verify=cluster.text("insecure-skip-tls-verify").lower() != "true",
        tls_server_name=cluster.text("tls-server-name"),
        proxy=cluster.text("proxy-url"),
        impersonate_user=user.text("as"),
        impersonate_groups=tuple(user.fields.get("as-groups") or ()),
        secrets=secrets_in(user.fields),
    )


def _documents(source: Any) -> list[_Entry]:
    if isinstance(source, Mapping):
        return [_Entry(source, "")]
    if not isinstance(source, str) or "\n" in source or source.lstrip().startswith("{") or len(source) > 1000:
        raise BadInput("kubeconfig must be a path or a dictionary", "Pass a kubeconfig's text through from_yaml.")
    paths = [path for path in map(os.path.expanduser, source.split(os.pathsep)) if os.path.exists(path)]
    if not paths:
        raise BadInput(f"There is no kubeconfig at {source}", _HOW_TO_CONNECT)
    return [_Entry(_parse(path), os.path.dirname(os.path.abspath(path))) for path in paths]


def _parse(path: str) -> Mapping[str, Any]:
    text = read_text(path, "the kubeconfig")
    if text.startswith("$ANSIBLE_VAULT"):
        raise BadInput(
            f"The kubeconfig {path} is encrypted", "Pass its content: lookup('ansible.builtin.file', path) | from_yaml."
        )
    try:
        document = json.loads(text)
    except ValueError:
        from .._k8s.yaml_documents import parse_yaml

        document = next(iter(parse_yaml(text, f"The kubeconfig {path}")), {})
    if not isinstance(document, dict):
        raise BadInput(f"{path} is not a kubeconfig", _HOW_TO_CONNECT)
    return document


def _entry(documents: list[_Entry], section: str, name: str) -> _Entry:
    """As in kubectl, the first file that has the name wins."""
    names = []
    for document in documents:
        items = document.fields.get(f"{section}s")
        for item in items if isinstance(items, list) else ():
            if isinstance(item, Mapping) and isinstance(fields := item.get(section) or {}, Mapping):
                if str(item.get("name")) == name:
                    return _Entry(fields, document.folder)
                names.append(str(item.get("name")))
    raise BadInput(f"The kubeconfig has no {section} {name!r}", f"It has: {', '.join(names[:20]) or 'none'}.")


def _static_login(user: _Entry) -> Login:
    login = Login()
    if token := (user.file("tokenFile") or user.text("token")).strip():
        login = Login(f"Bearer {token}")
    elif user.text("username"):
        login = basic_login(user.text("username"), user.text("password"))
    return login._replace(certificate=user.pem("client-certificate"), key=user.pem("client-key"))


def _plugin_login(source: Any, context: str, persist: bool) -> Login:
    import logging

    try:
        from kubernetes import client, config
    except ImportError:
        raise BadInput(
            "The kubeconfig's user logs in through a plugin, which needs the Python package kubernetes",
            "Install it on the host that runs the task.",
        ) from None
    load = config.load_kube_config_from_dict if isinstance(source, Mapping) else config.load_kube_config
    loaded = client.Configuration()
    # The package logs what a failed plugin printed, which may be a secret, and carries on without credentials.
    logging.disable(logging.CRITICAL)
    failure = Unauthorized(
        f"The login plugin of the kubeconfig's context {context!r} gave no credentials",
        "Run `kubectl auth whoami` with this kubeconfig to see why. The plugin cannot ask questions here.",
    )
    try:
        load(source, context=context, client_configuration=loaded, persist_config=persist)
    except Exception:  # each provider raises its own library's errors
        raise failure from None
    finally:
        logging.disable(logging.NOTSET)
    login = Login(
        next(iter(loaded.api_key.values()), ""),  # its key differs between versions of the package
        *(read_text(path, "the plugin's certificate") if path else "" for path in (loaded.cert_file, loaded.key_file)),
    )
    if not any(login):
        raise failure
    return login
