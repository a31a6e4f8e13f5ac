"""What job_info reads beyond a snapshot: one namespace, as far as the account may. No right is required."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

from .._api.client import Client
from .._api.parallel import in_parallel
from .._jobs.status import deadline_of, end_of
from .._jobs.trimming import SPEC_FIELDS, trim_job
from .._k8s.errors import Forbidden, NotFound, Rejected, Unavailable
from .._k8s.kinds import KUEUE_GROUP, Obj, annotations_of, dig, group_and_kind, pick
from .._kueue.workload_objects import is_finished, trim_workload
from .._snapshot.reading import TRIMS
from .._snapshot.work import trim_pod
from .symptoms import trim_pending_pod

NOTEBOOK_STOPPED = "kubeflow-resource-stopped"
# A snapshot sees these only by the jobs that they make.
_PARENT_GROUPS = {"Notebook": "kubeflow.org", "InferenceService": "serving.kserve.io"}
_UNREADABLE = (Forbidden, NotFound, Rejected, Unavailable)
_MOST_PLACES = 100_000  # all that the visibility API gives at once
_LONGEST_MESSAGE = 2000


def read_namespace(client: Client, namespace: str) -> Obj:
    reader = _Reader(client, namespace)
    steps: list[Callable[[], None]] = [reader.read_namespace, reader.read_events]
    steps += [partial(reader.read_kind, kind) for kind in _TRIMS]
    in_parallel(lambda step: step(), steps)
    in_parallel(reader.read_places, reader.queues_with_pending_work())
    return reader.evidence


def _trim_job(job: Obj) -> Obj:
    trimmed = trim_job(job)
    if deadline := deadline_of(job):
        trimmed.setdefault("spec", {})["activeDeadlineSeconds"] = deadline["seconds"]
    status = trimmed.get("status", {}) | pick(job.get("status"), "startTime")
    if job["kind"] == "Job":
        status |= pick(job.get("status"), "active", "ready")
    if ended := end_of(job):
        status["conditions"] = [pick(ended, "type", "status", "reason", "lastTransitionTime")]
    return trimmed | {"status": status}


def _trim_parent(parent: Obj) -> Obj:
    metadata = pick(parent["metadata"], "name", "namespace", "creationTimestamp", "deletionTimestamp")
    annotations = pick(annotations_of(parent), NOTEBOOK_STOPPED)
    return pick(parent, "apiVersion", "kind") | {"metadata": metadata | {"annotations": annotations}}


def _trim_workload(workload: Obj) -> Obj:
    """With the messages that a snapshot leaves out, but not that of its end, which quotes the job's own failure."""
    trimmed = trim_workload(workload)
    for part in ("conditions", "admissionChecks"):
        for kept, whole in zip(trimmed["status"].get(part, ()), dig(workload, "status", part) or (), strict=True):
            if whole.get("message") and whole.get("type") != "Finished":
                kept["message"] = whole["message"][:_LONGEST_MESSAGE]
    return trimmed


def _trim_local_queue(queue: Obj) -> Obj:
    trimmed = TRIMS["LocalQueue"](queue) or {}
    return trimmed | {"status": trimmed.get("status", {}) | pick(queue.get("status"), "flavorsReservation")}


def _trim_event(event: Obj) -> Obj:
    at = dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime")
    about = pick(event.get("involvedObject"), "kind", "name")
    message = str(event.get("message") or "")[:_LONGEST_MESSAGE]
    return {**about, "reason": event.get("reason") or "", "at": f"{at[:19]}Z" if at else "", "message": message}


_TRIMS: dict[str, Callable[[Obj], Obj | None]] = {
    "Workload": _trim_workload,
    "LocalQueue": _trim_local_queue,
    **dict.fromkeys(SPEC_FIELDS, _trim_job),
    **dict.fromkeys(_PARENT_GROUPS, _trim_parent),
    "Pod": trim_pod,
    **{kind: TRIMS[kind] for kind in ("LimitRange", "ResourceQuota")},
}


class _Reader:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace = client, namespace
        self.evidence: Obj = {
            "now": int(time.time()),
            "objects": {},  # by kind, for those that were listed
            "unreadable": {},  # why, by kind
            "pods": [],
            "events": [],
            "places": {},  # how many are ahead in the ClusterQueue, by the Workload's name
        }

    def read_kind(self, kind: str) -> None:
        def trim(obj: Obj) -> Obj | None:
            if kind == "Pod" and dig(obj, "status", "phase") == "Pending" and (symptom := trim_pending_pod(obj)):
                self.evidence["pods"].append(symptom)
            return _TRIMS[kind](obj)

        with self._noting(kind):
            group = _PARENT_GROUPS.get(kind) or group_and_kind(kind)[0]
            self.evidence["objects"][kind] = self._client.list_if_served(
                group, kind, namespace=self._namespace, trim=trim
            )

    def read_namespace(self) -> None:
        with self._noting("Namespace"):
            found = self._client.get_if_served("", "Namespace", self._namespace)
            self.evidence["objects"]["Namespace"] = [TRIMS["Namespace"](found)] if found else []

    def read_events(self) -> None:
        with self._noting("Event"):
            for fields in ("type=Warning", "reason=Preempted"):
                self.evidence["events"] += self._client.list_if_served(
                    "", "Event", namespace=self._namespace, fields=fields, trim=_trim_event
                )

    def queues_with_pending_work(self) -> list[str]:
        workloads = self.evidence["objects"].get("Workload", ())
        pending = (one for one in workloads if not (is_finished(one) or dig(one, "status", "admission")))
        return sorted({name for one in pending if (name := dig(one, "spec", "queueName"))})

    def read_places(self, queue: str) -> None:
        """Kueue serves this API itself, and only on request. It is asked once, as the answer can do without it."""
        path = f"namespaces/{self._namespace}/localqueues/{quote(queue, safe='')}/pendingworkloads?limit={_MOST_PLACES}"
        for version in ("v1beta2", "v1beta1"):
            try:
                text = self._client.transport.text(f"/apis/visibility.{KUEUE_GROUP}/{version}/{path}", "read a queue")
                items = json.loads(text).get("items") or ()
            except (*_UNREADABLE, ValueError):
                continue
            self.evidence["places"].update({one["metadata"]["name"]: one["positionInClusterQueue"] for one in items})
            return

    @contextmanager
    def _noting(self, kind: str) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE as error:
            self.evidence["unreadable"][kind] = error.message
