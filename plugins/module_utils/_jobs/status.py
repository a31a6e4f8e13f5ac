"""Whether a job is suspended or has ended. Apart from kinds.py, so that modules need not load the families."""

from __future__ import annotations

from .._k8s.kinds import Obj, condition_of, dig, is_true
from .cursor import Cursor

_ENDED = ("Complete", "Completed", "Succeeded", "Failed")
_SPARK_ENDED = ("COMPLETED", "FAILED", "SUBMISSION_FAILED")


def is_suspended(job: Obj) -> bool:
    spec = Cursor(job)["spec"]
    return any(holder["suspend"].flag() for holder in (spec, spec["runPolicy"], spec["rayClusterConfig"]))


def end_of(job: Obj) -> Obj | None:
    """The condition that says how it ended."""
    return next(filter(is_true, (condition_of(job, ended) for ended in _ENDED)), None)


def has_ended(job: Obj) -> bool:
    return (
        bool(end_of(job))
        or any(dig(job, "status", key) in _ENDED for key in ("phase", "jobDeploymentStatus"))
        or dig(job, "status", "applicationState", "state") in _SPARK_ENDED
    )
