"""Kubernetes' syntaxes for names."""

from __future__ import annotations

import re
from typing import NamedTuple


class Syntax(NamedTuple):
    pattern: str  # also goes into the layout's JSON Schema, so it must be valid in ECMAScript too
    longest: int | None = None  # where the pattern does not limit the length

    def matches(self, text: str) -> bool:
        return (self.longest is None or len(text) <= self.longest) and bool(re.fullmatch(self.pattern, text))


_NAME_PART = "[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"

# A namespace or a pod set.
DNS_LABEL = Syntax("[a-z0-9](?:[-a-z0-9]*[a-z0-9])?", 63)
# The name of most objects, and an API group.
DNS_SUBDOMAIN = Syntax(rf"{DNS_LABEL.pattern}(?:\.{DNS_LABEL.pattern})*", 253)
# The key of a label or taint, and a resource's name.
QUALIFIED_NAME = Syntax(f"(?:(?=[^/]{{1,253}}/){DNS_SUBDOMAIN.pattern}/)?{_NAME_PART}", 317)
# The value of a label or taint. It may be empty.
LABEL_VALUE = Syntax(f"(?:{_NAME_PART})?")
