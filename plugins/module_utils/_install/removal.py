"""What an uninstall would remove and what it would leave, read before anything is deleted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from .._api.client import Client
from .._k8s.kinds import KUEUE_GROUP, OWNER_LABEL, WRITTEN_KINDS, Obj, dig, is_terminating, name_of, ref_of
from .._k8s.wording import listing
from .._kueue.workload_objects import is_finished
from .._olm.operands import serves_issuers, users_of
from .._olm.packages import CERT_MANAGER, JOBSET, LWS, RHBOK, Found, Request, as_numbers, is_marked
from .._olm.reading import find_operator, has_olm
from .controller import kueue_resource, red_hat_version, upstream_controller
from .settings import read_spec
from .upgrade import kueue_resource_owns_crds
from .upstream import installed_objects

# In the order of removal.
PACKAGES = (RHBOK, LWS, JOBSET, CERT_MANAGER)
DATA_SCIENCE_CLUSTER = ("datasciencecluster.opendatahub.io", "DataScienceCluster")
_FRAMEWORK_OF = {LWS: "LeaderWorkerSet", JOBSET: "JobSet"}
_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io"


@dataclass
class Losses:
    resource: Obj | None = None  # the Kueue resource, if it goes
    empties_queues: bool = False
    workloads: list[Obj] = field(default_factory=list)
    queues: list[list[Obj]] = field(default_factory=list)
    operators: dict[str, Found] = field(default_factory=dict)
    releases: dict[str, list[list[Obj]]] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def statement(self) -> Obj:
        return {"lost": self.lost, "kept": self.kept, "obstacles": self.obstacles}


def survey(client: Client, also: Collection[str], delete_jobs: bool) -> Losses:
    """`also` are packages to remove although this collection did not install them."""
    losses = Losses()
    found = {package: find_operator(client, Request(package)) for package in PACKAGES} if has_olm(client) else {}
    ours = {package for package in found if _is_ours(package, found[package], package in also)}
    resource, upstream = kueue_resource(client), upstream_controller(client)
    if resource and (is_marked(resource, RHBOK) or RHBOK in (*ours, *also)):
        losses.resource = resource
    elif resource or (upstream and not is_marked(upstream, "kueue")):
        losses.kept.append("Kueue was there before, so it stays, with all its queues.")
    losses.empties_queues = bool(losses.resource and not is_terminating(losses.resource)) or is_marked(
        upstream, "kueue"
    )
    if losses.empties_queues:
        _survey_queues(client, losses, delete_jobs)
    if losses.resource:
        _survey_resource(client, losses, found.get(RHBOK))
    staying = read_spec(resource["spec"]).frameworks if resource and not losses.resource else []
    _survey_operators(client, losses, found, ours, staying)
    _survey_releases(client, losses)
    return losses


def unfinished_workloads(client: Client) -> list[Obj]:
    def brief(workload: Obj) -> Obj | None:
        return None if is_finished(workload) else {key: workload[key] for key in ("apiVersion", "kind", "metadata")}

    return client.list_if_served(KUEUE_GROUP, "Workload", trim=brief)


def queue_objects(client: Client) -> list[list[Obj]]:
    """Kind by kind, those that refer to others first. Namespaces are never among them."""
    batches = [
        client.list_if_served(known.group, kind, labels=OWNER_LABEL * (kind == "RoleBinding"), metadata_only=True)
        for kind, known in reversed(WRITTEN_KINDS.items())
        if kind != "Namespace"
    ]
    return [batch for batch in batches if batch]


def openshift_ai_users(client: Client) -> list[Obj]:
    clusters = client.list_if_served(*DATA_SCIENCE_CLUSTER)
    return [each for each in clusters if dig(each, "spec", "components", "kueue", "managementState") == "Unmanaged"]


def _is_present(found: Found) -> bool:
    return bool(found.subscription or found.csvs or found.parked)


def _is_ours(package: str, found: Found, named: bool) -> bool:
    if _is_present(found):
        telling = [found.subscription] if found.subscription else [found.parked, *found.csvs]
        return named or any(is_marked(obj, package) for obj in telling)
    remains = [obj for obj in (*found.groups, found.namespace_object) if obj and not is_terminating(obj)]
    return not found.neighbours and any(is_marked(obj, package) for obj in remains)


def _names(objects: list[Obj], most: int = 5) -> str:
    return listing((str(ref_of(obj)) for obj in objects), most)


def _survey_queues(client: Client, losses: Losses, delete_jobs: bool) -> None:
    losses.workloads, losses.queues = unfinished_workloads(client), queue_objects(client)
    if losses.workloads:
        workloads = f"{len(losses.workloads)} unfinished Workloads ({_names(losses.workloads)})"
        losses.lost.append(f"{workloads}, with the jobs that own them.")
        if not delete_jobs:
            losses.obstacles.append(
                f"There are {workloads}, whose jobs would stay suspended or hold their queues for ever. "
                "Let them finish, or have their jobs deleted with delete_jobs (kueue_uninstall_delete_jobs)."
            )
    for batch in losses.queues:
        whose = "that a plan made" if batch[0]["kind"] == "RoleBinding" else "whoever made it"
        losses.lost.append(f"Every {batch[0]['kind']} {whose}: {len(batch)} ({_names(batch)}).")
    losses.kept.append(
        "The teams' namespaces and their labels, the nodes' taints and the jobs that have finished stay."
    )


def _survey_resource(client: Client, losses: Losses, operator: Found | None) -> None:
    for cluster in openshift_ai_users(client):
        losses.lost.append(f"OpenShift AI's queueing: the kueue component of {ref_of(cluster)} is set to Removed.")
    losses.lost.append("The Kueue resource, with its settings and its controller.")
    if kueue_resource_owns_crds(client):
        losses.lost.append("The queue CRDs, which that resource owns, and with them every Workload, finished or not.")
    version = red_hat_version(client)
    if collateral := _deleted_by_name(client, version or ""):
        losses.lost.append(
            f"What the operator's clean-up deletes for having kueue in its name: {_names(collateral, 200)}."
        )
    if dig(losses.resource, "metadata", "finalizers"):
        csvs = operator.csvs if operator else []
        if version is None or (csvs and all(dig(csv, "status", "phase") != "Succeeded" for csv in csvs)):
            losses.obstacles.append("Only the running operator removes the Kueue resource's finalizer. Mend it first.")
        if not serves_issuers(client):
            losses.obstacles.append("The operator cleans up only while cert-manager is there. Install that first.")


def _deleted_by_name(client: Client, operator_version: str) -> list[Obj]:
    """Less the operator's own."""
    batch_roles = ("kueue-batch-admin-role", "kueue-batch-user-role")
    spares_batch_roles = not operator_version or as_numbers(operator_version) >= (1, 2)
    spared = {
        (_RBAC, "ClusterRole"): ("kueue-operator", "openshift.io"),
        (_RBAC, "ClusterRoleBinding"): ("kueue-operator",),
        (_ADMISSION, "MutatingWebhookConfiguration"): (),
        (_ADMISSION, "ValidatingWebhookConfiguration"): (),
    }
    return [
        obj
        for (group, kind), words in spared.items()
        for obj in client.list_if_served(group, kind, metadata_only=True)
        if "kueue" in name_of(obj)
        and not any(word in name_of(obj) for word in words)
        and not (spares_batch_roles and kind == "ClusterRole" and name_of(obj) in batch_roles)
        and not any(owner["kind"] == "Kueue" for owner in obj["metadata"].get("ownerReferences") or ())
    ]


def _survey_operators(
    client: Client, losses: Losses, found: dict[str, Found], ours: set[str], frameworks: list[str]
) -> None:
    for package, traces in found.items():
        if package not in ours:
            if _is_present(traces):
                losses.kept.append(f"The operator {package} was there before, so it stays.")
            continue
        users = users_of(client, package, except_in=[each.namespace for each in losses.operators.values()])
        if _FRAMEWORK_OF.get(package) in frameworks:
            users.append("Kueue")
        if package == CERT_MANAGER:
            users += [other for other in PACKAGES[:-1] if _is_present(found[other]) and other not in losses.operators]
            users += map(str, map(ref_of, client.list_if_served("cert-manager.io", "ClusterIssuer")))
        if users and _is_present(traces):
            losses.kept.append(f"The operator {package} stays while it is used by {listing(users)}.")
            continue
        losses.operators[package] = traces
        own_namespace = is_marked(traces.namespace_object, package) and not traces.neighbours
        also = f", and the namespace {traces.namespace} with all that is in it" if own_namespace else ""
        losses.lost.append(f"The operator {package}{also}.")
    if losses.operators:
        losses.kept.append("OLM leaves the operators' CRDs behind.")


def _survey_releases(client: Client, losses: Losses) -> None:
    for project in ("kueue", "lws"):
        batches = installed_objects(client, project)
        objects = [obj for batch in batches for obj in batch if not is_terminating(obj)]
        if not objects:
            continue
        if project == "lws" and (users := users_of(client, LWS)):
            losses.kept.append(f"The upstream release of lws stays while it is used by {listing(users)}.")
            continue
        losses.releases[project] = batches
        counts = ", ".join(f"{count} {kind}" for kind, count in Counter(obj["kind"] for obj in objects).items())
        namespaces = [name_of(obj) for obj in objects if obj["kind"] == "Namespace"]
        inside = f", and all that is in the namespace {listing(namespaces)}" if namespaces else ""
        losses.lost.append(f"The upstream release of {project} ({counts}), with every object of its CRDs{inside}.")
