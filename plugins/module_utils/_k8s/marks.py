"""The annotations that a layout states. Unlike any other, they are taken off an object whose input lacks them."""

from __future__ import annotations

from .kinds import Obj, annotations_of

AUTOSCALED = "gpuops.kueue/autoscaled"
BEFORE_MAINTENANCE = "gpuops.kueue/before-maintenance"
GRADUAL_MOVE = "gpuops.kueue/gradual-move"
STATED = (AUTOSCALED, BEFORE_MAINTENANCE, GRADUAL_MOVE)


def annotated(obj: Obj, key: str, value: str | None) -> Obj:
    """A copy with the annotation, or without it for None."""
    annotations = {name: text for name, text in {**annotations_of(obj), key: value}.items() if text is not None}
    metadata = {name: item for name, item in obj["metadata"].items() if name != "annotations"}
    return {**obj, "metadata": metadata | ({"annotations": annotations} if annotations else {})}


def withdrawn(live: Obj | None, wanted: Obj) -> list[str]:
    present = annotations_of(live) if live else {}
    return [key for key in STATED if key in present and key not in annotations_of(wanted)]


def is_autoscaled(flavor: Obj) -> bool:
    return annotations_of(flavor).get(AUTOSCALED) == "true"
