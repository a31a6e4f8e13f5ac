"""Dividing a whole number in proportion."""

from __future__ import annotations

from collections.abc import Sequence


def apportioned(amount: int, weights: Sequence[int]) -> list[int]:
    """By largest remainder, so that the parts add up. With no weight at all, nobody gets any."""
    total = sum(weights)
    if not total:
        return [0] * len(weights)
    parts = [amount * weight // total for weight in weights]
    by_remainder = sorted(range(len(weights)), key=lambda at: -(amount * weights[at] % total))
    for at in by_remainder[: amount - sum(parts)]:
        parts[at] += 1
    return parts
