"""The one YAML loader, and the objects in what it loads."""

from __future__ import annotations

from functools import cache
from typing import Any

from .errors import BadInput
from .kinds import dig


@cache
def loader_class() -> Any:
    """As in Kubernetes, dates and a lone `=` are text. Raises ImportError without PyYAML."""
    import yaml

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    for tag in ("timestamp", "value"):
        loader.add_constructor(f"tag:yaml.org,2002:{tag}", yaml.SafeLoader.construct_yaml_str)
    return loader


def parse_yaml(text: str, what: str) -> list[Any]:
    """The documents that are not empty. They may hold secrets, so an error gives the line and never quotes it."""
    try:
        import yaml
    except ImportError:
        raise BadInput(
            f"{what} needs the Python package PyYAML", "Install it on the host that runs the task."
        ) from None
    try:
        return [document for document in yaml.load_all(text, loader_class()) if document is not None]
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise BadInput(f"{what} is not valid YAML{place}", "Correct the file.") from None


def items_of(document: Any) -> list[Any] | None:
    """The items of a `kind: List`, or None for any other document."""
    kind = str(dig(document, "kind"))
    if not kind.endswith("List") or not isinstance(document.get("items", False), (list, type(None))):
        return None
    # The API server leaves kind and apiVersion out of the items of, say, a NodeList.
    head = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
    return [
        head | item if head["kind"] and isinstance(item, dict) and "kind" not in item else item
        for item in document["items"] or ()
    ]
