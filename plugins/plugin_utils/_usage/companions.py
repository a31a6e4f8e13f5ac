"""What has to change together with a team's GPU quota."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ...module_utils._kueue.specs import FlavorResource, QuotaSpec


def amounts_per_gpu(
    specs: Sequence[QuotaSpec], key: FlavorResource, pooled: Collection[FlavorResource]
) -> dict[str, int]:
    """Of the flavor's other resources, those that every queue has in one proportion to its GPUs, as `per_gpu` gives.

    GPUs that moved without them could not be used. With two kinds of GPU in a flavor, nothing says which they follow.
    """
    largest = max(specs, key=lambda spec: spec.quotas[key].nominal).quotas
    if not largest[key].nominal or any(other[0] == key[0] and other != key for other in pooled):
        return {}
    each = {other: quota.nominal // largest[key].nominal for other, quota in largest.items() if other[0] == key[0]}
    return {
        other[1]: amount
        for other, amount in sorted(each.items())
        if other != key
        and amount
        and all(
            other in spec.quotas and spec.quotas[other].nominal == amount * spec.quotas[key].nominal for spec in specs
        )
    }


def lowers_lending_limit(spec: QuotaSpec, nominal: Mapping[FlavorResource, int]) -> bool:
    """Kueue refuses a lending limit above the nominal quota."""
    return any((spec.quotas[key].lending_limit or 0) > amount for key, amount in nominal.items())
