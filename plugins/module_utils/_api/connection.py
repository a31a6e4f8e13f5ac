"""Which cluster to talk to, and as whom: kubernetes.core's options and K8S_AUTH_* variables."""

from __future__ import annotations

import importlib
import ipaddress
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj
from .kubeconfig import Connection, from_kubeconfig, read_text

# No defaults and no fallbacks: an action passes on only what was given, and the variables are read by the
# module, which alone sees the task's `environment`.
CONNECTION_SPEC: dict[str, dict[str, Any]] = {
    # Not no_log, with which Ansible would blank its every word, such as "default", in all output. See module.py.
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"], "no_log": False},
    "proxy": {"type": "str", "no_log": True},
    "no_proxy": {"type": "str"},
    "proxy_headers": {
        "type": "dict",
        "options": {
            "proxy_basic_auth": {"type": "str", "no_log": True},
            "basic_auth": {"type": "str", "no_log": True},
            "user_agent": {"type": "str"},
        },
    },
    "persist_config": {"type": "bool"},
    "impersonate_user": {"type": "str"},
    "impersonate_groups": {"type": "list", "elements": "str"},
}

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_SECRET_KEYS = {
    *("api_key", "password", "proxy_basic_auth", "basic_auth"),  # among the options
    *("token", "client-key-data", "client-secret", "id-token", "refresh-token", "access-token"),  # in a kubeconfig
}
_SKIP_VERIFY = "insecure-skip-tls-verify"
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def connection_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The connection options among a task's arguments, without aliases, for an action to pass to a module."""
    given = {}
    for name, spec in CONNECTION_SPEC.items():
        for key in (*spec.get("aliases", ()), name):
            if arguments.get(key) is not None:
                given[name] = arguments[key]
    return given


def secrets_of(options: Mapping[str, Any]) -> set[str]:
    """The values among the options that no output may show. The rest of a kubeconfig is ordinary words."""
    proxy_password = str(options.get("proxy") or "").rpartition("@")[0].rpartition(":")[2]
    return _secrets_in([connection_options(options), {"password": proxy_password}])


def without_secrets(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "********")
    return text


def _secrets_in(value: Any) -> set[str]:
    found: set[str] = set()
    if isinstance(value, Mapping):
        for key, item in value.items():
            found |= {str(item)} if key in _SECRET_KEYS and item else _secrets_in(item)
    elif isinstance(value, list):
        found.update(*map(_secrets_in, value))
    return found


def resolve(arguments: Mapping[str, Any], environ: Mapping[str, str] | None = None) -> Connection:
    """An option beats its variable even when it is empty, and then counts as not set."""
    try:
        # Only here, as it is slow: an action imports this file also when it plans from a snapshot.
        importlib.import_module("kubernetes")
    except ImportError as error:
        raise BadInput(
            f"The Python package kubernetes cannot be imported: {error}",
            "Install the collection's requirements.txt on the host that runs the task.",
        ) from None
    environ = os.environ if environ is None else environ
    given = connection_options(arguments)
    options = _from_variables(environ, skip=given) | given
    options = {name: value for name, value in options.items() if value not in ("", [])}
    base = _base_connection(options, _given_user(options), environ)
    server = _server_url(options.get("host", base.server))
    cluster, user = base.cluster | {"server": server}, base.user
    if "ca_cert" in options:
        cluster = {key: cluster[key] for key in cluster.keys() - {"certificate-authority-data", _SKIP_VERIFY}}
        cluster["certificate-authority"] = _readable(options, "ca_cert")
    if "impersonate_user" in options:
        user = user | {"as": options["impersonate_user"], "as-groups": options.get("impersonate_groups", [])}
    elif "impersonate_groups" in options:
        raise BadInput("impersonate_groups is set without impersonate_user", "Name the user to act as.")
    return replace(
        base,
        cluster=cluster,
        user=user,
        verify=options.get("validate_certs", str(cluster.get(_SKIP_VERIFY)).lower() != "true"),
        proxy=_proxy_for(server, options.get("proxy", cluster.get("proxy-url")), options.get("no_proxy"), environ),
        proxy_headers={name: value for name, value in options.get("proxy_headers", {}).items() if value},
        secrets=_secrets_in(user) | secrets_of(options),
    )


def _from_variables(environ: Mapping[str, str], skip: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, spec in CONNECTION_SPEC.items():
        if name in skip:
            continue
        if "options" in spec:
            found[name] = {key: environ.get(f"K8S_AUTH_{name}_{key}".upper()) for key in spec["options"]}
            continue
        for variable in (f"K8S_AUTH_{key.upper()}" for key in (*spec.get("aliases", ()), name)):
            if text := environ.get(variable):
                found[name] = _typed(variable, text, spec["type"])
    return found


def _typed(variable: str, text: str, option_type: str) -> Any:
    if option_type == "list":
        return [part.strip() for part in text.split(",") if part.strip()]
    if option_type != "bool":
        return text
    if text.lower() not in _BOOLEANS:
        raise BadInput(f"{variable} is {text!r}", "Set it to true or false.")
    return _BOOLEANS[text.lower()]


def _readable(options: Mapping[str, Any], name: str) -> str:
    path: str = options[name]
    read_text(path, name)
    return os.path.abspath(os.path.expanduser(path))


def _given_user(options: Mapping[str, Any]) -> Obj:
    """The credentials among the options, as a kubeconfig would hold them."""
    for one, other in (("username", "password"), ("client_cert", "client_key")):
        if (one in options) != (other in options):
            raise BadInput(f"Only one of {one} and {other} is set", "Set both, or neither.")
    user = {name: options[name] for name in ("username", "password") if name in options}
    if "api_key" in options:
        user["token"] = options["api_key"].strip()
    if "client_cert" in options:
        user["client-certificate"] = _readable(options, "client_cert")
        user["client-key"] = _readable(options, "client_key")
    return user


def _base_connection(options: Mapping[str, Any], user: Obj, environ: Mapping[str, str]) -> Connection:
    """Credentials that were given replace those of a kubeconfig or service account whole."""
    if "host" in options and user:
        return Connection({"server": options["host"]}, user)
    source = options.get("kubeconfig", environ.get("KUBECONFIG") or f"{environ.get('HOME', '~')}/.kube/config")
    load = partial(from_kubeconfig, source, options.get("context"), user, options.get("persist_config", False))
    if "kubeconfig" in options or "context" in options:
        return load()
    if "host" not in options:
        return _service_account(user, environ) or load()
    # Credentials that nobody named go only to the server that they were made for.
    with suppress(BadInput):
        default = _service_account(user, environ) or load()
        if _server_url(default.server) == _server_url(options["host"]):
            return default
    return Connection({"server": options["host"]}, {})


def _service_account(user: Obj, environ: Mapping[str, str]) -> Connection | None:
    host, port = environ.get("KUBERNETES_SERVICE_HOST"), environ.get("KUBERNETES_SERVICE_PORT")
    token, authority = f"{SERVICE_ACCOUNT}/token", f"{SERVICE_ACCOUNT}/ca.crt"
    if not (host and port and os.path.isfile(token)):
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    ignored = (
        f"KUBECONFIG is ignored: this task runs in a pod, so it uses the pod's own cluster, {server}. "
        "To use the kubeconfig, name it in the option kubeconfig or in K8S_AUTH_KUBECONFIG."
    )
    return Connection(
        {"server": server, "certificate-authority": authority},
        user or {"tokenFile": token},
        warnings=(ignored,) if environ.get("KUBECONFIG") else (),
    )


def _server_url(host: str) -> str:
    url = (host if "://" in host else f"https://{host}").strip().rstrip("/")
    if "@" in url:
        raise BadInput("The cluster's address holds a user name", "Give credentials as api_key instead.")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query:
            return url
    raise BadInput(f"{host!r} is not the address of an API server", "Write it like https://api.example.com:6443.")


def _proxy_for(server: str, proxy: str | None, no_proxy: str | None, environ: Mapping[str, str]) -> str:
    """Each version of the kubernetes package reads these variables in its own way, or not at all."""
    parts = urlsplit(server)
    host = parts.hostname or ""
    if not proxy:
        # As in kubectl, the general variables never apply to this machine.
        proxy = environ.get(f"{parts.scheme.upper()}_PROXY") or environ.get(f"{parts.scheme}_proxy", "")
        no_proxy = f"{no_proxy or environ.get('NO_PROXY') or environ.get('no_proxy', '')},localhost,127.0.0.0/8,::1"
    if not proxy or any(_covers(entry.strip().lower(), host, parts.port) for entry in (no_proxy or "").split(",")):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str, port: int | None) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    domain = entry.removesuffix(f":{port or 443}").lstrip("*.")
    return entry == "*" or (bool(domain) and f".{host}".endswith(f".{domain}"))
