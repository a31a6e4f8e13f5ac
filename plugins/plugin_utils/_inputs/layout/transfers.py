"""Quota that one team gives to another for a period."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.quantity import amount_of, format_amount
from ....module_utils._k8s.wording import did_you_mean, listing, moment_text
from ....module_utils._kueue.quotas import nominal_of, with_nominal
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.validation.problems import KeyPath, quoted
from ....module_utils._kueue.validation.shapes import Reading
from ..desired_state import PerGpu, Transfer

Queues = Mapping[str, Obj | None]  # the ClusterQueue of each team; None for one that has errors


def transfer_of(fields: Obj, place: str, queues: Queues, path: KeyPath, reading: Reading) -> Transfer | None:
    """None if it has a fault, or rests on a team that has."""
    if reading.problems:
        return None
    flavor, giver, receiver = fields["flavor"], fields["from"], fields["to"]
    if giver == receiver:
        reading.fault((*path, "to"), "is the team that gives the quota", "Name another team.")
    if fields["end"] <= fields["start"]:
        reading.fault((*path, "end"), "is not after `start`", "Correct one of them.")
    for side in ("from", "to"):
        team = fields[side]
        if team not in queues:
            cause = f"is {quoted(team)}, which is no team of this layout{did_you_mean(team, queues)}"
            reading.fault((*path, side), cause, "Name one of `teams`.")
        elif queue := queues[team]:
            listed = nominal_of(queue)
            if missing := [name for name in fields["resources"] if (flavor, name) not in listed]:
                remedy = "Check `flavor` and `resources`, or list them in that team's `quota`, with 0 if it has none."
                reading.fault((*path, side), f"is {team}, whose quota has no {listing(missing)} of {flavor}", remedy)
    if reading.problems or not (queues[giver] and queues[receiver]):
        return None
    amounts = {(flavor, name): amount_of(name, text) for name, text in fields["resources"].items()}
    return Transfer(giver, receiver, amounts, fields["start"], fields["end"], fields.get("reason") or "", place)


def with_followers(transfer: Transfer, per_gpu: Mapping[str, Mapping[FlavorResource, PerGpu]]) -> Transfer:
    """`per_gpu` has the quotas of each team that follow its GPUs. An amount that the transfer names goes as it is."""
    following = {
        team: {
            key: one.amount * gpus
            for key, one in per_gpu.get(team, {}).items()
            if key not in transfer.amounts and (gpus := transfer.amounts.get((key[0], one.gpu)))
        }
        for team in (transfer.giver, transfer.receiver)
    }
    return replace(transfer, following=following)


def overdrafts(transfers: Sequence[Transfer], queues: Queues) -> Iterator[tuple[int, str, str]]:
    """The index of each transfer that takes more than its giver has, with the cause and the remedy."""
    blamed: set[int] = set()
    for moment, (team, key), gain in _gains_over_time(transfers):
        own = nominal_of(queues[team] or {})[key]
        if own + gain >= 0:
            continue
        taking = [
            (one.start, index)
            for index, one in enumerate(transfers)
            if one.giver == team and key in one.amounts_for(team) and one.holds_at(moment)
        ]
        if (index := max(taking)[1]) in blamed:
            continue
        blamed.add(index)
        taken = sum(transfers[each].amounts_for(team)[key] for _start, each in taking)
        others = [transfers[each].place for _start, each in taking if each != index]
        together = f", together with the one at {listing(others)}" if others else ""
        cause = (
            f"takes {format_amount(key[1], taken)} {key[1]} of {key[0]} from {team} at {moment_text(moment)}"
            f"{together}, and {team} has {format_amount(key[1], own + gain + taken)} then"
        )
        yield index, cause, f"Take less{', or keep the periods apart' * bool(others)}. If it has ended, take it out."


def with_transfers(team: str, queue: Obj, transfers: Iterable[Transfer], moment: int) -> Obj:
    gains = {key: gain for (name, key), gain in gains_at(transfers, moment).items() if name == team and gain}
    nominal = nominal_of(queue) if gains else {}
    return with_nominal(queue, {key: nominal[key] + gain for key, gain in gains.items()})


def pledged(transfers: Sequence[Transfer], moment: int) -> Counter[tuple[str, FlavorResource]]:
    """Of each team's quota at that moment, what it must keep so that no transfer ever takes more than it has."""
    now, kept = gains_at(transfers, moment), Counter[tuple[str, FlavorResource]]()
    for _moment, holding, gain in _gains_over_time(transfers):
        kept[holding] = max(kept[holding], now[holding], now[holding] - gain)
    return kept


def gains_at(transfers: Iterable[Transfer], moment: int) -> Counter[tuple[str, FlavorResource]]:
    gains: Counter[tuple[str, FlavorResource]] = Counter()
    for transfer in (one for one in transfers if one.holds_at(moment)):
        for team, sign in ((transfer.giver, -1), (transfer.receiver, 1)):
            for key, amount in transfer.amounts_for(team).items():
                gains[team, key] += sign * amount
    return gains


def _gains_over_time(transfers: Sequence[Transfer]) -> Iterator[tuple[int, tuple[str, FlavorResource], int]]:
    """An end counts too: a team may have passed on what it is now to give back."""
    for moment in sorted({each for one in transfers for each in (one.start, one.end)}):
        yield from ((moment, holding, gain) for holding, gain in gains_at(transfers, moment).items())
