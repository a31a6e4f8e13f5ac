"""Which pods each kind of job has, and how Kueue groups them into Workloads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .._k8s.kinds import Obj
from .._k8s.quantity import value_of
from .._kueue.releases import Version, features_of
from .._kueue.workload_objects import ELASTIC_ANNOTATION
from .fields import Field
from .pod_templates import Role, role_of_container

MIN_PARALLELISM_ANNOTATION = "kueue.x-k8s.io/job-min-parallelism"

_RAY_SUBMITTER = {"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}
_REDIS_CLEANUP = {"cpu": "200m", "memory": "256Mi"}


@dataclass(frozen=True)
class Shape:
    roles: tuple[Role, ...]  # of one Workload
    replicas: int | None = None  # for a job that has one Workload per replica
    from_pods: bool = False  # Kueue goes by the Pods that were created, not by the template
    priority_class: str = ""  # a PriorityClass that goes before those of the templates
    objections: tuple[str, ...] = ()  # why a webhook refuses the job
    unmanaged: str = ""  # why Kueue leaves it alone


ShapeOf = Callable[[Field, Version], Shape]


def most_pod_sets(version: Version) -> int:
    return 10 if features_of(version).ten_pod_sets else 8


def batch_job(job: Field, version: Version) -> Shape:
    role = _batch_role("main", 1, job["spec"])
    least = job["metadata"]["annotations"][MIN_PARALLELISM_ANNOTATION]
    if not least.present:
        return Shape((role,))
    role = replace(role, min_count=least.integer(0))
    objections = {
        f"the annotation {MIN_PARALLELISM_ANNOTATION} must be above 0 and below the Job's {role.count} pods": (
            not 0 < least.integer(0) < role.count
        ),
        "an elastic job cannot be partially admitted": _is_elastic(job, version),
    }
    return Shape((role,), objections=_raised(objections))


def pod(job: Field, version: Version) -> Shape:
    return Shape((Role.of("main", 1, job),), from_pods=True)


def deployment(job: Field, version: Version) -> Shape:
    spec = job["spec"]
    return Shape((Role.of("main", 1, spec["template"]),), replicas=spec["replicas"].integer(1), from_pods=True)


def stateful_set(job: Field, version: Version) -> Shape:
    role = Role.of("main", job["spec"]["replicas"].integer(1), job["spec"]["template"])
    return Shape(
        (role,), replicas=None if role.count else 0, from_pods=not features_of(version).stateful_sets_have_own_workloads
    )


def job_set(job: Field, version: Version) -> Shape:
    return Shape(
        tuple(
            _batch_role(entry["name"].required().text(), entry["replicas"].integer(1), entry["template"]["spec"])
            for entry in job["spec"]["replicatedJobs"].required().entries()
        )
    )


def leader_worker_set(job: Field, version: Version) -> Shape:
    group = job["spec"]["leaderWorkerTemplate"]
    size, replicas = group["size"].integer(1, least=1), job["spec"]["replicas"].integer(1)
    if not group["leaderTemplate"].present:
        return Shape((Role.of("main", size, group["workerTemplate"]),), replicas)
    leader = Role.of("leader", 1, group["leaderTemplate"])
    return Shape((leader, Role.of("worker", size - 1, group["workerTemplate"])), replicas)


def kubeflow_job(replica_specs: str, *replica_types: str) -> ShapeOf:
    """The types are in the order of Kueue's pod sets."""

    def shape_of(job: Field, version: Version) -> Shape:
        specs = job["spec"][replica_specs].required().only(*replica_types)
        roles = tuple(
            Role.of(name, specs[name]["replicas"].integer(1), specs[name]["template"])
            for name in replica_types
            if specs[name].present
        )
        return Shape(roles, priority_class=job["spec"]["runPolicy"]["schedulingPolicy"]["priorityClass"].text())

    return shape_of


def ray_cluster(job: Field, version: Version) -> Shape:
    return _ray_cluster(job, job["spec"], version)


def ray_job(job: Field, version: Version) -> Shape:
    spec = job["spec"]
    if spec["clusterSelector"].mapping():
        if features_of(version).ray_jobs_on_existing_clusters and not spec["rayClusterSpec"].present:
            return Shape((), unmanaged="it runs on a RayCluster that is there already (spec.clusterSelector)")
        return Shape((), objections=("spec.clusterSelector must not name an existing RayCluster",))
    shape = _ray_cluster(job, spec["rayClusterSpec"].required(), version)
    roles = list(shape.roles)
    submitter = role_of_container("submitter", _RAY_SUBMITTER)
    mode = spec["submissionMode"].text() or "K8sJobMode"
    if mode == "K8sJobMode":
        own = spec["submitterPodTemplate"]
        roles.append(Role.of("submitter", 1, own) if own.present else submitter)
    elif mode == "SidecarMode" and features_of(version).ray_helpers_are_charged:
        roles[0] = _with_containers(roles[0], roles[0].spec["containers"] + submitter.spec["containers"])
    objections = {"spec.shutdownAfterJobFinishes must be true": not spec["shutdownAfterJobFinishes"].flag()}
    return Shape(tuple(roles), objections=shape.objections + _raised(objections))


def _ray_cluster(job: Field, cluster: Field, version: Version) -> Shape:
    head = Role.of("head", 1, cluster["headGroupSpec"]["template"])
    fault_tolerant = (
        cluster["gcsFaultToleranceOptions"].present
        or job["metadata"]["annotations"]["ray.io/ft-enabled"].text().lower() == "true"
    )
    if fault_tolerant and features_of(version).ray_helpers_are_charged:
        head = _with_room_for_cleanup(head)
    workers = (
        Role.of(
            group["groupName"].required().text(),
            group["replicas"].integer(0) * max(group["numOfHosts"].integer(1), 1),
            group["template"],
        )
        for group in cluster["workerGroupSpecs"].entries()
    )
    autoscaling = cluster["enableInTreeAutoscaling"]
    way_out = f", or the job annotated {ELASTIC_ANNOTATION}=true" if features_of(version).elastic_jobs else ""
    most_groups = most_pod_sets(version) - 1
    objections = {
        f"{autoscaling.path} must be off{way_out}": autoscaling.flag() and not _is_elastic(job, version),
        f"it may have at most {most_groups} worker groups": len(cluster["workerGroupSpecs"].entries()) > most_groups,
    }
    return Shape((head, *workers), objections=_raised(objections))


def _with_room_for_cleanup(head: Role) -> Role:
    """The Job that clears Redis at the end runs on the head's quota."""
    ray, *others = head.spec["containers"]
    requests = dict(ray["resources"]["requests"])
    for resource, needed in _REDIS_CLEANUP.items():
        requests[resource] = max(requests.get(resource, needed), needed, key=value_of)
    return _with_containers(head, [ray | {"resources": ray["resources"] | {"requests": requests}}, *others])


def _with_containers(role: Role, containers: list[Obj]) -> Role:
    return replace(role, spec=role.spec | {"containers": containers})


def _batch_role(name: str, jobs: int, spec: Field) -> Role:
    parallelism = spec["parallelism"].integer(1)
    return Role.of(name, jobs * min(parallelism, spec["completions"].integer(parallelism)), spec["template"])


def _is_elastic(job: Field, version: Version) -> bool:
    return features_of(version).elastic_jobs and job["metadata"]["annotations"][ELASTIC_ANNOTATION].text() == "true"


def _raised(objections: dict[str, bool]) -> tuple[str, ...]:
    return tuple(objection for objection, holds in objections.items() if holds)
