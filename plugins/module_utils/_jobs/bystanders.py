"""Objects with pods that are none of Kueue's business, such as an exporter beside the queues in an overlay."""

from __future__ import annotations

from .._k8s.capacity import is_any_accelerator
from .._k8s.kinds import Obj, dig
from .._k8s.snapshot import Snapshot
from .cursor import mappings_in
from .families.openshift_ai import PROFILE_ANNOTATION
from .ignored_labels import stated_labels


def is_bystander(job: Obj, why_ignored: str, snapshot: Snapshot) -> bool:
    """Of a job that Kueue ignores: nothing suggests that anybody meant it to be queued."""
    has_queue = dig(job, "metadata", "namespace") in snapshot.local_queue_names
    if why_ignored != "FrameworkDisabled" and (has_queue or why_ignored not in ("NamespaceNotOptedIn", "NoQueueName")):
        return False
    waits = any(str(part.get("suspend")).lower() == "true" for _path, part in mappings_in(job.get("spec")))
    names_one = any(stated_labels(job)) or dig(job, "metadata", "annotations", PROFILE_ANNOTATION)
    return not (waits or names_one or _asks_for_devices(job))


def _asks_for_devices(job: Obj) -> bool:
    return any(
        part.get("resourceClaims")
        or path[-1:] == ("gpu",)  # as a SparkApplication does
        or (path[-1:] in (("requests",), ("limits",)) and any(is_any_accelerator(str(name)) for name in part))
        for path, part in mappings_in(job.get("spec"))
    )
