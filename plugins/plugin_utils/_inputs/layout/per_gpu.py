"""A flavor's `per_gpu`: the quota that follows a team's GPUs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.quantity import amount_of, format_amount
from ..desired_state import PerGpu


def gpus_among(resources: Collection[str], per_gpu: Collection[str]) -> list[str]:
    """A device of a make that is not known counts where there is no other."""
    devices = [name for name in resources if "/" in name and name not in per_gpu]
    return list(filter(is_accelerator, devices)) or devices


def followers(resources: Collection[str], per_gpu: Collection[str], quota: Iterable[Collection[str]]) -> list[str]:
    """What `per_gpu` adds to an entry with these resources. `quota` has the resources of each entry of the team.

    Kueue has each resource in one group only, so one that the team names in an entry without these GPUs stays there.
    """
    gpus = gpus_among(resources, per_gpu)
    elsewhere = {name for others in quota if not any(gpu in others for gpu in gpus) for name in others}
    return [name for name in per_gpu if name not in resources and name not in elsewhere] if gpus else []


def amounts_for(resource: str, per_gpu: PerGpu, gpus: Mapping[str, str | None]) -> Obj:
    """The nominal quota and the limits, from those of the GPUs. One that has an error gives none."""
    counts = {key: amount_of(per_gpu.gpu, text) if text else -1 for key, text in gpus.items()}
    return {key: format_amount(resource, n * per_gpu.amount) if n >= 0 else None for key, n in counts.items()}
