"""CPU and memory follow the GPUs, so that a team keeps enough of them for the GPUs that it keeps."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Ref
from ...module_utils._kueue.specs import FlavorResource
from .nodes import rounded_down
from .situation import NO_QUOTA, Moves, Situation, Slot, moves_of


def in_proportion(situation: Situation, moves: Moves) -> Moves:
    """The same gains. Those who give GPUs give their share of the rest, and what is idle makes up the difference."""
    gains, shares = dict(moves), _shares(situation, moves)
    for key in sorted({key for (_ref, key), _gain in moves if not is_accelerator(key[1])}):
        nominal = situation.nominal[key]
        givers = [ref for ref in nominal if ref != NO_QUOTA and gains.get((ref, key), 0) <= 0]
        left, given = -sum(gains.get((ref, key), 0) for ref in givers), Counter[Ref]()
        by_share = [(ref, rounded_down(key[1], int(nominal[ref] * shares[ref, key[0]]))) for ref in givers]
        idle = [(ref, nominal[ref] - situation.usage(ref, key)) for ref in givers]
        for offers in (by_share, idle):
            for ref, most in sorted(offers, key=lambda offer: (given[offer[0]] - offer[1], offer[0])):
                more = max(0, min(left, min(most, nominal[ref] - situation.least(ref, key)) - given[ref]))
                given[ref], left = given[ref] + more, left - more
        if not left:
            gains |= {(ref, key): -given[ref] for ref in givers}
    return moves_of(gains)


def by_per_gpu(situation: Situation, moves: Moves) -> Moves:
    """The same GPUs, and with each of them what `per_gpu` says. A team that names its amounts is paid in kind."""
    gains = dict(moves)
    for key, followers in situation.following.items():
        nominal, rules = situation.nominal[key], set(followers.values())
        wanted = Counter[Ref]()
        for (ref, of), gain in moves:  # each holder of any move gets an entry, so its own move of this is replaced
            wanted[ref] += sum(gain * one.amount for one in rules if of == (key[0], one.gpu))
        if followers.keys().isdisjoint(ref for (ref, of), _gain in moves if of == key or wanted[ref]):
            continue
        wanted[NO_QUOTA] = max(wanted[NO_QUOTA], -nominal.get(NO_QUOTA, 0))
        if all(ref in nominal for ref, gain in wanted.items() if gain):  # or the flavor's total would change
            gains |= {(ref, key): gain for ref, gain in wanted.items()}
    return moves_of(gains)


def unfollowed(situation: Situation, moves: Moves) -> list[Slot]:
    """The quotas that the layout has to name after this move, since `per_gpu` would give other amounts."""
    gains = Counter(dict(moves))
    return sorted(
        (ref, key)
        for key, followers in situation.following.items()
        for ref in followers.keys() & {ref for ref, _key in gains}
        if gains[ref, key] != followers[ref].amount * gains[ref, (key[0], followers[ref].gpu)]
    )


def disproportion(situation: Situation, moves: Moves) -> Fraction:
    """The most by which anybody gives a larger part of a resource than of their GPUs."""
    shares = _shares(situation, moves)
    given = (
        Fraction(-gain, situation.nominal[key][ref]) - shares[ref, key[0]]
        for (ref, key), gain in moves
        if gain < 0 and ref != NO_QUOTA and not is_accelerator(key[1])
    )
    return max([Fraction(0), *given])


def bare_gpus(situation: Situation, moves: Moves) -> Iterator[Slot]:
    """The quotas that the move leaves at 0 beside GPUs of the same team, where that is new."""
    gains = dict(moves)

    def is_bare(ref: Ref, key: FlavorResource, moved: bool) -> bool:
        amounts = {
            of: nominal[ref] + moved * gains.get((ref, of), 0)
            for of, nominal in situation.nominal.items()
            if of[0] == key[0] and ref in nominal
        }
        return not amounts[key] and any(amount for of, amount in amounts.items() if is_accelerator(of[1]))

    teams = sorted({ref for ref, _key in gains if ref.kind == "ClusterQueue"})
    others = [(ref, key) for ref in teams for key in situation.nominal if not is_accelerator(key[1])]
    for ref, key in others:
        if ref in situation.nominal[key] and is_bare(ref, key, True) and not is_bare(ref, key, False):
            yield ref, key


def _shares(situation: Situation, moves: Moves) -> dict[tuple[Ref, str], Fraction]:
    """The part of its GPUs of each flavor that each holder gives."""
    shares: dict[tuple[Ref, str], Fraction] = defaultdict(Fraction)
    for (ref, key), gain in moves:
        if gain < 0 and is_accelerator(key[1]):
            shares[ref, key[0]] = max(shares[ref, key[0]], Fraction(-gain, situation.nominal[key][ref]))
    return shares
