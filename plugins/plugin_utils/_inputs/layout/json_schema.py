"""The layout's shapes as a JSON Schema, for editors."""

from __future__ import annotations

from ....module_utils._k8s.kinds import Obj
from .shapes import ANCHOR_PREFIX, DEFAULTS, LAYOUT, TAKEN_WHOLE


def _or_null(schema: Obj, merges: bool) -> Obj:
    """Of a field of a team that may have a default, and of the keys in it that merge."""
    schema = schema | (
        {"enum": [*schema["enum"], None]}
        if "enum" in schema
        else {"type": [*([schema["type"]] if isinstance(schema["type"], str) else schema["type"]), "null"]}
    )
    if merges and "properties" in schema:
        schema["properties"] = {word: _or_null(one, True) for word, one in schema["properties"].items()}
    if merges and schema.get("additionalProperties"):
        schema["additionalProperties"] = _or_null(schema["additionalProperties"], True)
    return schema


def json_schema() -> Obj:
    schema = LAYOUT.schema()
    of_team = schema["properties"]["teams"]["items"]["properties"]
    of_team |= {word: _or_null(of_team[word], word not in TAKEN_WHOLE) for word in DEFAULTS.spelled(layout=True)}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "gpuops.kueue layout",
        "description": "Flavors, priority classes, cohorts and teams with their quotas.",
        **schema,
        "patternProperties": {f"^{ANCHOR_PREFIX}": {"description": "Ignored: a place for YAML anchors."}},
    }
