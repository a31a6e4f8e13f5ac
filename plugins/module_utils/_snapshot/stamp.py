"""The time in a saved snapshot. It is no part of the cluster's state, so a new time alone is no change."""

from __future__ import annotations

import re

from .._api.client import compact_json
from .._k8s.wording import moment_text
from .reading import SNAPSHOT_HEADER

_START = compact_json(SNAPSHOT_HEADER)[:-1].encode()
_STAMPED_START = re.compile(re.escape(_START) + rb',"taken_at":"[^"]*"')


def stamped(snapshot: bytes, seconds: int) -> bytes:
    return snapshot.replace(_START, _START + f',"taken_at":"{moment_text(seconds)}"'.encode(), 1)


def unstamped(snapshot: bytes) -> bytes:
    start = _STAMPED_START.match(snapshot)
    return _START + snapshot[start.end() :] if start else snapshot
