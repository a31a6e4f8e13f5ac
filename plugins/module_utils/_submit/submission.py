"""Submitting one job to a queue, and following its Workloads until they are admitted."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._api.client import Client
from .._api.waiting import wait_until
from .._jobs.kinds import is_bare_workload
from .._jobs.status import end_of
from .._k8s.change import Change
from .._k8s.errors import BadInput, ClusterError, Conflict, Forbidden, NotInstalled
from .._k8s.kinds import (
    KUEUE_GROUP,
    PRIORITY_CLASS_LABEL,
    QUEUE_LABEL,
    RED_HAT_GROUP,
    Obj,
    annotations_of,
    dig,
    group_and_kind,
    is_terminating,
    labels_of,
    name_of,
    owners_of,
    ref_of,
)
from .._k8s.merge_patch import merged
from .._k8s.readiness import NotYet
from .._k8s.selectors import selects
from .._k8s.snapshot import Snapshot
from .._kueue.controller import stated_version
from .._kueue.installation import Installation
from .._kueue.releases import DEFAULT_KUEUE
from .._kueue.settings import read_settings, read_spec
from .._manifests.drift import digest_of
from .._manifests.loading import load_manifests, objects_in
from .._snapshot.controller import kueue_resource, read_config_map, read_controller
from .._write.writer import Writer
from .checks import choose_queue, framework_of, queue_of, require_queued
from .standing import QUEUED_AS_PODS, Standing, standing_of
from .variables import with_variables

# Kueue and its webhooks rewrite a job's spec, so only a digest can tell whether it came from this manifest.
_DIGEST = "gpuops.kueue/submitted"


def job_of(options: Mapping[str, Any]) -> Obj:
    """The manifest, with the variables, namespace, queue and priority class of the options."""
    found = load_manifests([options["src"]]) if options["src"] else objects_in([options["definition"]], "definition")
    if len(found) != 1:
        raise BadInput(f"The manifest holds {len(found)} objects.", "Give one job, or wrap them in an AppWrapper.")
    job = found[0] if options["variables"] is None else with_variables(found[0], options["variables"])
    if not (is_bare_workload(job) or framework_of(job)):
        raise BadInput(f"Kueue has no framework for {job['kind']} of {job['apiVersion']}.", "Wrap it in an AppWrapper.")
    namespace = options["namespace"] or dig(job, "metadata", "namespace") or options["_default_namespace"]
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
    digest = digest_of(job)
    live = client.get(client.resource_of(job), name_of(job), namespace)
    if live:
        _require_same(live, job, digest)
        if end_of(live) or _workloads_of(client, live):
            return live, False, []
    snapshot = _read_surroundings(client, namespace)
    queue = choose_queue(queue_of(live or job), namespace, snapshot)
    job = merged(_in_queue(job, queue), {"metadata": {"annotations": {_DIGEST: digest}}})
    warnings = require_queued(live or job, snapshot, _read_installation(client))
    if live:
        return live, False, warnings
    writer = Writer(client)
    writer.write([Change.create(job)])
    return writer.stored.get(ref_of(job)) or job, True, warnings


def read_standing(client: Client, job: Obj) -> Standing:
    return standing_of(job, _workloads_of(client, job))


def wait_for_admission(client: Client, job: Obj, timeout: float) -> Standing:
    ref, last = ref_of(job), Standing("pending")

    def probe() -> Standing | NotYet:
        nonlocal last
        live = client.get(client.resource_of(job), ref.name, ref.namespace)
        if live is None:
            raise ClusterError(f"{ref} was deleted while it waited.", "Submit it again.")
        last = read_standing(client, live)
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


def _read_surroundings(client: Client, namespace: str) -> Snapshot:
    """A team member may read little more than LocalQueues. What they may not read is not checked."""
    if client.find(KUEUE_GROUP, "LocalQueue") is None:
        raise NotInstalled("Kueue is not installed on this cluster.", "Install it first, with site.yml.")
    objects: list[Obj] = []
    unreadable: dict[str, str] = {}
    for kind in ("Namespace", "LocalQueue", "WorkloadPriorityClass", "PriorityClass"):
        resource = client.resource(*group_and_kind(kind))
        try:
            found = [client.get(resource, namespace)] if kind == "Namespace" else client.list(resource, namespace)
        except Forbidden as error:
            unreadable[kind] = error.message
        else:
            objects += filter(None, found)
    snapshot = Snapshot(unreadable=unreadable).changed(objects)
    if "Namespace" not in unreadable and not snapshot.of("Namespace"):
        raise BadInput(f"The namespace {namespace} does not exist.", "Name one of a team's namespaces.")
    return snapshot


def _read_installation(client: Client) -> Installation:
    """The frameworks and namespaces that Kueue looks after. Where they cannot be read, every framework counts."""
    settings, version = None, DEFAULT_KUEUE
    with suppress(Forbidden):
        if resource := kueue_resource(client):
            settings = read_spec(resource["spec"])
        elif controller := read_controller(client):
            version = stated_version(controller) or version
            settings = read_settings(read_config_map(client, controller), None)
    if settings is None:
        return Installation() if client.find(RED_HAT_GROUP, "Kueue") else Installation(managed_namespaces={})
    return Installation(
        version, managed_namespaces=settings.managed_namespaces, frameworks=frozenset(settings.frameworks) or None
    )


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


def _workloads_of(client: Client, job: Obj) -> list[Obj]:
    if is_bare_workload(job):
        return [job]
    namespace, owners = ref_of(job).namespace, {job["metadata"]["uid"]}
    if job["kind"] in QUEUED_AS_PODS:
        pods = client.list(client.resource("", "Pod"), namespace, metadata_only=True)
        owners |= {pod["metadata"]["uid"] for pod in pods if selects(dig(job, "spec", "selector"), labels_of(pod))}
    return [
        workload
        for workload in client.list(client.resource(KUEUE_GROUP, "Workload"), namespace)
        if any(owner["uid"] in owners for owner in owners_of(workload))
    ]
