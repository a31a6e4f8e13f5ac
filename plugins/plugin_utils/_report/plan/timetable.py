"""What a plan has beyond this moment, as titled lists of sentences: the steps of a move, and transfers."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.wording import counted, listing
from ..._plan.gradual.telling import ending_of, unchecked_of
from ..outline import Data, left_out

_MOST_TRANSFERS = 20
_PAUSES = ("preemption", "borrowing", "admission")
_STEPS = {"pause": "Pause what would evict, in", "cut": "Cut the quota of", "raise": "Raise the quota of"}


def timetable(plan: Data) -> Iterator[tuple[str, list[str]]]:
    if move := plan.get("move"):
        yield "Steps of the gradual move", list(_steps(move))
    transfers = [one for one in plan.get("transfers") or () if one["state"] != "ended"]
    if transfers:
        rest = transfers[_MOST_TRANSFERS:]
        more = [left_out(f"And {counted(len(rest), 'later one')}")] if rest else []
        yield "Transfers", [*map(_transfer, transfers[:_MOST_TRANSFERS]), *more]


def step_in_words(step: Data, move: Data) -> str:
    new = [change for change in step["changes"] if change["action"] == "create"]
    fields = [(one["name"], field) for one in step["changes"] if one["action"] != "create" for field in one["fields"]]
    written = list(dict.fromkeys(name for name, _field in fields))
    shifted = dict.fromkeys(name for name, field in fields if field["path"].endswith("nominalQuota"))
    held = [name for name, field in fields if (field["path"], field["after"]) == ("spec.stopPolicy", "Hold")]
    names = listing(written if step["name"] == "pause" else shifted)
    sentences = [f"{_STEPS[step['name']]} {names}."] if names else []
    sentences += [_creation(new, move)] if new else []
    sentences = sentences or [f"Adjust the pauses in {listing(written)}."]
    return " ".join(sentences) + (f" Hold {listing(held)}." if held else "")


def _creation(changes: list[Data], move: Data) -> str:
    queues = [change["name"] for change in changes if change["kind"] == "ClusterQueue"]
    if not queues:
        return f"Create {counted(len(changes), 'object')}."
    paused = [name for name in queues if any(name in move[f"pauses_{what}"] for what in _PAUSES)]
    too = f", and pause {'it' if len(queues) == 1 else listing(paused)} too" if paused else ""
    return f"Create {listing(queues)}{too}."


def _steps(move: Data) -> Iterator[str]:
    yield from (step_in_words(step, move) for step in move["steps"])
    if unchecked := unchecked_of(move["waits_for"]):
        yield f"Wait for the admission checks of {listing(unchecked)}. Then take the steps that are left."
    if ending := ending_of(move["waits_for"]):
        yield f"Wait for work to end in {listing(wait['cluster_queue'] for wait in ending)}."
    yield "Write the layout as it is, which ends the move."


def _transfer(transfer: Data) -> str:
    amounts = listing(f"{amount} {name}" for name, amount in transfer["resources"].items())
    start = "Now" if transfer["state"] == "active" else f"From {transfer['start']}"
    reason = f" ({transfer['reason']})" if transfer["reason"] else ""
    gift = f"{transfer['from']} gives {amounts} of {transfer['flavor']} to {transfer['to']}"
    return f"{start} until {transfer['end']}: {gift}{reason}."
