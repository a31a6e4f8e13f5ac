"""Pods that Kueue has admitted, which hold their quota and do not start."""

from __future__ import annotations

from ...module_utils._k8s.finding import Finding, Severity
from ...module_utils._k8s.kinds import Obj, condition_of, dig, ref_of
from ...module_utils._k8s.wording import counted
from ...module_utils._kueue.workload_objects import seconds_of
from .case import Case, Result

# By trouble: the code, what the pod does, and the remedy.
_TROUBLES = {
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
        since = max(pod["since"], seconds_of(dig(condition_of(workload, "Admitted"), "lastTransitionTime")))
        # Gang scheduling evicts such pods and tries again, so that they never grow old.
        is_new = case.is_recent(since) and not (pod["trouble"] and dig(workload, "status", "requeueState", "count"))
        if is_new and not pod["trouble"]:
            starting += 1
        else:
            severity: Severity = "error" if pod["trouble"] and not is_new else "warning"
            stuck.setdefault((pod["trouble"], namespace), []).append((severity, key or pod["jobs"][0], pod))
    findings = [_finding(*cause, pods) for cause, pods in sorted(stuck.items())]
    if not (admitted or starting):
        return Result("none", "no workload is admitted", findings)
    detail = f"no pod of {counted(len(admitted), 'admitted workload')} is stuck"
    return Result("healthy", detail + f"; {counted(starting, 'pod')} just starting" * bool(starting), findings)


def _finding(trouble: str, namespace: str, pods: list[tuple[Severity, str, Obj]]) -> Finding:
    code, does, remedy = _TROUBLES[trouble]
    severity, key, pod = min(pods, key=lambda entry: (entry[0] != "error", entry[2]["since"], entry[2]["name"]))
    message = f"{key} is admitted and holds quota, but its pod {pod['name']} {does} {pod['detail'].rstrip('.')}."
    if len(pods) > 1:
        message += f" {len(pods):,} pods in this namespace are in such a state."
    if trouble and severity == "warning":
        message += " That is new, and may pass."
    keys = tuple(sorted({entry[1] for entry in pods}))
    return Finding(code, severity, f"Namespace/{namespace}", message, remedy, workloads=keys, named_workloads=(key,))
