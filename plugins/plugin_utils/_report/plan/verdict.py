"""The head and the foot of a plan's reports."""

from __future__ import annotations

import re

from ..outline import Data

VERDICTS = {
    "invalid": "Invalid",
    "refused": "Refused",
    "accepted": "Risks accepted",
    "unverified": "Unverified",
    "safe": "Safe",
}


def whole_digest(plan: Data) -> str:
    """To be copied, so never cut short. Empty for a plan that cannot be approved."""
    digest = plan.get("digest") if plan["verdict"]["status"] != "invalid" else ""
    return re.sub(r"[^\w:.-]", "?", str(digest or ""), flags=re.ASCII)
