"""Submitting one job to a queue, and following its Workloads until they are admitted."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._api.client import Client
from .._api.manifests import load_manifests, objects_in
from .._api.waiting import wait_until
from .._k8s.errors import BadInput, ClusterError, Conflict
from .._k8s.kinds import (
    KUEUE_GROUP,
    PRIORITY_CLASS_LABEL,
    QUEUE_LABEL,
    Obj,
    annotations_of,
    condition_of,
    dig,
    is_terminating,
    labels_of,
    name_of,
    ref_of,
)
from .._k8s.readiness import NotYet
from .._k8s.selectors import selects
from .._k8s.wording import listing
from .._kueue.workload_objects import is_finished
from .._write.edits import merged
from .checks import (
    choose_queue,
    framework_of,
    is_bare_workload,
    queue_of,
    read_intake_settings,
    read_surroundings,
    require_queued,
)

# Kueue and its webhooks rewrite a job's spec, so only a digest can tell whether it came from this manifest.
_DIGEST = "gpuops.kueue/submitted"
_WORKLOAD_PER_REPLICA = ("Deployment", "LeaderWorkerSet")
_QUEUED_AS_PODS = ("Deployment", "StatefulSet")


@dataclass(frozen=True)
class Standing:
    state: str  # admitted, finished or pending
    reason: str = ""
    message: str = ""
    workloads: list[Obj] = field(default_factory=list)

    def as_result(self) -> Obj:
        queues = (dig(workload, "status", "admission", "clusterQueue") for workload in self.workloads)
        return {
            "state": self.state,
            "reason": self.reason,
            "message": self.message,
            "workloads": list(map(name_of, self.workloads)),
            "cluster_queue": next(filter(None, queues), None),
        }


def job_of(options: Mapping[str, Any]) -> Obj:
    """The manifest, with the namespace, queue and priority class of the options."""
    found = load_manifests([options["src"]]) if options["src"] else objects_in([options["definition"]], "definition")
    if len(found) != 1:
        raise BadInput(f"The manifest holds {len(found)} objects.", "Give one job, or wrap them in an AppWrapper.")
    job = found[0]
    if not (is_bare_workload(job) or framework_of(job)):
        raise BadInput(f"Kueue has no framework for {job['kind']} of {job['apiVersion']}.", "Wrap it in an AppWrapper.")
    namespace = options["namespace"] or dig(job, "metadata", "namespace")
    if not namespace:
        raise BadInput(f"{ref_of(job)} has no namespace.", "Set namespace to one of the team's.")
    job = merged(job, {"metadata": {"namespace": namespace}})
    if options["priority_class"]:
        if is_bare_workload(job):
            raise BadInput("priority_class does not apply to a Workload.", "Set the priority in its spec.")
        job = merged(job, {"metadata": {"labels": {PRIORITY_CLASS_LABEL: options["priority_class"]}}})
    return _in_queue(job, options["queue"]) if options["queue"] else job


def submit(client: Client, job: Obj) -> tuple[Obj, bool, list[str]]:
    """The job on the cluster, or in check mode as it would be sent; whether it is new; and warnings."""
    namespace = ref_of(job).namespace
    digest = hashlib.sha256(json.dumps(job, sort_keys=True).encode()).hexdigest()[:16]
    live = client.get(client.resource_of(job), name_of(job), namespace)
    if live:
        _require_same(live, job, digest)
        if _has_ended(live) or _workloads_of(client, live):
            return live, False, []
    snapshot = read_surroundings(client, namespace)
    queue = choose_queue(queue_of(live or job), namespace, snapshot)
    job = merged(_in_queue(job, queue), {"metadata": {"annotations": {_DIGEST: digest}}})
    warnings = require_queued(live or job, snapshot, read_intake_settings(client))
    if live:
        return live, False, warnings
    return job if client.read_only else client.create(job), True, warnings


def standing_of(client: Client, job: Obj) -> Standing:
    workloads = _workloads_of(client, job)
    unfinished = [workload for workload in workloads if not is_finished(workload)]
    replicas = dig(job, "spec", "replicas") if job["kind"] in (*_WORKLOAD_PER_REPLICA, *_QUEUED_AS_PODS) else None
    expected = 1 if replicas is None else replicas if job["kind"] in _WORKLOAD_PER_REPLICA else min(replicas, 1)
    if replicas is None and not unfinished and (workloads or _has_ended(job)):
        ended = condition_of(workloads[-1], "Finished") if workloads else _has_ended(job)
        return Standing("finished", dig(ended, "reason") or "", dig(ended, "message") or "", workloads)
    waiting = [workload for workload in unfinished if dig(condition_of(workload, "Admitted"), "status") != "True"]
    if waiting:
        reason, message = _why_waiting(waiting[0])
        share = f" ({len(waiting)} of its {len(unfinished)} Workloads wait)" if len(unfinished) > 1 else ""
        return Standing("pending", reason, message + share, unfinished)
    if len(unfinished) < expected:
        return Standing(
            "pending", "NoWorkload", f"Kueue has made {len(unfinished)} of {expected} Workloads", unfinished
        )
    return Standing("admitted", workloads=unfinished)


def wait_for_admission(client: Client, job: Obj, timeout: float) -> Standing:
    ref, last = ref_of(job), Standing("pending")

    def probe() -> Standing | NotYet:
        nonlocal last
        live = client.get(client.resource_of(job), ref.name, ref.namespace)
        if live is None:
            raise ClusterError(f"{ref} was deleted while it waited.", "Submit it again.")
        last = standing_of(client, live)
        if last.reason == "Deactivated":
            raise ClusterError(
                f"{ref} is not admitted: {last.message}.", "Set its spec.active to true, or submit anew."
            )
        if last.reason == "NoWorkload":
            return NotYet(
                last.message,
                f"Check that Kueue runs with the framework {framework_of(job)}, that the namespace is opted in, that "
                "the priority class exists, and the job's events. If Kueue ignores the job, it runs outside any quota.",
            )
        return NotYet(last.message, "It stays in the queue.") if last.state == "pending" else last

    try:
        return wait_until(f"{ref} to be admitted", probe, timeout)
    except ClusterError as error:
        error.result.update(last.as_result())
        raise


def _in_queue(job: Obj, queue: str) -> Obj:
    place = {"spec": {"queueName": queue}} if is_bare_workload(job) else {"metadata": {"labels": {QUEUE_LABEL: queue}}}
    return merged(job, place)


def _require_same(live: Obj, job: Obj, digest: str) -> None:
    if is_terminating(live):
        raise Conflict(f"{ref_of(live)} is being deleted.", "Run again once it is gone.")
    labels_differ = not labels_of(job).items() <= labels_of(live).items()
    in_other_queue = not queue_of(live) or queue_of(job) not in ("", queue_of(live))
    if annotations_of(live).get(_DIGEST, digest) != digest or labels_differ or in_other_queue:
        raise Conflict(
            f"{ref_of(live)} exists, but from another manifest or with another queue or priority class.",
            "Delete it first, or give this one another name.",
        )


def _has_ended(job: Obj) -> Obj | None:
    """Kueue may be set to delete a finished Workload while its job is still there."""
    ends = (condition_of(job, name) for name in ("Complete", "Completed", "Succeeded", "Failed"))
    return next((end for end in ends if end and end.get("status") == "True"), None)


def _workloads_of(client: Client, job: Obj) -> list[Obj]:
    if is_bare_workload(job):
        return [job]
    namespace, owners = ref_of(job).namespace, {job["metadata"]["uid"]}
    if job["kind"] in _QUEUED_AS_PODS:
        pods = client.list(client.resource("", "Pod"), namespace, metadata_only=True)
        owners |= {pod["metadata"]["uid"] for pod in pods if selects(dig(job, "spec", "selector"), labels_of(pod))}
    return [
        workload
        for workload in client.list(client.resource(KUEUE_GROUP, "Workload"), namespace)
        if any(owner["uid"] in owners for owner in dig(workload, "metadata", "ownerReferences") or ())
    ]


def _why_waiting(workload: Obj) -> tuple[str, str]:
    if dig(workload, "spec", "active") is False:
        why = dig(condition_of(workload, "Evicted"), "message")
        return "Deactivated", f"its Workload {name_of(workload)} is deactivated" + (f" ({why})" if why else "")
    reserved = condition_of(workload, "QuotaReserved")
    if reserved is None:
        return "Queued", "Kueue has not tried it yet; workloads ahead of it may be blocking the queue"
    if reserved["status"] != "True":
        return reserved.get("reason") or "Pending", reserved.get("message") or ""
    checks = dig(workload, "status", "admissionChecks") or ()
    open_checks = [f"{check['name']} ({check['state']})" for check in checks if check["state"] != "Ready"]
    return "AdmissionChecks", f"it has quota and waits for admission checks: {listing(open_checks) or 'none listed'}"
