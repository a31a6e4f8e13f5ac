"""Objects from release manifests: files on the host that runs the task, or URLs."""

from __future__ import annotations

import time
from collections.abc import Iterable
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from .._api.kubeconfig import read_text
from .._k8s.errors import BadInput, Unavailable
from .._k8s.kinds import Obj, dig
from .._k8s.yaml_documents import items_of, parse_yaml

_LARGEST_DOWNLOAD = 64 << 20
_PAUSES = (0.5, 2, None)  # after each try


def load_manifests(sources: Iterable[str]) -> list[Obj]:
    objects: list[Obj] = []
    for source in sources:
        is_url = source.startswith(("https://", "http://"))
        text = _download(source) if is_url else read_text(source, "the manifest")
        name = _without_credentials(source) if is_url else source
        found = objects_in(parse_yaml(text, name), name)
        if not found:
            raise BadInput(f"{name} holds no objects", "Check that it is the release's manifest.")
        objects += found
    return objects


def objects_in(documents: Iterable[Any], where: str) -> list[Obj]:
    """The documents, with every `kind: List` opened."""
    objects: list[Obj] = []
    for number, document in enumerate(documents, 1):
        place = f"{where}, object {number}"
        if (items := items_of(document)) is not None:
            objects += objects_in(items, place)
            continue
        for path in (("apiVersion",), ("kind",), ("metadata", "name")):
            if not (isinstance(value := dig(document, *path), str) and value):
                raise BadInput(f"{place} has no {'.'.join(path)}", "Check that it is a Kubernetes manifest.")
        for field in ("labels", "annotations"):
            if not isinstance(document["metadata"].get(field) or {}, dict):
                raise BadInput(f"{place}: metadata.{field} is not a mapping", "Write it as `key: value` lines.")
        objects.append(document)
    return objects


def _download(url: str) -> str:
    # Imported here because it is slow to import, and most runs download nothing.
    from ansible.module_utils.urls import open_url

    name, why = _without_credentials(url), ""
    for pause in _PAUSES:
        try:
            with open_url(url, timeout=60, unredirected_headers=["authorization"]) as response:
                content: bytes = response.read(_LARGEST_DOWNLOAD + 1)
                expected = response.headers.get("Content-Length")
        except (OSError, HTTPException, ValueError) as error:
            status = getattr(error, "code", None)
            why = f"HTTP status {status}" if status else str(getattr(error, "reason", type(error).__name__))
            if isinstance(error, ValueError) or (status and status < 500 and status != 429):
                raise BadInput(f"Cannot download {name}: {why}", "Check the address and the version in it.") from None
        else:
            if len(content) > _LARGEST_DOWNLOAD:
                raise BadInput(f"{name} is larger than 64 MiB", "Check that it is the release's manifest.")
            # YAML that is cut short is often still valid.
            if expected in (None, str(len(content))):
                return content.decode("utf-8-sig", "replace")
            why = "the download was cut short"
        if pause:
            time.sleep(pause)
    raise Unavailable(f"Cannot download {name}: {why}", "Set https_proxy, or download it and give the file's path.")


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
