"""YAML that may hold secrets: an error gives the line and never quotes it."""

from __future__ import annotations

from typing import Any

from .errors import BadInput


def parse_yaml(text: str, what: str) -> list[Any]:
    """The documents that are not empty. As in Kubernetes, dates and a lone `=` are text."""
    try:
        import yaml
    except ImportError:
        raise BadInput(
            f"{what} needs the Python package PyYAML", "Install it on the host that runs the task."
        ) from None
    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    for tag in ("timestamp", "value"):
        loader.add_constructor(f"tag:yaml.org,2002:{tag}", yaml.SafeLoader.construct_yaml_str)
    try:
        return [document for document in yaml.load_all(text, loader) if document is not None]
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise BadInput(f"{what} is not valid YAML{place}", "Correct the file.") from None
