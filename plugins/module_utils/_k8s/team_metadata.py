"""The labels and annotations that a layout's teams have set on an object, and the record of them on that object.

Others label these objects too, so only what is in the record is ever taken off. Teams may share a namespace, even
across owners, so the record has an entry for each, under the name of its ClusterQueue.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Mapping

from .kinds import Obj, annotations_of

TEAM_METADATA = "gpuops.kueue/team-metadata"
SECTIONS = ("labels", "annotations")
_LONGEST_KEPT = 63

Key = tuple[str, str]  # the section, and the key in it
Record = Mapping[str, Mapping[Key, str]]  # by ClusterQueue: the fingerprint of each value that was set


def marks_of(obj: Obj | None) -> dict[Key, str]:
    metadata = obj["metadata"] if obj else {}
    return {(section, key): value for section in SECTIONS for key, value in (metadata.get(section) or {}).items()}


def with_marks(obj: Obj, marks: Mapping[Key, str]) -> Obj:
    """A copy that has these labels and annotations, and no others."""
    metadata = {name: item for name, item in obj["metadata"].items() if name not in SECTIONS}
    for (section, key), value in marks.items():
        metadata.setdefault(section, {})[key] = value
    return {**obj, "metadata": metadata}


def record_of(obj: Obj | None) -> Record:
    """Anybody can edit an annotation. One that makes no sense says that nothing was set, so nothing is taken off."""
    if not (text := annotations_of(obj or {}).get(TEAM_METADATA)):
        return {}
    try:
        return {
            queue: {(section, key): str(value) for section in SECTIONS for key, value in entry.get(section, {}).items()}
            for queue, entry in json.loads(text).items()
        }
    except (ValueError, AttributeError, RecursionError):
        return {}


def with_record(obj: Obj, record: Record) -> Obj:
    entries = {queue: with_marks({"metadata": {}}, entry)["metadata"] for queue, entry in record.items() if entry}
    marks = {key: value for key, value in marks_of(obj).items() if key != ("annotations", TEAM_METADATA)}
    if entries:
        marks["annotations", TEAM_METADATA] = json.dumps(entries, sort_keys=True, separators=(",", ":"))
    return with_marks(obj, marks)


def set_by(queue: str, marks: Mapping[Key, str], obj: Obj) -> Obj:
    """The object with the labels and annotations of the team that has this ClusterQueue."""
    if not marks:
        return obj
    entry = {key: _fingerprint(value) for key, value in marks.items()}
    return with_record(with_marks(obj, {**marks_of(obj), **marks}), {**record_of(obj), queue: entry})


def set_by_teams(obj: Obj | None) -> dict[Key, str]:
    """Those of its labels and annotations that are still as a team has set them."""
    recorded = _recorded(obj)
    marks = marks_of(obj) if recorded else {}
    return {key: value for key, value in marks.items() if (key, _fingerprint(value)) in recorded}


def given_up(live: Obj | None, wanted: Obj) -> dict[Key, str]:
    """What teams have set on the live object, and no team wants with that value any more."""
    ours = set_by_teams(live)
    recorded = _recorded(wanted) if ours else set()
    return {key: value for key, value in ours.items() if (key, _fingerprint(value)) not in recorded}


def recorded_over(live: Obj, wanted: Obj, queues: Collection[str]) -> Obj:
    """`wanted` with the record that the write is to leave. `queues` are those for which the input speaks.

    What somebody else had set already, to the same value, stays theirs.
    """
    was, record = record_of(live), record_of(wanted)
    if not (was or record):
        return wanted
    theirs = {(key, _fingerprint(value)) for key, value in marks_of(live).items()} - _recorded(live)
    own = {queue: dict(entry.items() - theirs) for queue, entry in record.items()}
    is_shared = live["kind"] == "Namespace"
    return with_record(wanted, {queue: was[queue] for queue in was if is_shared and queue not in queues} | own)


def _recorded(obj: Obj | None) -> set[tuple[Key, str]]:
    return {item for entry in record_of(obj).values() for item in entry.items()}


def _fingerprint(value: str) -> str:
    """An annotation may be long, and all of an object's together have a limit."""
    return value if len(value) <= _LONGEST_KEPT else hashlib.sha256(value.encode()).hexdigest()
