"""The Spark operator's SparkApplication."""

from __future__ import annotations

import re
from dataclasses import replace

from ..._k8s.kinds import Obj, pick
from ..._kueue.releases import Version
from ..cursor import Cursor
from ..pod_templates import AMOUNT, Role
from ..shapes import JobKind, JobShape, raised

_JAVA_MEMORY = re.compile(r"([0-9.]+)([kmgtp])b?")
_UPPER_CASE_UNIT = re.compile(r"[0-9.]+([KMGTP][bB]?|[kmgtp]B)")


def spark_application(job: Cursor, version: Version) -> JobShape:
    spec = job["spec"]
    driver, executor = spec["driver"], spec["executor"]
    memories = [pod[key] for pod in (driver, executor) for key in ("memory", "memoryLimit")]
    objections = {
        "spec.mode must be cluster": spec["mode"].text() != "cluster",
        "spec.dynamicAllocation must be off": spec["dynamicAllocation"]["enabled"].flag(),
    } | {
        f"{memory.path} must have its unit in lower case, as in 512m": bool(_UPPER_CASE_UNIT.fullmatch(memory.text()))
        for memory in memories
    }
    roles = (_role("driver", 1, driver), _role("executor", executor["instances"].integer(0), executor))
    return JobShape(roles, objections=raised(objections))


def _role(name: str, count: int, pod: Cursor) -> Role:
    """Kueue does not charge `cores`, the memory overhead or the pod's `template`, though Spark's pods have them."""
    resources = {
        "requests": _amounts(pod["coreRequest"], pod["memory"]),
        "limits": _amounts(pod["coreLimit"], pod["memoryLimit"]),
    }
    if pod["gpu"]["name"].text() and (gpus := pod["gpu"]["quantity"].integer(0)):
        resources["limits"][pod["gpu"]["name"].text()] = str(gpus)
    spec = pick(pod.mapping(), "initContainers", "priorityClassName", "nodeSelector", "affinity", "tolerations")
    spec["containers"] = [{"resources": resources}, *(sidecar.value for sidecar in pod["sidecars"].entries())]
    metadata = {key: pod["template"]["metadata"][key].texts() | pod[key].texts() for key in ("labels", "annotations")}
    # It has no pod template that an AppWrapper could point to.
    return replace(Role.of(name, count, Cursor({"metadata": metadata, "spec": spec}, pod.keys)), path="")


def _amounts(cpu: Cursor, memory: Cursor) -> Obj:
    if java := _JAVA_MEMORY.fullmatch(memory.text().lower()):
        memory = Cursor(f"{java[1]}{java[2].upper()}i", memory.keys)
    return {name: given.read(AMOUNT) for name, given in (("cpu", cpu), ("memory", memory)) if given.present}


KINDS = {"SparkApplication": JobKind("sparkoperator.k8s.io/v1beta2", "SparkApplication", spark_application)}
