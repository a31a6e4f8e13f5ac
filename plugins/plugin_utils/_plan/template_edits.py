"""Whether a manifest edits the pod templates of a Deployment or a LeaderWorkerSet, which starts a rolling update."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj, dig
from ...module_utils._k8s.quantity import QuantityError, value_of

_SHARED = ("metadata", "labels", "annotations", "nodeSelector")  # applying a manifest keeps what others add to these
_NEVER_APPLIED = ("kubectl.kubernetes.io/", "kueue.x-k8s.io/")  # what `rollout restart` and Kueue's webhook add
_OF_QUANTITIES = ("resources", "emptyDir")  # a server rewrites 1024Mi as 1Gi
# The single values that a server fills in: of the pod, of a container and its probes, and of volumes.
_FILLED_IN = (
    *("creationTimestamp", "dnsPolicy", "restartPolicy", "schedulerName", "terminationGracePeriodSeconds"),
    *("imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy", "protocol", "hostPort", "apiVersion"),
    *("divisor", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold", "path", "scheme"),
    *("defaultMode", "expirationSeconds", "volumeMode", "pullPolicy", "fsType", "iscsiInterface", "cachingMode"),
    *("kind", "pool", "user", "keyring", "storageMode"),
)
# A server drops a false or a 0 from these, and keeps it elsewhere.
_DROPPED = (
    *("stdin", "stdinOnce", "tty", "hostNetwork", "hostPID", "hostIPC", "readOnly"),
    *("initialDelaySeconds", "hostPort"),
)


def shows_its_pods(job: Obj) -> bool:
    """A snapshot of a cluster keeps no image."""
    containers = (one for template in _templates(job) for one in dig(template, "spec", "containers") or ())
    return any("image" in (container or {}) for container in containers)


def edits_its_pods(stored: Obj, wanted: Obj) -> bool:
    return _differs(_templates(stored), _templates(wanted), ())


def may_edit_its_pods(stored: Obj, wanted: Obj) -> bool:
    """A key that the manifest lacks goes if an earlier manifest brought it, and stays if somebody else did."""
    return any(
        key not in (dig(now, *section) or ()) and not key.startswith(_NEVER_APPLIED)
        for was, now in zip(_templates(stored), _templates(wanted), strict=False)
        for section in (("metadata", "labels"), ("metadata", "annotations"), ("spec", "nodeSelector"))
        for key in map(str, dig(was, *section) or ())
    )


def _templates(job: Obj) -> list[Obj]:
    groups = (dig(job, "spec", "leaderWorkerTemplate", name) for name in ("leaderTemplate", "workerTemplate"))
    return [_with_one_account(one) for one in (dig(job, "spec", "template"), *groups) if one]


def _with_one_account(template: Obj) -> Obj:
    """A server copies the ServiceAccount between its field and that field's old name."""
    account = dig(template, "spec", "serviceAccountName") or dig(template, "spec", "serviceAccount")
    spec = template["spec"] if account else None
    return template | {"spec": spec | {"serviceAccountName": account, "serviceAccount": None}} if spec else template


def _differs(stored: object, wanted: object, path: tuple[str, ...]) -> bool:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return any(_differs(stored.get(key), wanted.get(key), (*path, key)) for key in {*stored, *wanted})
    if isinstance(stored, list) and isinstance(wanted, list):
        pairs = zip(stored, wanted, strict=False)
        return len(stored) != len(wanted) or any(_differs(was, now, path) for was, now in pairs)
    if wanted is None:
        is_filled_in = path[-1] in _FILLED_IN and not isinstance(stored, dict | list)
        return _says_something(stored, path) and not is_filled_in and set(path).isdisjoint(_SHARED)
    if stored is None:
        return _differs({}, wanted, path) if isinstance(wanted, dict) else _says_something(wanted, path)
    return stored != wanted and (set(path).isdisjoint(_OF_QUANTITIES) or not _is_same_amount(stored, wanted))


def _says_something(value: object, path: tuple[str, ...]) -> bool:
    return bool(value) or (value == 0 and path[-1] not in _DROPPED)


def _is_same_amount(stored: object, wanted: object) -> bool:
    try:
        return value_of(str(stored)) == value_of(str(wanted))
    except QuantityError:
        return False
