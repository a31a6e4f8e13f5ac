"""A cluster's state: from the cluster_info module, from a file that it saved, or from plain objects."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...module_utils._jobs.status import has_ended
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import FOR_SOME_PLANS, WORK_GROUPS, Obj, Ref, dig, group_of, ref_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.api_versions import to_internal
from ...module_utils._kueue.releases import NEWEST_KUEUE
from ...module_utils._kueue.validation.problems import DUPLICATE, UNREADABLE, shortened
from ...module_utils._kueue.validation.scalars import COUNT, IGNORED, INT64, TEXT, TEXTS, Integer, open_record
from ...module_utils._kueue.validation.shapes import Field, MapOf, Reading, Record
from .files.documents import Document, Reader
from .files.locating import MIB, Files
from .files.sharing import sharing_hook
from .manifests import ManifestReader
from .moments import MOMENT
from .schema.cluster_objects import JOB_STATE, SAVED_JOB, SAVED_POD

FORMAT = 2
_MOST_BYTES = 1024 * MIB
_FORMAT = Field(Integer(1), required=True)
_HEADER = Record(
    {
        "format": _FORMAT,
        "cluster": Field(open_record(id=TEXT, server=TEXT)),
        "served": Field(TEXTS),
        "unreadable": Field(TEXTS),
        "unseen": Field(TEXTS),
        "counts": Field(MapOf(TEXT, COUNT)),
        "deadlines": Field(MapOf(TEXT, open_record("seconds", seconds=INT64, started=TEXT))),
    },
    others=IGNORED,
    keep_empty=True,
)


def parse_snapshot(text: str) -> Snapshot:
    """The module's own output, which needs no checking."""
    saved = json.loads(text, object_hook=sharing_hook())
    objects: dict[str, dict[Ref, Obj]] = defaultdict(dict)
    for item in saved["items"]:
        kind, metadata = item["kind"], item["metadata"]
        if kind == "Workload":
            objects[kind][Ref(kind, metadata["namespace"], metadata["name"])] = item
        else:
            objects[kind][ref_of(item)] = to_internal(item)
    return replace(_from_header(saved), objects=dict(objects))


def load_snapshot(entries: Any, files: Files, now: int | None = None) -> tuple[Snapshot, list[Finding]]:
    """`now`, in seconds since the epoch, gives a saved snapshot its age."""
    reader = Reader(files, _MOST_BYTES)
    loader = _Loader(reader.findings)
    for document in reader.objects(Document.inline(entries, "snapshot")):
        if _is_saved(document.value):
            for item in loader.open(document):
                loader.add(item, from_server=True)
        else:
            loader.add(document)
    snapshot = replace(loader.header, objects=dict(loader.objects), had_ended_pods=loader.had_ended_pods)
    snapshot = replace(snapshot, is_from_files=bool(entries))
    if now is not None and snapshot.taken_at is not None:
        snapshot = replace(snapshot, age=now - snapshot.taken_at)
    return _noting_what_was_cut(snapshot, loader.counts), reader.findings


def _noting_what_was_cut(snapshot: Snapshot, counts: Mapping[str, int]) -> Snapshot:
    """Single objects may be taken out of a file to try something. A whole kind that is gone is as good as unread."""
    unreadable, unseen = dict(snapshot.unreadable), dict(snapshot.unseen)
    for kind, count in counts.items():
        if count and not snapshot.of(kind):
            why = f"The snapshot was saved with {count:,}, and now has none. Use the file as it was saved."
            (unseen if kind in FOR_SOME_PLANS else unreadable)[kind] = why
    return replace(snapshot, unreadable=unreadable, unseen=unseen)


def _is_saved(value: Any) -> bool:
    return dig(value, "kind") == "Snapshot" and str(value.get("apiVersion")).startswith("gpuops.kueue/")


def _is_work(value: Any) -> bool:
    """A Deployment may be Kueue's controller, and is checked as that."""
    kind = str(dig(value, "kind"))
    return kind != "Deployment" and kind in WORK_GROUPS and WORK_GROUPS[kind] == group_of(value)


def _from_header(saved: Obj) -> Snapshot:
    cluster = saved.get("cluster") or {}
    return Snapshot(
        cluster_id=cluster.get("id") or "",
        server=cluster.get("server") or "",
        served=saved.get("served"),
        unreadable=saved.get("unreadable") or {},
        unseen=saved.get("unseen") or {},
        deadlines=saved.get("deadlines") or {},
    )


class _Loader:
    def __init__(self, findings: list[Finding]) -> None:
        self.header = Snapshot()
        self.counts: dict[str, int] = {}
        self.had_ended_pods = False
        self.objects: dict[str, dict[Ref, Obj]] = defaultdict(dict)
        self._findings = findings
        self._manifests = ManifestReader(NEWEST_KUEUE, findings)
        self._documents: dict[Ref, Document] = {}
        self._saved: Document | None = None
        self._memo: dict[object, Any] = {}

    def open(self, document: Document) -> Iterator[Document]:
        """The items of a saved snapshot."""
        value, reading = document.value, Reading()
        found = _FORMAT.shape.read(value.get("format"), ("format",), reading)
        if found is not None and found > FORMAT:
            cause = f"is {found}, and this version of the collection reads up to format {FORMAT}"
            reading.fault(("format",), cause, "Upgrade gpuops.kueue, or save the snapshot again.", UNREADABLE)
        elif self._saved is not None:
            cause = f"is a second saved snapshot, after the one at {self._saved.place()}"
            reading.fault((), cause, "Give one: a plan is for one cluster at one time.", DUPLICATE)
        elif found is not None:
            header = _HEADER.read(value, (), reading)
            if not isinstance(value.get("items"), list):
                reading.wrong_type(("items",), value.get("items"), "a list")
            if not reading.problems:
                # No verdict depends on the time, so one that cannot be read is only unknown.
                taken_at = MOMENT.read(value.get("taken_at"), (), Reading())
                self.header = replace(_from_header(header), taken_at=taken_at)
                self.counts, self._saved = header.get("counts", {}), document
                return document.part("items").parts()
        self._findings += document.findings(reading.problems, "snapshot")
        return iter(())

    def add(self, document: Document, from_server: bool = False) -> None:
        is_work = from_server and _is_work(document.value)
        obj = self._work(document) if is_work else self._manifests.observed(document, from_server)
        if obj is None:
            return
        if obj["kind"] == "Pod" and has_ended(obj):  # as when a cluster is read
            self.had_ended_pods = True
            return
        ref = ref_of(obj)
        known = self.objects[ref.kind].setdefault(ref, obj)
        first = self._documents.setdefault(ref, document)
        if known is not obj and known != obj:
            subject = shortened(str(ref))
            message = f"{subject} is in the snapshot twice, and differently: here and at {first.place()}."
            self._findings.append(Finding(DUPLICATE, "error", subject, message, "Keep one.", document.place()))

    def _work(self, document: Document) -> Obj | None:
        reading, kind = Reading(observed=True, memo=self._memo), document.value["kind"]
        obj: Obj = (SAVED_POD if kind == "Pod" else SAVED_JOB).read(document.value, (), reading)
        if not reading.problems:
            JOB_STATE.read(obj, (), reading)
        self._findings += document.findings(reading.problems, kind)
        return None if reading.problems else obj
