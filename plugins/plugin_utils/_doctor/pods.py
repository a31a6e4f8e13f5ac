"""Work that Kueue has admitted, which holds its quota while its pods do not start or do not exist."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._jobs.kinds import JOB_KINDS
from ...module_utils._k8s.finding import Finding, Severity
from ...module_utils._k8s.kinds import Obj, condition_of, dig, is_true, ref_of
from ...module_utils._k8s.wording import counted, listing
from ...module_utils._kueue.specs import MULTIKUEUE
from ...module_utils._kueue.workload_objects import seconds_of
from .._plan.refused_pods import is_made_from_pods, refusals
from .case import Case, Result

# By trouble: the code, what the pod does, and the remedy.
TROUBLES = {
    "image": (
        "image-pull-failing",
        "cannot pull the image",
        "Correct the image's name, or the pull secret of the pod's service account. The pod's events say which.",
    ),
    "node": (
        "pod-unschedulable",
        "finds no node:",
        "Compare the flavor's node labels, tolerations and quota with the nodes, or add nodes.",
    ),
    "": ("pod-slow-to-start", "has not started:", "Read the pod's events. A large image may just take long."),
}
NO_PODS_REMEDY = "Read the job's events, which say why its pods are refused, and see that its controller runs."


def check_pods(case: Case) -> Result:
    if "Pod" in case.evidence["unreadable"]:
        return Result("unreadable", case.evidence["unreadable"]["Pod"])
    admitted = {key: obj for key, obj in case.workload_objects.items() if dig(obj, "status", "admission")}
    by_name = {ref_of(obj)[1:]: key for key, obj in admitted.items()}
    stuck: dict[tuple[str, str], list[tuple[Severity, str, Obj]]] = {}
    starting = 0
    for pod in case.evidence["pods"]:
        namespace = pod["name"].partition("/")[0]
        jobs = [by_name.get((namespace, pod["workload"])), *pod["jobs"], case.owners.get(pod["jobs"][0])]
        key = next((job for job in jobs if job in admitted), None)
        if key is None and not pod["marked"]:
            continue
        workload = admitted.get(key or "", {})
        since = max(pod["since"], admitted_at(workload))
        # Gang scheduling evicts such pods and tries again, so that they never grow old.
        is_new = case.is_recent(since) and not (pod["trouble"] and dig(workload, "status", "requeueState", "count"))
        if is_new and not pod["trouble"]:
            starting += 1
        else:
            severity: Severity = "error" if pod["trouble"] and not is_new else "warning"
            stuck.setdefault((pod["trouble"], namespace), []).append((severity, key or pod["jobs"][0], pod))
    findings = [*(_finding(*cause, pods) for cause, pods in sorted(stuck.items())), *_without_pods(case)]
    if not (admitted or starting):
        return Result("none", "no workload is admitted", findings)
    detail = f"no pod of {counted(len(admitted), 'admitted workload')} is stuck"
    return Result("healthy", detail + f"; {counted(starting, 'pod')} just starting" * bool(starting), findings)


def _finding(trouble: str, namespace: str, pods: list[tuple[Severity, str, Obj]]) -> Finding:
    code, does, remedy = TROUBLES[trouble]
    severity, key, pod = min(pods, key=lambda entry: (entry[0] != "error", entry[2]["since"], entry[2]["name"]))
    message = f"{key} is admitted and holds quota, but its pod {pod['name']} {does} {pod['detail'].rstrip('.')}."
    if len(pods) > 1:
        message += f" {len(pods):,} pods in this namespace are in such a state."
    if trouble and severity == "warning":
        message += " That is new, and may pass."
    keys = tuple(sorted({entry[1] for entry in pods}))
    return Finding(code, severity, f"Namespace/{namespace}", message, remedy, workloads=keys, named_workloads=(key,))


def admitted_at(workload: Obj) -> int:
    """0 unless it is admitted."""
    admitted = condition_of(workload, "Admitted")
    return seconds_of(dig(admitted, "lastTransitionTime")) if is_true(admitted) else 0


def should_have_pods(case: Case, key: str) -> bool:
    """Here and by now. A bare Workload makes none, and MultiKueue runs a job's pods on another cluster."""
    workload, obj = case.world.workloads[key], case.workload_objects.get(key, {})
    checks = case.world.simulation.configuration.checks
    named = (checks.get(one.get("name")) for one in dig(obj, "status", "admissionChecks") or ())
    return (
        key.partition("/")[0] in JOB_KINDS
        and not is_made_from_pods(key)
        and bool(admitted_at(obj))
        and not workload.evicted
        and any(pod_set.count for pod_set in workload.pod_sets)
        and all(check and check.controller != MULTIKUEUE for check in named)
    )


def _without_pods(case: Case) -> Iterator[Finding]:
    """A failing Job has no pod between two tries, so this is an error only where the cause is known."""
    world = case.world
    if not case.snapshot.lists_pods:
        return
    with_pods = {world.work.workload_of(pod) for pod in case.snapshot.of("Pod").values()}
    # The pods of these may belong to them through a job of a kind that could not be read.
    sees_owners = not any(map(case.snapshot.lacks, JOB_KINDS))
    keys = [
        key
        for key, obj in sorted(case.workload_objects.items())
        if key not in with_pods
        and should_have_pods(case, key)
        and not case.is_recent(admitted_at(obj))
        and (sees_owners or key.startswith("Job/"))
    ]
    refused = refusals(world) if keys else {}
    by_cause: dict[tuple[str, str], list[str]] = {}
    for key in keys:
        quota = str(refused[key].quota) if key in refused else ""
        by_cause.setdefault((world.workloads[key].namespace, quota), []).append(key)
    for (namespace, quota), alike in sorted(by_cause.items()):
        does = "is admitted and holds quota, but has" if len(alike) == 1 else "are admitted and hold quota, but have"
        message = f"{listing(alike)} {does} no pods." + f" {quota} refuses them." * bool(quota)
        remedy = "Raise or delete that ResourceQuota." if quota else NO_PODS_REMEDY
        severity: Severity = "error" if quota else "warning"
        yield Finding("admitted-without-pods", severity, f"Namespace/{namespace}", message, remedy).naming(alike)
