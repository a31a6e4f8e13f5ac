"""Whether a manifest edits the pod templates of a Deployment or a LeaderWorkerSet, which starts a rolling update."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj, dig
from ...module_utils._k8s.quantity import QuantityError, value_of

_SHARED = ("metadata", "labels", "annotations", "nodeSelector")  # applying a manifest keeps what others add to these
_OF_QUANTITIES = ("resources", "emptyDir")  # a server rewrites 1024Mi as 1Gi


def shows_its_pods(job: Obj) -> bool:
    """A snapshot of a cluster keeps no image."""
    containers = (one for template in _templates(job) for one in dig(template, "spec", "containers") or ())
    return any("image" in (container or {}) for container in containers)


def edits_its_pods(stored: Obj, wanted: Obj) -> bool:
    return _differs(_templates(stored), _templates(wanted), ())


def _templates(job: Obj) -> list[Obj]:
    groups = (dig(job, "spec", "leaderWorkerTemplate", name) for name in ("leaderTemplate", "workerTemplate"))
    return [one for one in (dig(job, "spec", "template"), *groups) if one]


def _differs(stored: object, wanted: object, path: tuple[str, ...]) -> bool:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return any(_differs(stored.get(key), wanted.get(key), (*path, key)) for key in {*stored, *wanted})
    if isinstance(stored, list) and isinstance(wanted, list):
        pairs = zip(stored, wanted, strict=False)
        return len(stored) != len(wanted) or any(_differs(was, now, path) for was, now in pairs)
    if wanted is None:
        # A server fills in single values, but no list, no section and no variable's value.
        is_stated = isinstance(stored, dict | list) or path[-2:] == ("env", "value")
        return bool(stored) and is_stated and set(path).isdisjoint(_SHARED)
    if stored is None:  # a server leaves out what is empty or false
        return _differs({}, wanted, path) if isinstance(wanted, dict) else bool(wanted)
    return stored != wanted and (set(path).isdisjoint(_OF_QUANTITIES) or not _is_same_amount(stored, wanted))


def _is_same_amount(stored: object, wanted: object) -> bool:
    try:
        return value_of(str(stored)) == value_of(str(wanted))
    except QuantityError:
        return False
