"""The shapes of Kueue's own scalability tests: test/performance/scheduler/configs in its repository."""

from __future__ import annotations

from typing import NamedTuple

from plugins.module_utils._k8s.kinds import Obj
from plugins.module_utils._kueue.workload import PodSet, Workload
from plugins.plugin_utils._inputs.history.records import Work
from tests.live.manifests import LOCAL_QUEUE, kueue_object, resource_group, team

# The CPUs and the priority of each class of workload.
CLASSES = {"small": (1, 50), "medium": (5, 100), "large": (20, 200)}


class Stream(NamedTuple):
    """The workloads of one class in one queue. Times are in milliseconds."""

    workloads: int
    every: int
    runs: int


class Shape(NamedTuple):
    cohorts: int
    queues: int  # in each cohort
    streams: tuple[Stream, Stream, Stream]  # in the order of CLASSES

    def cut(self, divisor: int) -> Shape:
        """Only the first part of each stream."""
        small, medium, large = (one._replace(workloads=one.workloads // divisor) for one in self.streams)
        return self._replace(streams=(small, medium, large))

    def slowed(self, factor: int) -> Shape:
        small, medium, large = (Stream(one.workloads, one.every * factor, one.runs * factor) for one in self.streams)
        return self._replace(streams=(small, medium, large))

    def queue_names(self, prefix: str) -> dict[str, str]:
        """Each with its cohort."""
        return {
            f"{prefix}cq-{cohort}-{queue}": f"{prefix}cohort-{cohort}"
            for cohort in range(self.cohorts)
            for queue in range(self.queues)
        }

    def objects(self, prefix: str = "") -> list[Obj]:
        flavor = f"{prefix}flavor"
        groups = [resource_group({flavor: {"cpu": {"nominalQuota": "20", "borrowingLimit": "100"}}})]
        preemption = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}
        objects = [kueue_object("ResourceFlavor", flavor)]
        for name, cohort in self.queue_names(prefix).items():
            objects += team(name, cohortName=cohort, resourceGroups=groups, preemption=preemption)
        return objects

    def work(self, prefix: str = "") -> list[Work]:
        """In order of arrival. A key is namespace/class-number."""
        work = []
        for (name, (cpus, priority)), stream in zip(CLASSES.items(), self.streams, strict=True):
            pod_sets = (PodSet("main", 1, (("cpu", cpus * 1000),)),)
            for queue in self.queue_names(prefix):
                for number in range(1, stream.workloads + 1):
                    workload = Workload(f"{queue}/{name}-{number}", queue, LOCAL_QUEUE, priority, pod_sets)
                    work.append(Work(workload, number * stream.every, stream.runs))
        return sorted(work, key=lambda one: one.arrival)


def class_of(key: str) -> str:
    return key.partition("/")[2].partition("-")[0]


BASELINE = Shape(5, 6, (Stream(350, 100, 200), Stream(100, 500, 500), Stream(50, 1200, 1000)))
LARGE = Shape(10, 100, (Stream(35, 60, 150), Stream(11, 300, 350), Stream(4, 700, 700)))
