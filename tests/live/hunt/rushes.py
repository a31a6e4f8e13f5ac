"""Later submissions, which show whom the queues can evict and how much they can admit."""

from __future__ import annotations

from itertools import count

from tests.live.hunt.cluster import PodCluster
from tests.live.hunt.gpu_books import GpuBooks
from tests.live.hunt.manifests import ABOVE_ALL, RUSH, rush_workload
from tests.live.hunt.mirror import Obj
from tests.live.hunt.observing import holds_quota, key_of, work_name

RECLAIMING = ("Never", "LowerPriority", "Any")


class Rushes:
    def __init__(self, cluster: PodCluster, priority_class: str | None) -> None:
        self._cluster, self._mirror, self._numbers = cluster, cluster.mirror, count()
        local_queues = sorted(self._mirror.of("LocalQueue"), key=key_of)
        self._entrances = {each["spec"]["clusterQueue"]: each for each in local_queues}
        self.queues = sorted(self._entrances)
        values = {each["metadata"]["name"]: each["value"] for each in self._mirror.of("WorkloadPriorityClass")}
        self._priority = values.get(priority_class, ABOVE_ALL)

    def take_all(self, queue: str) -> None:
        """Asks for every GPU that there is quota for."""
        self._take(queue, GpuBooks(self._mirror).quota_by_flavor().total(), {})

    def take_nominal_quotas(self) -> None:
        """The queues that can reclaim come last, when the others have left nothing idle."""
        labels = {
            each["metadata"]["name"]: each["spec"].get("nodeLabels", {}) for each in self._mirror.of("ResourceFlavor")
        }
        ranks = {
            each["metadata"]["name"]: RECLAIMING.index(
                each["spec"].get("preemption", {}).get("reclaimWithinCohort", "Never")
            )
            for each in self._mirror.of("ClusterQueue")
        }
        accounts = [account for account in GpuBooks(self._mirror).nominal if account[0] in self._entrances]
        for queue, flavor in sorted(accounts, key=lambda account: (ranks[account[0]], account)):
            books = GpuBooks(self._mirror)
            self._take(queue, books.nominal[queue, flavor] - books.admitted[queue, flavor], labels[flavor])

    def withdraw(self) -> None:
        for workload in self._mirror.of("Workload"):
            if work_name(workload) == RUSH:
                self._delete(workload)

    def _take(self, queue: str, gpus: int, node_labels: Obj) -> None:
        for _ in range(gpus):
            workload = rush_workload(self._entrances[queue], next(self._numbers), self._priority, node_labels)
            if not self._gets_quota(workload):
                self._delete(workload)  # or it would be admitted as the rush ends
                break

    def _gets_quota(self, workload: Obj) -> bool:
        def has_it() -> bool:
            return any(key_of(each) == key_of(workload) and holds_quota(each) for each in self._mirror.of("Workload"))

        self._cluster.client.create(workload)
        self._cluster.settle(until=has_it)
        return has_it()

    def _delete(self, workload: Obj) -> None:
        self._cluster.client.delete("Workload", workload["metadata"]["name"], workload["metadata"]["namespace"])
