"""What a plan has beyond this moment, as titled lists of sentences: the steps of a move, and transfers."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.wording import counted, listing
from .outline import Data

_MOST_TRANSFERS = 20
_STEPS = {"pause": "Pause what would evict, in", "cut": "Cut the quota of", "raise": "Raise the quota of"}


def timetable(plan: Data) -> Iterator[tuple[str, list[str]]]:
    if move := plan.get("move"):
        yield "Steps of the gradual move", list(_steps(move))
    transfers = [one for one in plan.get("transfers") or () if one["state"] != "ended"]
    if transfers:
        rest = [f"And {counted(len(transfers) - _MOST_TRANSFERS, 'later one')}."] if transfers[_MOST_TRANSFERS:] else []
        yield "Transfers", [*map(_transfer, transfers[:_MOST_TRANSFERS]), *rest]


def _steps(move: Data) -> Iterator[str]:
    for step in move["steps"]:
        paths = {change["name"]: [field["path"] for field in change["fields"]] for change in step["changes"]}
        shifted = [name for name in paths if any(path.endswith("nominalQuota") for path in paths[name])]
        names = listing(paths if step["name"] == "pause" else shifted)
        yield f"{_STEPS[step['name']]} {names}." if names else f"Adjust the pauses in {listing(paths)}."
    if move["waits_for"]:
        yield f"Wait for work to end in {listing(wait['cluster_queue'] for wait in move['waits_for'])}."
    yield "Write the layout as it is, which ends the move."


def _transfer(transfer: Data) -> str:
    amounts = listing(f"{amount} {name}" for name, amount in transfer["resources"].items())
    start = "Now" if transfer["state"] == "active" else f"From {transfer['start']}"
    reason = f" ({transfer['reason']})" if transfer["reason"] else ""
    gift = f"{transfer['from']} gives {amounts} of {transfer['flavor']} to {transfer['to']}"
    return f"{start} until {transfer['end']}: {gift}{reason}."
