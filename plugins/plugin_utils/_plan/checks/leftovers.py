"""Objects that an earlier run made, and that the input no longer has."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import counted, listing, option_text
from ..._inputs.desired_state import Desired
from ..changes import prunable
from ..world import World

_MOST_NAMED = 12  # four teams


def left_over(desired: Desired, world: World, owner: str) -> Iterator[Finding]:
    """For a plan without `prune`. An input with no objects of Kueue's, as of jobs alone, drops nothing."""
    if not (desired.is_complete and any(ref.kind != "Namespace" for ref in desired.objects)):
        return
    unwanted = sorted(
        prunable(desired.objects, world.snapshot, owner), key=lambda ref: (ref.kind != "ClusterQueue", ref)
    )
    if not unwanted:
        return
    message = (
        f'The owner "{owner}" has {counted(len(unwanted), "object")} that the input no longer has: '
        f"{listing(unwanted, _MOST_NAMED)}. Nothing is deleted unless you prune."
    )
    if open_queues := [ref.name for ref in unwanted if ref.kind == "ClusterQueue" and ref not in world.stopped]:
        message += f" So {listing(open_queues)} can still admit work, on top of the quota that the input hands out."
    remedy = (
        f"Set {option_text('prune', 'true')} to delete what was left out on purpose. If another input has it, "
        f"give that its own {option_text('owner')}."
    )
    yield Finding("left-out-of-input", "warning", str(unwanted[0]), message, remedy)
