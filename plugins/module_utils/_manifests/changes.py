"""The changes that make objects of any kind present or absent, and the order in which they work."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .._k8s.change import Change
from .._k8s.errors import Conflict
from .._k8s.kinds import Obj, Ref, group_of, is_terminating
from .drift import counterpart, to_apply

# Webhooks come after their servers, and custom resources, which may need both, come last.
_TIERS = (
    ("CustomResourceDefinition", "Namespace"),
    (),  # every other kind of Kubernetes' own
    ("RoleBinding", "ClusterRoleBinding"),
    ("Deployment", "DaemonSet", "StatefulSet", "Job", "CronJob", "Pod"),
    ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"),
)
CUSTOM_TIER = len(_TIERS)


class Defined(NamedTuple):
    ref: Ref
    definition: Obj
    live: Obj | None


def tier_of(obj: Obj) -> int:
    group = group_of(obj)
    if "." in group and not group.endswith(".k8s.io"):
        return CUSTOM_TIER
    return next((tier for tier, kinds in enumerate(_TIERS) if obj["kind"] in kinds), 1)


def changes_to_present(defined: Iterable[Defined]) -> list[Change]:
    changes = []
    for ref, definition, live in sorted(defined, key=lambda each: tier_of(each.definition)):
        wanted = to_apply(definition, live)
        if live and is_terminating(live):
            raise Conflict(f"{ref} is being deleted", "Run again once it is gone. Nothing was written by this task.")
        if live is None or counterpart(live, wanted) != wanted:
            changes.append(Change("update" if live else "create", ref, live, wanted, force=True))
    return changes


def in_order_of_removal(defined: Iterable[Defined]) -> list[Obj]:
    return sorted((each.live for each in defined if each.live), key=tier_of)[::-1]
