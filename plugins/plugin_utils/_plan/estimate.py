"""Where a prediction is only an estimate."""

from __future__ import annotations

from .world import Transition


def unmodelled_in(transition: Transition) -> set[str]:
    """Features that the model lacks, wherever they bear on a workload; with no workloads, all that are there."""
    features: set[str] = set()
    for world in (transition.before, transition.after):
        features.update(world.simulation.unmodelled(world.workloads or None))
    return features
