"""What an administrator must know before saying yes to an upgrade."""

from __future__ import annotations

from .._api.client import Client
from .._k8s.kinds import KUEUE_GROUP, dig
from .._olm.packages import as_numbers

# By the version of the Red Hat build that brings the change.
_CHANGES = {
    (1, 1): "From 1.1, a LocalQueue named default takes every new job in its namespace that names no queue.",
    (1, 3): "From 1.3, a job in a namespace without the label kueue.openshift.io/managed=true is ignored, even if it "
    "names a queue; and queues are stored as v1beta2, so v1beta1 can be read only while Kueue runs.",
    (1, 4, 1): "From 1.4.1, webhooks refuse a write to a queue or flavor that was invalid and accepted until now.",
}


def upgrade_consequences(client: Client, method: str, old: str, new: str) -> list[str]:
    lines = [
        f"Upgrade from {old or 'an unknown version'} to {new or 'an unknown version'}. There is no way back.",
        "Queues, workloads and settings are kept. While Kueue restarts nothing is admitted and submissions may fail; "
        "then the new scheduler decides, and it may preempt where the old one did not.",
    ]
    if method != "olm":
        return lines
    lines.append(
        "No upgrade joins two channels: the Subscription and the ClusterServiceVersion are deleted and made anew."
    )
    if kueue_resource_owns_crds(client):
        lines.append(
            "The Kueue resource owns the queue CRDs, and may still do so afterwards. It is not deleted here: "
            "deleting it would delete every queue and Workload."
        )
    return lines + [text for since, text in _CHANGES.items() if as_numbers(old) < since <= as_numbers(new)]


def kueue_resource_owns_crds(client: Client) -> bool:
    """As in 1.0 and 1.1."""
    crd = client.get_if_served("apiextensions.k8s.io", "CustomResourceDefinition", f"clusterqueues.{KUEUE_GROUP}")
    return any(owner["kind"] == "Kueue" for owner in dig(crd, "metadata", "ownerReferences") or ())
