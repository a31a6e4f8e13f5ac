"""Which release of KueueViz fits a Kueue."""

from __future__ import annotations

import re

from ...module_utils._kueue.releases import RELEASES, version_numbers, version_text
from .options import Read

_FIRST_WITH_LOGIN = "0.17"


def release(read: Read, kueue_version: str, *, oldest: str) -> str:
    """Empty for a Kueue that is not known."""
    tags = {version_text(row.version): row.tag for row in RELEASES}
    if kueue_version not in tags:
        return ""
    return max(tags[kueue_version], oldest, key=version_numbers)


def refusal(read: Read, chosen: str, asked_for: str, *, lacks_domain: bool, login: bool) -> str:
    """Why the chosen release cannot be installed as the variables ask, or nothing."""
    if not (numbers := re.match(r"[0-9]+\.[0-9]+\.[0-9]+", chosen)):
        return (
            f"No release of KueueViz is known for '{asked_for}'. "
            "Set kueue_viz_version to one that matches your Kueue, such as 0.18.6."
        )
    if lacks_domain:
        return (
            "Routes need kueue_viz_domain, which `oc get ingresses.config/cluster -o jsonpath={.spec.domain}` prints."
        )
    if login and version_numbers(numbers[0]) < version_numbers(_FIRST_WITH_LOGIN):
        return (
            f"KueueViz {chosen} has no login; {_FIRST_WITH_LOGIN} is the first that has. Use a port-forward, or set "
            "kueue_viz_login to false to let everyone who reaches the Route read the workloads of every namespace."
        )
    return ""
