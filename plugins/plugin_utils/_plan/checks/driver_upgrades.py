"""GPU work that NVIDIA's operator evicts when its driver's pods have to be replaced."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, dig
from ....module_utils._k8s.wording import listing
from ..pods.census import Census, Place
from ..pods.node_change import NodeChange
from ..world import Transition
from .gpu_driver import tolerations_of


def evictions_by_driver_upgrade(transition: Transition) -> Iterator[Finding]:
    """The policy's tolerations are part of the driver's pod template, and a new template counts as an upgrade."""
    earlier = transition.before.snapshot.of("ClusterPolicy")
    for ref, policy in sorted(transition.after.snapshot.of("ClusterPolicy").items()):
        if ref not in earlier or tolerations_of(earlier[ref]) == tolerations_of(policy):
            continue
        driver = dig(policy, "spec", "driver")
        if driver is not None and not _upgrades_by_itself(driver):
            continue
        keys = _gpu_work(transition)
        remedy = "Wait until that work has ended, or first set spec.driver.upgradePolicy.autoUpgrade to false."
        told = f"New tolerations make the GPU operator replace the driver's pods, under {listing(keys) or 'any work'}."
        if keys and driver:
            message = f"{told} Automatic driver upgrades are on, so it may evict that work from node after node."
            yield Finding("evicts-running-work", "risk", str(ref), message, remedy).naming(keys)
        elif keys or transition.before.snapshot.lacks("Pod"):
            message = f"{told} With automatic driver upgrades it evicts pods that use GPUs meanwhile."
            doubt = "an upgrade of the GPU driver under running work cannot be ruled out"
            yield Finding("not-judged", "warning", str(ref), message, remedy, doubt=doubt).naming(keys)


def _upgrades_by_itself(driver: Obj) -> bool:
    """An NVIDIADriver resource has tolerations of its own."""
    from_policy = driver.get("enabled") is not False and not driver.get("useNvidiaDriverCRD")
    return from_policy and dig(driver, "upgradePolicy", "autoUpgrade") is True


def _gpu_work(transition: Transition) -> list[str]:
    census = Census(NodeChange(transition.before, transition.after))
    running = (pods for pods in (*census.pods, *census.newcomers()) if pods.place in (Place.BOUND, Place.UNKNOWN))
    return sorted(
        {pods.key for pods in running if any(one.startswith("nvidia.com/") for one in pods.was.demand.resources)}
    )
