"""Keeping a forecast small enough for a task's result."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator

from ...module_utils._k8s.kinds import Obj
from .._report.forecast.outline import most_affected


def fitted(forecast: Obj, most_bytes: int) -> Obj:
    """The forecast, less as little detail as need be. `truncated` counts what was left out, by part."""
    text = json.dumps(forecast)
    if len(text) <= most_bytes:
        return forecast
    small: Obj = json.loads(text)
    truncated: Counter[str] = Counter()
    for part, left_out in _cuts(small):
        truncated[part] += left_out
        small["truncated"] = dict(+truncated)
        if left_out and len(json.dumps(small)) <= most_bytes:
            break
    return small


def _cuts(forecast: Obj) -> Iterator[tuple[str, int]]:
    """From what is missed least to what is missed most. Each is made as it is asked for."""
    named = [finding for finding in forecast["findings"] if len(finding.get("workloads", ())) > 10]
    yield "findings.workloads", sum(_keep(finding, "workloads", finding["workloads"][:10]) for finding in named)
    if "timeline" in forecast:
        yield "timeline.teams", _keep(forecast["timeline"], "teams", {})
    for most in (1000, 700, 500, 300, 100, 10):
        # Some of every code, so that a thousand of one cannot crowd out an eviction loop.
        seen: Counter[str] = Counter()
        kept = []
        for finding in forecast["findings"]:
            seen[finding["code"]] += 1
            kept += [finding] * (seen[finding["code"]] <= most // 10)
        yield "findings", _keep(forecast, "findings", kept)
        if "teams" in forecast:
            yield "teams", _keep(forecast, "teams", most_affected(forecast["teams"], most))


def _keep(holder: Obj, key: str, kept: list[Obj] | Obj) -> int:
    left_out = len(holder[key]) - len(kept)
    holder[key] = kept
    return left_out
