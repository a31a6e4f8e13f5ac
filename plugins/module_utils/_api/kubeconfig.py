"""Kubeconfig files and logins, by the kubernetes package. Its errors and its log quote secrets, so neither is shown."""

from __future__ import annotations

import binascii
import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .._k8s.errors import BadInput, Unauthorized
from .._k8s.kinds import Obj
from .._k8s.yaml_documents import parse_yaml

_SECRET_KEYS = frozenset(
    ("token", "password", "client-key-data", "client-secret", "id-token", "refresh-token", "access-token")
)
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_BASIC_KEYS = ("username", "password")
_HOW_TO_CONNECT = "Log in with oc or kubectl, or set kubeconfig, or set host and api_key."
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
    secrets: frozenset[str] = frozenset()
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


def secrets_in(value: Any) -> frozenset[str]:
    found: set[str] = set()
    if isinstance(value, Mapping):
        for key, item in value.items():
            found |= {str(item)} if key in _SECRET_KEYS and item else secrets_in(item)
    elif isinstance(value, list):
        found.update(*map(secrets_in, value))
    return frozenset(found)


def from_kubeconfig(source: Any, context_name: str | None, user: Obj, persist: bool) -> Connection:
    """`source` is a kubeconfig's content, or paths joined as in KUBECONFIG. A `user` replaces the context's own."""
    from kubernetes.config.kube_config import ConfigNode, KubeConfigMerger

    try:
        if isinstance(source, Mapping):
            config, documents, save = ConfigNode("kubeconfig", source, ""), [source], None
        else:
            merger = KubeConfigMerger(os.pathsep.join(_files_with_content(source)))
            config, documents, save = merger.config, merger.config_files.values(), merger.save_changes
        # As in kubectl, the first file that has one wins. The package takes the last file's, or the first file's.
        context_name = context_name or next(filter(None, (each.get("current-context") for each in documents)), "")
        if not context_name:
            raise BadInput("The kubeconfig has no current context", "Name one with the option context.")
        context = _entry(config, "context", context_name)[0]
        cluster, folder = _entry(config, "cluster", context.get("cluster", ""))
        if not user and "user" in context:
            user = _entry(config, "user", context["user"])[0]
    except BadInput:
        raise
    except Exception:  # the package checks little, and fails where it happens to
        raise BadInput(
            "The kubeconfig is malformed",
            "It must be one YAML document with no tabs, whose contexts, clusters and users each have a unique name.",
        ) from None
    if "server" not in cluster:
        raise BadInput(f"The kubeconfig's cluster {context['cluster']!r} has no server", _HOW_TO_CONNECT)
    if "tokenFile" in user:
        user.pop("token", None)  # kubectl prefers the file, which is the one that gets rotated
    return Connection(cluster, user, context_name, folder, save if persist else None)


def _files_with_content(source: Any) -> list[str]:
    """Like kubectl and unlike the package, this passes over an empty file."""
    if not isinstance(source, str) or "\n" in source or source.lstrip().startswith("{") or len(source) > 1000:
        raise BadInput("kubeconfig must be a path or a dictionary", "Pass a kubeconfig's text through from_yaml.")
    paths = [path for path in map(os.path.expanduser, source.split(os.pathsep)) if os.path.exists(path)]
    if not paths:
        raise BadInput(f"There is no kubeconfig at {source}", _HOW_TO_CONNECT)
    return [os.path.abspath(path) for path in paths if _has_content(path)]


def _has_content(path: str) -> bool:
    text = read_text(path, "the kubeconfig")
    if text.startswith("$ANSIBLE_VAULT"):
        raise BadInput(
            f"The kubeconfig {path} is encrypted", "Pass its content: lookup('ansible.builtin.file', path) | from_yaml."
        )
    documents = parse_yaml(text, f"The kubeconfig {path}")
    if documents and not isinstance(documents[0], dict):
        raise BadInput(f"{path} is not a kubeconfig", _HOW_TO_CONNECT)
    return bool(documents)


def _entry(config: Any, section: str, name: str) -> tuple[Obj, str]:
    """The fields that are set, and their file's folder. The package would look for a user's files by the cluster's."""
    names = {str(entry["name"]): entry["name"] for entry in config.safe_get(f"{section}s") or ()}
    if str(name) not in names:
        raise BadInput(f"The kubeconfig has no {section} {name!r}", f"It has: {', '.join([*names][:20]) or 'none'}.")
    entry = config[f"{section}s"].get_with_name(names[str(name)])
    folder = os.path.dirname(entry.path)
    fields = {key: value for key, value in (entry.safe_get(section) or {}).items() if value}
    paths = {key: os.path.expanduser(os.path.join(folder, fields[key])) for key in _FILE_KEYS if key in fields}
    return fields | paths, folder
