"""Small random clusters that use every policy, drawn from a seed."""

import random
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._kueue.installation import PREEMPTION_STRATEGIES, Installation
from plugins.module_utils._kueue.releases import KUEUE_OF_RHBOK
from plugins.plugin_utils._scheduler.simulation import Simulation
from tests.unit.plugin_utils._scheduler.builders import flavor, group, job, obj, pods, team

PRIORITIES = (0, 10, 20, 30)


def seeded(examples):
    """Runs a test with the same seeds every time."""
    return lambda test: settings(max_examples=examples, derandomize=True, deadline=None, database=None)(
        given(seed=st.integers(0, 2**32))(test)
    )


class Cluster:
    def __init__(self, seed, **installation):
        self.random = pick = random.Random(seed)
        strategies = pick.choice([PREEMPTION_STRATEGIES, PREEMPTION_STRATEGIES[:1], PREEMPTION_STRATEGIES[1:]])
        drawn = Installation(pick.choice(list(KUEUE_OF_RHBOK.values())), pick.random() < 0.4, strategies)
        self.installation = replace(drawn, **installation)
        self.flavors = ["a", "b"][: pick.choice([1, 1, 2])]
        self.resources = pick.choice([["gpu"], ["gpu", "memory"], ["gpu", "memory"], ["gpu", "pods"]])
        self.names = [f"team-{number}" for number in range(pick.randint(2, 4))]
        self.objects = [flavor(name) for name in self.flavors]
        cohorts = ["root"]
        if pick.random() < 0.4:
            cohorts += ["left", "right"]
            for name in cohorts[1:]:
                quotas = self._groups(limits=True) if pick.random() < 0.5 else []
                self.objects.append(obj("Cohort", name, parentName="root", resourceGroups=quotas))
        for name in self.names:
            self.objects += self._team(name, pick.choice(cohorts) if pick.random() < 0.9 else None)
        self.jobs = [self.job(f"w{number}") for number in range(pick.randint(4, 14))]

    def _groups(self, limits):
        def quota():
            nominal = self.random.randint(0, 5)
            fields = {"nominalQuota": nominal}
            if limits and self.random.random() < 0.2:
                fields["borrowingLimit"] = self.random.randint(0, 4)
            if limits and self.random.random() < 0.2:
                fields["lendingLimit"] = self.random.randint(0, nominal)
            return fields

        return [group(**{name: {resource: quota() for resource in self.resources} for name in self.flavors})]

    def _team(self, name, cohort):
        choice = self.random.choice
        preemption = {
            "reclaimWithinCohort": choice(["Never", "LowerPriority", "Any", "Any"]),
            "withinClusterQueue": choice(["Never", "LowerPriority", "LowerOrNewerEqualPriority"]),
        }
        if preemption["reclaimWithinCohort"] != "Never" and self.random.random() < 0.3:
            preemption["borrowWithinCohort"] = {"policy": "LowerPriority", "maxPriorityThreshold": choice([None, 10])}
        return team(
            name,
            cohort=cohort,
            resourceGroups=self._groups(limits=cohort is not None),
            preemption=preemption,
            queueingStrategy=choice(["BestEffortFIFO"] * 4 + ["StrictFIFO"]),
            fairSharing={"weight": choice([1, 1, 2, "500m", 0])},
            flavorFungibility={
                "whenCanBorrow": choice(["MayStopSearch", "TryNextFlavor"]),
                "whenCanPreempt": choice(["MayStopSearch", "TryNextFlavor"]),
            },
        )

    def job(self, key):
        pick = self.random
        wanted = [name for name in self.resources if name != "pods"]
        pod_sets = tuple(
            pods(
                pick.randint(1, 3),
                f"set-{number}",
                pick.choice([None, None, None, 1]),
                **{name: pick.randint(1, 2) for name in pick.sample(wanted, pick.randint(1, len(wanted)))},
            )
            for number in range(pick.choice([1, 1, 1, 2]))
        )
        return job(key, pick.choice(self.names), pick.choice(PRIORITIES), pod_sets)

    def empty(self):
        return Simulation(self.installation, self.objects, [])

    def history(self, simulation):
        """Submits the jobs, ends some on the way, and yields how each step settled."""
        pick = random.Random(len(self.jobs))
        for workload in self.jobs:
            simulation.submit(workload)
            if pick.random() < 0.25:
                simulation.remove(pick.choice(sorted(simulation.keys())))
            yield simulation.settle()

    def busy(self):
        simulation = self.empty()
        list(self.history(simulation))
        return simulation


def view(simulation):
    """All that a caller can see, but for explanations."""
    workloads = {key: simulation.workload(key) for key in sorted(simulation.keys())}
    return workloads, simulation.queue_statuses()
