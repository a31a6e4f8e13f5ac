"""Removing Kueue in the order that lets its controllers take their finalizers off. Every step may be repeated."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from .._api.client import Client
from .._api.waiting import wait_until
from .._k8s.change import delete
from .._k8s.kinds import (
    KUEUE_GROUP,
    OWNER_LABEL,
    WRITTEN_KINDS,
    Obj,
    condition_of,
    group_of,
    is_true,
    namespace_of,
    owners_of,
    ref_of,
)
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._kueue.workload_objects import is_finished
from .._olm.operands import serves_issuers, users_of
from .._olm.operator import remove_operator
from .._olm.packages import CERT_MANAGER, LWS, Request
from .._openshift_ai.kinds import DATA_SCIENCE_CLUSTER, KUEUE_COMPONENT
from .._snapshot.controller import kueue_resource
from .._write.writer import Writer
from .controller import kueue_resource_owns_crds, operator_state, red_hat_version, upstream_controller
from .removal import CLEANED_UP, PACKAGES, Removal, applied_controller, cleaned_up, openshift_ai_changes
from .upstream import installed_objects


def survey(client: Client, also: Collection[str], delete_jobs: bool) -> Removal:
    """Queues are listed only if they go: while Kueue is down, that may fail."""
    operators = {package: operator_state(client, package) for package in PACKAGES}
    releases = {project: installed_objects(client, project) for project in ("kueue", "lws")}
    upstream = applied_controller(releases["kueue"]) or upstream_controller(client)
    removal = Removal(operators, kueue_resource(client), upstream, also)
    if removal.empties_queues:
        removal.add_queues(_unfinished_workloads(client), _queue_objects(client), delete_jobs)
    if removal.resource:
        version = red_hat_version(client)
        named = [obj for kind in CLEANED_UP for obj in client.list_if_served(*kind, metadata_only=True)]
        clusters = client.list_if_served(*DATA_SCIENCE_CLUSTER)
        removal.add_resource(clusters, kueue_resource_owns_crds(client), cleaned_up(named, version or ""))
        removal.check_finalizer(version is not None, serves_issuers(client))
    issuers = client.list_if_served("cert-manager.io", "ClusterIssuer") if CERT_MANAGER in removal.packages else []
    removal.add_operators(partial(users_of, client), issuers)
    for project, batches in releases.items():
        removal.add_release(project, batches, users_of(client, LWS) if batches and project == "lws" else [])
    return removal


def uninstall(writer: Writer, removal: Removal) -> None:
    client = writer.client
    _delete_jobs(writer, removal.workloads)
    if removal.resource:
        # Until then it makes its default queue again, and that queue's flavors can never be deleted.
        _release_openshift_ai(writer)
    if removal.empties_queues:
        _delete_in_turn(writer, _queue_objects(client))
    if removal.resource:
        _delete_in_turn(writer, [[removal.resource]])
    for package, namespace in removal.operators.items():
        remove_operator(writer, Request(package, namespace), spare_in_use=False)
    _delete_in_turn(writer, removal.releases)


def _unfinished_workloads(client: Client) -> list[Obj]:
    return client.list_if_served(KUEUE_GROUP, "Workload", trim=lambda each: None if is_finished(each) else _head(each))


def _queue_objects(client: Client) -> list[list[Obj]]:
    """Kind by kind, those that refer to others first. Namespaces are never among them."""
    batches = [
        client.list_if_served(known.group, kind, labels=OWNER_LABEL * (kind == "RoleBinding"), metadata_only=True)
        for kind, known in reversed(WRITTEN_KINDS.items())
        if kind != "Namespace"
    ]
    return [batch for batch in batches if batch]


def _delete_jobs(writer: Writer, workloads: list[Obj]) -> None:
    """Kueue would make a deleted Workload again for as long as its job is there."""
    client, jobs = writer.client, {}
    for workload in workloads:
        for owner in owners_of(workload):
            job = client.get_if_served(group_of(owner), owner["kind"], owner["name"], namespace_of(workload))
            if job and job["metadata"]["uid"] == owner["uid"]:
                jobs[owner["uid"]] = _head(job)
    writer.write_together(delete(*jobs.values(), force=True))
    writer.write_together(delete(*workloads, force=True))

    def probe() -> NotYet | None:
        left = _unfinished_workloads(client)
        return NotYet(listing(map(ref_of, left), 10)) if left else None

    if workloads and not client.read_only:
        remedy = "Delete what makes them again, such as a Deployment or a CronJob, and run again."
        wait_until("the unfinished Workloads to go", probe, writer.timeout, remedy)


def _release_openshift_ai(writer: Writer) -> None:
    client = writer.client
    writer.converge(lambda: openshift_ai_changes(client.list_if_served(*DATA_SCIENCE_CLUSTER)))

    def probe() -> NotYet | None:
        clusters = client.list_if_served(*DATA_SCIENCE_CLUSTER)
        active = [each for each in clusters if is_true(condition_of(each, "KueueReady"))]
        active += client.list_if_served(*KUEUE_COMPONENT)
        return NotYet(f"Kueue is still on in {listing(map(ref_of, active), 10)}") if active else None

    if not client.read_only:
        wait_until("OpenShift AI to let go of Kueue", probe, writer.timeout, "Check that its operator is running.")


def _delete_in_turn(writer: Writer, batches: Iterable[list[Obj]]) -> None:
    for batch in batches:
        writer.write_together(delete(*batch, force=True))
        if batch[0]["kind"] != "Namespace":
            writer.wait_until_gone(batch)


def _head(obj: Obj) -> Obj:
    """A job's spec may hold secrets, which must stay out of the task's diff."""
    return {key: obj[key] for key in ("apiVersion", "kind", "metadata")}
