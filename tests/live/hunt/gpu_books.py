"""The GPU quota of a cluster at one moment, and how much of it is admitted."""

from __future__ import annotations

from collections import Counter

from tests.live.hunt.mirror import Mirror, Obj
from tests.live.hunt.observing import holds_quota
from tests.live.hunt.scenario import GPU

Account = tuple[str, str]  # the names of a ClusterQueue and a flavor


class GpuBooks:
    def __init__(self, mirror: Mirror) -> None:
        self._workloads = list(filter(holds_quota, mirror.of("Workload")))
        self._of_cohorts = sum(map(_quota_of, mirror.of("Cohort")), Counter[Account]())
        self.nominal = sum(map(_quota_of, mirror.of("ClusterQueue")), Counter[Account]())
        self.admitted = sum(map(_charges_of, self._workloads), Counter[Account]())

    def quota_by_flavor(self) -> Counter[str]:
        return _by_flavor(self.nominal + self._of_cohorts)

    def admitted_by_flavor(self) -> Counter[str]:
        return _by_flavor(self.admitted)

    def beyond_nominal(self, flavor: str) -> list[Obj]:
        """The Workloads on the flavor, of the queues that hold more of it than their nominal quota."""
        accounts = {account for account in self.admitted - self.nominal if account[1] == flavor}
        return [each for each in self._workloads if not accounts.isdisjoint(_charges_of(each))]


def _quota_of(holder: Obj) -> Counter[Account]:
    flavors = (one for group in holder.get("spec", {}).get("resourceGroups", ()) for one in group["flavors"])
    gpus = {one["name"]: each["nominalQuota"] for one in flavors for each in one["resources"] if each["name"] == GPU}
    return Counter({(holder["metadata"]["name"], flavor): int(amount) for flavor, amount in gpus.items()})


def _charges_of(workload: Obj) -> Counter[Account]:
    admission, charges = workload["status"]["admission"], Counter[Account]()
    for each in admission["podSetAssignments"]:
        if flavor := each.get("flavors", {}).get(GPU):
            charges[admission["clusterQueue"], flavor] += int(each["resourceUsage"][GPU])
    return charges


def _by_flavor(amounts: Counter[Account]) -> Counter[str]:
    return Counter(flavor for _holder, flavor in amounts.elements())
