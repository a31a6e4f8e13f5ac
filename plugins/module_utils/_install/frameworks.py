"""Which list of frameworks a controller starts with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj
from .._k8s.wording import listing, nearest, option_text
from .._kueue.controller import image_of, stated_version, tag_of
from .._kueue.frameworks import FRAMEWORK_OF_INTEGRATION, FRAMEWORKS
from .._kueue.releases import (
    DEFAULT_KUEUE,
    KUEUE_OF_RHBOK,
    NEWER_KUEUE,
    NEWEST_KUEUE,
    Version,
    kueue_of_rhbok,
    modelled,
    since,
    version_numbers,
    version_text,
)


class Build(NamedTuple):
    """Which Kueue the settings are for. One whose version is None is refused nothing."""

    red_hat: bool
    version: Version | None  # of Kueue itself
    assumed: Version = DEFAULT_KUEUE  # whose defaults hold if that is None

    @classmethod
    def of_operator(cls, operator_version: str) -> Build:
        build = version_numbers(operator_version)
        return cls(True, kueue_of_rhbok(build), NEWER_KUEUE if build[:2] > max(KUEUE_OF_RHBOK) else DEFAULT_KUEUE)

    @classmethod
    def of_controller(cls, controller: Obj) -> Build:
        """Upstream's. Where it states no version, a tag that looks like one of Kueue's will do."""
        tagged = version_numbers(tag_of(image_of(controller)))
        return cls(False, stated_version(controller) or (modelled(tagged) if tagged[:1] == NEWEST_KUEUE[:1] else None))

    @property
    def likely_version(self) -> Version:
        return self.version or self.assumed

    def has(self, first: Version) -> bool:
        return self.version is None or self.version >= first

    def name_since(self, first: Version) -> str:
        if self.red_hat:
            oldest = min(build for build, upstream in KUEUE_OF_RHBOK.items() if upstream >= first[:2])
            return f"Red Hat build of Kueue {version_text(oldest)}"
        return f"Kueue {version_text(first)}"

    def lacks(self, what: str, first: Version) -> str:
        return f"{what} needs {self.name_since(first)}, and this is {self.name_since(self.version or first)}"


@dataclass(frozen=True)
class DesiredFrameworks:
    required: Sequence[str] = ()
    if_available: Sequence[str] = ()  # where this Kueue knows them and their controller is there
    if_known: Sequence[str] = ()  # where this Kueue knows them: another role brings their controller
    removed: Sequence[str] = ()


class Choice(NamedTuple):
    frameworks: list[str]  # the whole list
    asked: list[str]  # those asked for that are in it
    notes: list[str]


def choose_frameworks(
    current: Sequence[str], desired: DesiredFrameworks, build: Build, has_controller: Callable[[str], bool]
) -> Choice:
    """What is there stays, in its order, unless it is named for removal."""
    _check_names(desired, current, build)
    offered = [name for name in (*desired.if_known, *desired.if_available) if name not in desired.removed]
    unknown = [name for name in offered if _obstacle(name, build)]
    asked = [*desired.required, *(name for name in desired.if_known if name not in unknown)]
    absent: list[str] = []
    for name in offered:
        if name not in (*asked, *unknown):
            (asked if name in current or has_controller(name) else absent).append(name)
    frameworks = [name for name in dict.fromkeys([*current, *asked]) if name not in desired.removed]

    dependents = [name for name in frameworks if name in FRAMEWORKS and FRAMEWORKS[name].needs_pod]
    if dependents and "Pod" in desired.removed:
        raise BadInput(f"The framework Pod is needed by {listing(dependents)}", "Keep it, or remove those too.")
    implied = build.has(since("pod_framework_is_implied")) and not set(dependents) & set(asked)
    if dependents and not implied and "Pod" not in frameworks:
        frameworks.append("Pod")
    if build.red_hat and "JaxJob" in frameworks:
        raise BadInput(
            f"The Kueue resource lists JaxJob. {_obstacle('JaxJob', build)}",
            f"Name it in {option_text('remove_frameworks', role='operator')}.",
        )
    if not frameworks:
        raise BadInput("Kueue needs at least one framework", "Name one in frameworks, such as BatchJob.")

    notes = [f"Left out: {_obstacle(name, build)}." for name in dict.fromkeys(unknown)]
    if absent:
        notes.append(f"Left out, as their controllers are not installed: {listing(absent, len(absent))}.")
    if idle := [name for name in desired.required if not has_controller(name)]:
        notes.append(f"Kueue will wait for the controllers of {listing(idle, len(idle))}, which are not installed.")
    return Choice(frameworks, list(dict.fromkeys(asked)), notes)


def _obstacle(name: str, build: Build) -> str:
    if name == "JaxJob" and build.red_hat:
        return "JaxJob makes the controller of the Red Hat build exit at start, although the schema accepts it"
    return "" if build.has(FRAMEWORKS[name].since) else build.lacks(f"the framework {name}", FRAMEWORKS[name].since)


def _check_names(desired: DesiredFrameworks, current: Sequence[str], build: Build) -> None:
    spellings = FRAMEWORK_OF_INTEGRATION | {"job": "BatchJob"}
    added = [*desired.required, *desired.if_available, *desired.if_known]
    for name in [*added, *(name for name in desired.removed if name not in current)]:
        if name not in FRAMEWORKS:
            guess = spellings.get(name.lower()) or nearest(name, FRAMEWORKS)
            raise BadInput(
                f"There is no framework {name!r}",
                f"Did you mean {guess}? " * bool(guess) + f"The frameworks are {', '.join(sorted(FRAMEWORKS))}.",
            )
    if both := sorted({*desired.required, *desired.if_known} & set(desired.removed)):
        raise BadInput(f"{listing(both)} is both asked for and named for removal", "Take it out of one list.")
    if obstacles := [obstacle for name in desired.required if (obstacle := _obstacle(name, build))]:
        text = "; ".join(obstacles)
        raise BadInput(text[0].upper() + text[1:], "Take it out of the frameworks, or use a Kueue that can run it.")
