"""Replaying one history under many splits of the same queues."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping

from ...module_utils._kueue.quotas import with_nominal
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.history.records import History, Trial
from .._plan.world import queue_ref
from .caveats import unmodelled_on
from .figures import Measure
from .replay import OutOfTimeError, replay
from .sides import Side, route


class Trials:
    """Evicted work starts again from the beginning. All replays together get `time_limit` seconds."""

    def __init__(self, side: Side, history: History, gpu_resources: Collection[str], time_limit: float) -> None:
        self._side, self._measure = side, Measure(gpu_resources, 0, 0, resume=False)
        (self._work,), self.findings = route(history, [side])
        self._unmodelled = set(unmodelled_on(side.world, history))
        self._deadline = time.monotonic() + time_limit

    def under(self, nominal: Mapping[tuple[str, FlavorResource], int]) -> Trial | None:
        """With these nominal quotas, by ClusterQueue, in place of today's. None once the time is up."""
        world, changed = self._side.world, dict[str, dict[FlavorResource, int]]()
        for (queue, key), amount in nominal.items():
            changed.setdefault(queue, {})[key] = amount
        simulation = world.simulation.with_prompt_pods()
        queues = world.snapshot.of("ClusterQueue")
        simulation.apply(with_nominal(queues[queue_ref(name)], amounts) for name, amounts in changed.items())
        try:
            replayed = replay(simulation, self._work, out_of_time=lambda: time.monotonic() >= self._deadline)
        except OutOfTimeError:
            return None
        evicted = (run for fate in replayed.fates for run in fate.runs if run.evicted)
        doubts = [f"{feature} is not modelled" for feature in sorted(replayed.unmodelled | self._unmodelled)]
        return Trial(
            [fate.wait for fate in replayed.fates],
            sum(self._measure.gpus(run) * (run.end - run.start) for run in evicted),
            doubts + ["workloads evict one another in a loop"] * bool(replayed.looping),
        )
