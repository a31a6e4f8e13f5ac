"""Which release of KueueViz fits a Kueue."""

from __future__ import annotations

from ...module_utils._kueue.releases import RELEASES, version_numbers, version_text
from .options import Read


def release(read: Read, kueue_version: str, *, oldest: str) -> str:
    """Empty for a Kueue that is not known."""
    tags = {version_text(row.version): row.tag for row in RELEASES}
    if kueue_version not in tags:
        return ""
    return max(tags[kueue_version], oldest, key=version_numbers)
