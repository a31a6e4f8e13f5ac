"""What a row of the table of judges says, and how the row for a field is found."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ....module_utils._k8s.finding import Finding

Check = Callable[[Any], Iterable[Finding]]

# Beside its fields, a kind may have a row for each of these. One for CREATE covers all the fields of a new object.
CREATE, DELETE = "(create)", "(delete)"
EVERY_FIELD = EVERY_KIND = "*"


class Judge(NamedTuple):
    """Exactly one of the first three is set."""

    checks: tuple[Check, ...] = ()
    harmless: str = ""  # why it cannot touch running work
    gap: str = ""  # what it may do, which nothing judges
    unless: tuple[object, ...] = ()  # the new values that cannot do that


# By dotted path, without the positions in lists. A path that ends in `.*` covers all that is below it.
Rows = Mapping[str, Judge]


def by(*checks: Check) -> Judge:
    return Judge(checks=checks)


def harmless(reason: str) -> Judge:
    return Judge(harmless=reason)


def not_judged(effect: str, unless: tuple[object, ...] = ()) -> Judge:
    return Judge(gap=effect, unless=unless)


def each(prefix: str, names: str, judge: Judge) -> Rows:
    return {f"{prefix}{name}": judge for name in names.split()}


def whole(judge: Judge) -> Rows:
    return dict.fromkeys((CREATE, DELETE, EVERY_FIELD), judge)


def judges_of(rows: Rows, path: str) -> list[Judge]:
    """Several where a whole section or list has changed, and none where the table has no row."""
    path = re.sub(r"\[[^]]*]", "", path)
    if path in rows:
        return [rows[path]]
    if path in (CREATE, DELETE):
        return []
    if path == EVERY_FIELD:  # any of them may have changed
        return [judge for key, judge in rows.items() if key not in (CREATE, DELETE)]
    below = [judge for key, judge in rows.items() if key.startswith(f"{path}.")]
    above = [key for key in rows if key.endswith("*") and path.startswith(key[:-1])]
    return below or [rows[key] for key in sorted(above, key=len)[-1:]]
