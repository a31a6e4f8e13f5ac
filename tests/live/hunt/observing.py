"""What a pod or a Workload says of itself."""

from __future__ import annotations

from tests.live.hunt.mirror import Obj


def key_of(obj: Obj) -> str:
    return f"{obj['kind']}/{obj['metadata']['namespace']}/{obj['metadata']['name']}"


def work_name(obj: Obj) -> str:
    """Each container is named after its work, which reaches every pod and Workload whatever lies between."""
    pod = obj["spec"]["podSets"][0]["template"] if obj["kind"] == "Workload" else obj
    return pod["spec"]["containers"][0]["name"]


def is_running(pod: Obj) -> bool:
    return pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]


def seat_of(pod: Obj) -> str | None:
    if pod["status"]["phase"] == "Pending" and "deletionTimestamp" not in pod["metadata"]:
        return pod["spec"].get("nodeSelector", {}).get("kubernetes.io/hostname")
    return pod["spec"]["nodeName"] if is_running(pod) else None


def condition(obj: Obj, name: str, status: str = "True") -> Obj | None:
    conditions = obj.get("status", {}).get("conditions") or ()
    return next((each for each in conditions if (each["type"], each["status"]) == (name, status)), None)


def holds_quota(workload: Obj) -> bool:
    return bool(condition(workload, "QuotaReserved")) and not condition(workload, "Finished")


def is_pending(workload: Obj) -> bool:
    return not (condition(workload, "QuotaReserved") or condition(workload, "Finished"))


def last_words(obj: Obj) -> str:
    """Why a pod stopped, or why a pod or a Workload waits, for whoever reads a failure."""
    telling = [("TerminationTarget", "True"), ("DisruptionTarget", "True"), ("Evicted", "True")]
    for name, status in (*telling, ("PodScheduled", "False"), ("QuotaReserved", "False")):
        if found := condition(obj, name, status):
            return f"{found.get('reason')}: {found.get('message', '')[:160]}"
    return ""
