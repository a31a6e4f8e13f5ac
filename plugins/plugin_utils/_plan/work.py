"""A snapshot's pods, by the job that each belongs to, whether Kueue manages it or not."""

from __future__ import annotations

from functools import cached_property

from ...module_utils._k8s.kinds import Obj, Ref, controlling_owner, labels_of, ref_of
from ...module_utils._k8s.snapshot import Snapshot

_TEMPLATE_HASH = "pod-template-hash"


class Work:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def pods(self) -> dict[Ref, list[Obj]]:
        """By the last of `owners`."""
        by_job: dict[Ref, list[Obj]] = {}
        for _ref, pod in sorted(self._snapshot.of("Pod").items()):
            by_job.setdefault(self.owners(pod)[-1], []).append(pod)
        return by_job

    def owners(self, obj: Obj) -> list[Ref]:
        """The object, what made it, and so on. A CronJob's runs are jobs in their own right."""
        chain = [ref_of(obj)]
        made: Obj | None = obj
        while made and (owner := controlling_owner(made)) and owner.get("kind") != "CronJob":
            ref = Ref(str(owner.get("kind")), chain[0].namespace, str(owner.get("name")))
            suffix = f"-{labels_of(made).get(_TEMPLATE_HASH)}"
            if ref.kind == "ReplicaSet" and ref.name.endswith(suffix):
                ref = Ref("Deployment", ref.namespace, ref.name.removesuffix(suffix))
            if ref in chain:
                break
            chain.append(ref)
            made = self._snapshot.get(ref)
        return chain
