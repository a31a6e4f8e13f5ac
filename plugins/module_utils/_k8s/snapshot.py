"""What was read from a cluster, or from files that stand for one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from .kinds import Obj, Ref, ref_of


@dataclass(frozen=True)
class Snapshot:
    """Never altered. Kueue's objects are in their v1beta2 form, whichever version the cluster serves."""

    objects: Mapping[str, Mapping[Ref, Obj]] = field(default_factory=dict)  # by kind
    cluster_id: str = ""  # the UID of the namespace kube-system
    server: str = ""
    served: Mapping[str, str] | None = None  # apiVersion by kind, less those not installed; None if unknown
    unreadable: Mapping[str, str] = field(default_factory=dict)  # why, by kind
    unseen: Mapping[str, str] = field(default_factory=dict)  # the same for kinds that only some plans need: see `lacks`
    deadlines: Mapping[str, Obj] = field(default_factory=dict)  # by job, as most are not among the objects
    had_ended_pods: bool = False  # files had some, which are left out
    # The rest is no part of the cluster's state.
    is_from_files: bool = field(default=False, compare=False)  # and not from a cluster, or empty
    taken_at: int | None = field(default=None, compare=False)  # in seconds since the epoch, if it was saved with that
    age: int | None = field(default=None, compare=False)  # the seconds from then until it was opened

    def of(self, kind: str) -> Mapping[Ref, Obj]:
        return self.objects.get(kind, {})

    def lacks(self, kind: str) -> bool:
        """Whether the cluster may have pods, jobs, volumes or ResourceQuotas of this kind that are not here.

        Format 1 had none of them. Plain files are taken to hold all that there is.
        """
        is_format_1 = self.served is not None and "Pod" not in self.served
        return is_format_1 or kind in self.unseen or kind in self.unreadable

    @property
    def lists_pods(self) -> bool:
        """Plain files without a single pod were more likely saved without them than from an idle cluster."""
        return not self.lacks("Pod") and (self.served is not None or self.had_ended_pods or bool(self.of("Pod")))

    def get(self, ref: Ref) -> Obj | None:
        return self.of(ref.kind).get(ref)

    def named(self, kind: str) -> dict[str, Obj]:
        """The objects of a cluster-scoped kind, by name."""
        return {ref.name: obj for ref, obj in self.of(kind).items()}

    @cached_property
    def local_queue_names(self) -> dict[str, list[str]]:
        """By namespace, sorted."""
        names: dict[str, list[str]] = {}
        for ref in sorted(self.of("LocalQueue")):
            names.setdefault(ref.namespace, []).append(ref.name)
        return names

    def changed(self, put: Iterable[Obj] = (), removed: Iterable[Ref] = ()) -> Snapshot:
        """A snapshot with these objects put in and those taken out. Other kinds are shared, not copied."""
        kinds: dict[str, dict[Ref, Obj]] = {}

        def editable(kind: str) -> dict[Ref, Obj]:
            if kind not in kinds:
                kinds[kind] = dict(self.of(kind))
            return kinds[kind]

        for obj in put:
            editable(obj["kind"])[ref_of(obj)] = obj
        for ref in removed:
            editable(ref.kind).pop(ref, None)
        return replace(self, objects={**self.objects, **kinds})
