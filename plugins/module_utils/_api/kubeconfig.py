"""Kubeconfig files, and logins by the kubernetes package. Its errors and its log quote secrets, so neither is shown."""

from __future__ import annotations

import binascii
import json
import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .._k8s.errors import BadInput, Unauthorized
from .._k8s.kinds import Obj
from .._k8s.wording import option_text
from .._k8s.yaml_documents import parse_yaml

_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_BASIC_KEYS = ("username", "password")
_HOW_TO_CONNECT = (
    f"Log in with oc or kubectl, or set {option_text('kubeconfig')}, "
    f"or set {option_text('host')} and {option_text('api_key')}."
)
_ONE_LOGIN_AT_A_TIME = threading.Lock()  # the package has one list of temporary files


@dataclass(frozen=True, repr=False)
class Connection:
    """A cluster and a user in a kubeconfig's terms, wherever they came from."""

    cluster: Obj
    user: Obj
    context: str = ""
    folder: str = ""  # where an exec plugin runs
    save: Callable[[], None] | None = None  # writes a token that an auth provider refreshed back to its file
    verify: bool = True
    proxy: str = ""
    proxy_headers: Mapping[str, str] = field(default_factory=dict)
    secrets: set[str] = field(default_factory=set)  # each login adds its token
    warnings: tuple[str, ...] = ()

    @property
    def server(self) -> str:
        return str(self.cluster["server"])

    @contextmanager
    def logged_in(self) -> Iterator[Any]:
        """The package's Configuration, with fresh credentials. The files that it makes for keys are then deleted."""
        from kubernetes.config import kube_config

        for entry in (self.cluster, self.user):
            for key in _FILE_KEYS:
                if key in entry and f"{key}-data" not in entry:
                    read_text(entry[key], f"the kubeconfig's {key}")
        # The package would send these in Latin-1, where kubectl sends UTF-8.
        basic = {key: str(self.user[key]).encode().decode("latin-1") for key in _BASIC_KEYS if key in self.user}
        document = {
            "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
            "clusters": [{"name": "own", "cluster": self.cluster}],
            "users": [{"name": "own", "user": self.user | basic}],
        }
        loader = kube_config.KubeConfigLoader(document, "own", config_base_path=self.folder, config_persister=self.save)
        with _ONE_LOGIN_AT_A_TIME:
            try:
                yield self._load(loader, kube_config.Configuration())
            finally:
                kube_config._cleanup_temp_files()  # otherwise at exit, which a killed task never reaches

    def _load(self, loader: Any, configuration: Any) -> Any:
        has_plugin = "exec" in self.user or "auth-provider" in self.user
        # The package logs what a failed plugin printed, and carries on without credentials.
        logging.disable(logging.CRITICAL)
        try:
            loader.load_and_set(configuration)
            if configuration.api_key or configuration.cert_file or not has_plugin:
                return configuration
        except Exception as error:  # each provider raises its own library's errors
            if isinstance(error, binascii.Error) or not has_plugin:
                raise BadInput(
                    "A certificate or key in the kubeconfig is not base64-encoded PEM", _HOW_TO_CONNECT
                ) from None
        finally:
            logging.disable(logging.NOTSET)
        raise Unauthorized(
            f"The login plugin of the kubeconfig's context {self.context!r} gave no credentials",
            "Run `kubectl auth whoami` with this kubeconfig to see why. The plugin cannot ask questions here.",
        )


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


def from_kubeconfig(source: Any, context_name: str | None, user: Obj, persist: bool) -> Connection:
    """`source` is a kubeconfig's content, or paths joined as in KUBECONFIG. A `user` replaces the context's own.

    As in kubectl, the first file wins. The package's merger takes the last current context, looks for a user's files
    beside the cluster's file, and refuses an empty file, or JSON with tabs.
    """
    files = {"": source} if isinstance(source, Mapping) else _read_files(source)
    context_name = context_name or next(filter(None, (each.get("current-context") for each in files.values())), "")
    if not context_name:
        raise BadInput("The kubeconfig has no current context", "Name one with the option context.")
    context = _entry(files, "context", context_name)[0]
    cluster, cluster_path = _entry(files, "cluster", context.get("cluster", ""))
    if "server" not in cluster:
        raise BadInput(f"The kubeconfig's cluster {context['cluster']!r} has no server", _HOW_TO_CONNECT)
    user, user_path = (user, "") if user or "user" not in context else _entry(files, "user", context["user"])
    if "tokenFile" in user:
        user.pop("token", None)  # kubectl prefers the file, which is the one that gets rotated
    save = partial(_save, user_path, files[user_path]) if persist and user_path else None
    return Connection(cluster, user, context_name, os.path.dirname(cluster_path), save)


def _read_files(source: Any) -> dict[str, Obj]:
    if not isinstance(source, str) or "\n" in source or source.lstrip().startswith("{") or len(source) > 1000:
        raise BadInput("kubeconfig must be a path or a dictionary", "Pass a kubeconfig's text through from_yaml.")
    paths = [path for path in map(os.path.expanduser, source.split(os.pathsep)) if os.path.exists(path)]
    if not paths:
        raise BadInput(f"There is no kubeconfig at {source}", _HOW_TO_CONNECT)
    return {os.path.abspath(path): _read_file(path) for path in paths}


def _read_file(path: str) -> Obj:
    text = read_text(path, "the kubeconfig")
    if text.startswith("$ANSIBLE_VAULT"):
        raise BadInput(
            f"The kubeconfig {path} is encrypted", "Pass its content: lookup('ansible.builtin.file', path) | from_yaml."
        )
    try:
        document = json.loads(text)  # not every YAML parser takes tabs
    except ValueError:
        document = next(iter(parse_yaml(text, f"The kubeconfig {path}")), {})
    if not isinstance(document, dict):
        raise BadInput(f"{path} is not a kubeconfig", _HOW_TO_CONNECT)
    return document


def _entry(files: Mapping[str, Any], section: str, name: str) -> tuple[Obj, str]:
    """The fields that are set in a context, cluster or user, and the path of its file."""
    try:
        entries = [(str(each["name"]), each, path) for path in files for each in files[path].get(f"{section}s") or ()]
        for own_name, entry, path in entries:
            if own_name == str(name):
                fields = {key: value for key, value in (entry.get(section) or {}).items() if value}
                for key in fields.keys() & _FILE_KEYS:
                    fields[key] = os.path.expanduser(os.path.join(os.path.dirname(path), fields[key]))
                return fields, path
    except (AttributeError, KeyError, TypeError):
        raise BadInput("The kubeconfig is malformed", f"Each of its {section}s needs `name` and `{section}`.") from None
    names = ", ".join(each[0] for each in entries[:20])
    raise BadInput(f"The kubeconfig has no {section} {name!r}", f"It has: {names or 'none'}.")


def _save(path: str, document: Any) -> None:
    import yaml

    with open(path, "w", encoding="utf-8") as file:
        yaml.safe_dump(document, file)
