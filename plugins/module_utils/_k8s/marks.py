"""The labels and annotations that a layout states. Unlike any other, they leave an object whose input lacks them."""

from __future__ import annotations

from .kinds import Obj, annotations_of
from .team_metadata import TEAM_METADATA, Key, given_up, marks_of

AUTOSCALED = "gpuops.kueue/autoscaled"
BEFORE_MAINTENANCE = "gpuops.kueue/before-maintenance"
GRADUAL_MOVE = "gpuops.kueue/gradual-move"
STATED = (AUTOSCALED, BEFORE_MAINTENANCE, GRADUAL_MOVE)


def annotated(obj: Obj, key: str, value: str | None) -> Obj:
    """A copy with the annotation, or without it for None."""
    annotations = {name: text for name, text in {**annotations_of(obj), key: value}.items() if text is not None}
    metadata = {name: item for name, item in obj["metadata"].items() if name != "annotations"}
    return {**obj, "metadata": metadata | ({"annotations": annotations} if annotations else {})}


def withdrawn(live: Obj | None, wanted: Obj) -> list[Key]:
    present = annotations_of(live) if live else {}
    stated = [("annotations", key) for key in (*STATED, TEAM_METADATA) if key in present]
    kept = marks_of(wanted) if stated else {}
    return [key for key in (*sorted(given_up(live, wanted)), *stated) if key not in kept]


def marks_once_written(live: Obj | None, wanted: Obj) -> dict[Key, str]:
    gone = withdrawn(live, wanted)
    return {key: value for key, value in marks_of(live).items() if key not in gone} | marks_of(wanted)


def is_autoscaled(flavor: Obj) -> bool:
    return annotations_of(flavor).get(AUTOSCALED) == "true"
