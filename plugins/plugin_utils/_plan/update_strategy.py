"""How many replicas a Deployment or a LeaderWorkerSet adds, or does without, while it replaces its pods."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj, dig


def surge_of(job: Obj, replicas: int) -> int:
    """Kubernetes rounds a percentage up. Kueue frees the quota of an old pod as soon as that is told to stop."""
    if job["kind"] == "LeaderWorkerSet":
        hundredths = _hundredths(
            dig(job, "spec", "rolloutStrategy", "rollingUpdateConfiguration", "maxSurge"), "0", replicas
        )
    elif dig(job, "spec", "strategy", "type") == "Recreate":
        return 0
    else:
        hundredths = _hundredths(dig(job, "spec", "strategy", "rollingUpdate", "maxSurge"), "25%", replicas)
    return -(-hundredths // 100)


def most_unavailable(deployment: Obj, replicas: int) -> int:
    """In a rolling update. Kubernetes rounds this percentage down."""
    return _hundredths(dig(deployment, "spec", "strategy", "rollingUpdate", "maxUnavailable"), "25%", replicas) // 100


def _hundredths(stated: object, default: str, replicas: int) -> int:
    """Of a replica, in a number or a percentage. What is neither stands for all of them."""
    text = default if stated is None else str(stated)
    if not (number := text.removesuffix("%")).isdecimal() or len(number) > 10:
        return 100 * replicas
    return int(number) * (replicas if text.endswith("%") else 100)
