"""A host's variables, as the lookup hands them to the functions of this package."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._k8s.kinds import Obj
from .._action.arguments import plain

_ALL_VARIABLES = ("vars", "hostvars")


@dataclass(frozen=True)
class Variables:
    """To call it is to read variables strictly. The methods are for those of a user's own, which may not render."""

    raw: Mapping[str, Any]
    read: Callable[[list[str]], list[Any]]
    render: Callable[[Any], Any]
    warn: Callable[[str], None]

    def __call__(self, *names: str) -> Obj:
        defined = [name for name in names if name in self.raw]
        return dict(zip(defined, self.read(defined), strict=True))

    def texts_in(self, name: str) -> Iterator[str | None]:
        """At any depth. None stands for one that is undefined, or is vaulted with another password."""
        for leaf in _leaves(self.raw.get(name, [])):
            try:
                texts = [text for text in _leaves(plain(self.render(leaf))) if isinstance(text, str)]
            except Exception:  # a template can raise anything, and its error may quote a secret
                yield None
            else:
                yield from texts

    def used_by(self, names: Iterable[str]) -> set[str]:
        """The variables that the templates of these name, directly or through others."""
        used: set[str] = set()
        to_read = list(names)
        for name in to_read:
            templates = (one for one in _leaves(self.raw.get(name)) if isinstance(one, str) and "{" in one)
            words = {word for template in templates for word in re.findall(r"\w+", template)}
            found = {word for word in words.difference(used, _ALL_VARIABLES) if word in self.raw}
            used |= found
            to_read += found
        return used


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple, set)):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
