"""Writes of namespaces and queues that follow those of the input, as OpenShift AI's do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.kinds import WRITTEN_KINDS
from ...module_utils._k8s.merge_patch import patched
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.api_versions import to_internal


def on_top(installation_changes: Iterable[Change], snapshot: Snapshot) -> Iterator[Change]:
    """Those that the model can play, as changes of the objects in this snapshot."""
    for change in installation_changes:
        if change.ref.kind not in WRITTEN_KINDS or not change.obj:
            continue
        live = snapshot.get(change.ref)
        if change.action == "create":
            yield replace(change, after=to_internal(change.obj))
        elif live:
            yield replace(change, before=live, after=change.after and patched(live, change.patch))
