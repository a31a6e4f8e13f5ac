"""The user's layout with other quota: as data, and as their own file."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import yaml

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import amount_of, format_amount
from ...module_utils._kueue.specs import FlavorResource, Quota
from ...module_utils._kueue.validation.problems import InputError
from ...module_utils._kueue.validation.scalars import Unquoted, text_of
from .._inputs.desired_state import Guarantee
from .._inputs.files.yaml_reader import parse_yaml
from .._inputs.files.yaml_writer import as_yaml
from .._inputs.layout.defaults import quota_of
from .._inputs.layout.per_gpu import followers
from .rewriting import Rewriter, diff_of


class Holding(NamedTuple):
    """One quota of one entry of a layout."""

    section: str  # teams or cohorts
    name: str
    key: FlavorResource


class LayoutSource:
    def __init__(self, value: Obj, name: str = "layout", text: str | None = None) -> None:
        """`text` is that of the file, if the layout came from one."""
        self.value: Obj = _typed(value)
        self._name, self._text = name, text
        self._rewriter: Rewriter | None = None

    def text_and_diff(self, layout: Obj) -> tuple[str, str, list[str]]:
        """And a note, if the file could not be edited in place."""
        before = self._text or as_yaml([self.value], sort_keys=False)
        edited = self._rewritten(layout)
        after = edited or as_yaml([layout], sort_keys=False)
        notes = [f"{self._name} could not be edited in place, so its diff writes it anew, without its comments."]
        return after, diff_of(self._name, before, after), notes if self._text and not edited else []

    def _rewritten(self, layout: Obj) -> str | None:
        if self._text is None:
            return None
        try:
            self._rewriter = self._rewriter or Rewriter(self._text, self.value)
            text = self._rewriter.rewritten(layout)
            # Vaulted values are compared as they are written.
            was, now = ([one for one in parse_yaml(each, str).documents if one] for each in (self._text, text))
        except (yaml.YAMLError, InputError, StopIteration, AttributeError):
            return None
        return text if _is_edited_alike(self.value, layout, _typed(was[0]), _typed(now[0])) else None


def with_flavors_of(layout: Obj, guarantees: Iterable[Guarantee]) -> Obj:
    """A team that lacks the flavor of its guarantee lists it last, with no quota yet."""
    layout = copy.deepcopy(layout)
    for guarantee in guarantees:
        team = entry_of(layout, "teams", guarantee.team)
        flavor, resources = next(iter(guarantee.amounts))[0], [name for _flavor, name in guarantee.amounts]
        listed = copy.deepcopy(quota_of(layout, team))
        if all(text_of(one["flavor"]) != flavor for one in listed):
            names = _to_name(layout, flavor, resources, listed)
            team["quota"] = [*listed, {"flavor": flavor, "resources": dict.fromkeys(names, 0)}]
    return layout


def _to_name(layout: Obj, flavor: str, resources: list[str], listed: list[Obj]) -> list[str]:
    """A further flavor needs all the resources of the group that it joins, but for those that `per_gpu` gives it."""
    per_gpu = {text_of(one["name"]): one.get("per_gpu") or () for one in layout.get("flavors") or ()}

    def given(name: str | None, named: Collection[str]) -> list[str]:
        return followers(named, per_gpu.get(name, ()), [one["resources"] for one in listed])

    groups = ([*one["resources"], *given(text_of(one["flavor"]), one["resources"])] for one in listed)
    alike = [name for group in groups if set(group) & set(resources) for name in group]
    follow = given(flavor, [*(name for name in alike if name not in per_gpu.get(flavor, ())), *resources])
    return [name for name in (*alike, *resources) if name not in follow]


def with_named(layout: Obj, quotas: Mapping[Holding, Quota]) -> Obj:
    """With these quotas written out, limits and all, in place of what `per_gpu` gives."""
    layout = copy.deepcopy(layout) if quotas else layout
    for holding, quota in quotas.items():
        name = holding.key[1]
        amounts = {word: _written(name, amount) for word, amount in quota._asdict().items() if amount is not None}
        _own_resources(layout, holding)[name] = amounts if len(amounts) > 1 else amounts["nominal"]
    return layout


def with_quotas(layout: Obj, amounts: Mapping[Holding, int], lent: Mapping[Holding, int | None]) -> Obj:
    """`lent` has the lending limits as they come out. Kueue refuses one above the nominal quota."""
    layout = copy.deepcopy(layout)
    for holding, amount in amounts.items():
        resources, name = _own_resources(layout, holding), holding.key[1]
        written = _written(name, amount)
        if not isinstance(resources[name], dict):
            resources[name] = written
            continue
        resources[name]["nominal"] = written
        if (limit := text_of(resources[name].get("lending_limit"))) is not None:
            is_above = ((lent[holding] or 0) if limit.endswith("%") else amount_of(name, limit)) > amount
            resources[name]["lending_limit"] = written if is_above else resources[name]["lending_limit"]
    return layout


def is_percentage(layout: Obj, holding: Holding) -> bool:
    written = _resources_of(layout, holding).get(holding.key[1])
    return str(written["nominal"] if isinstance(written, dict) else written).endswith("%")


def entry_of(layout: Obj, section: str, name: str) -> Obj:
    entry: Obj = next(one for one in layout[section] if text_of(one["name"]) == name)
    return entry


def _own_resources(layout: Obj, holding: Holding) -> Obj:
    """To be edited. A team that has the defaults' quota gets a copy first, since the other teams keep that."""
    entry = entry_of(layout, holding.section, holding.name)
    if "quota" not in entry:
        entry["quota"] = copy.deepcopy(quota_of(layout, entry))
    return _resources_of(layout, holding)


def _resources_of(layout: Obj, holding: Holding) -> Obj:
    quotas = quota_of(layout, entry_of(layout, holding.section, holding.name))
    resources: Obj = next(one["resources"] for one in quotas if text_of(one["flavor"]) == holding.key[0])
    return resources


def _written(resource: str, amount: int) -> int | str:
    return int(text) if (text := format_amount(resource, amount)).isdigit() else text


def _typed(value: Any) -> Any:
    """A copy that shares no part. What was not quoted becomes a number or a boolean, where that keeps its text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_typed, value))
    if isinstance(value, Unquoted):
        typed = value.typed()
        return typed if not isinstance(typed, float) and text_of(typed) == value else str(value)
    return value


def _is_edited_alike(old: Any, new: Any, was: Any, now: Any) -> bool:
    """Whether `now` has what differs between `old` and `new`, and is otherwise as `was`."""
    if old == new:
        return bool(now in (was, new))
    if isinstance(old, dict) and all(isinstance(one, dict) for one in (new, was, now)) and new.keys() == now.keys():
        return all(_is_edited_alike(old.get(key), new[key], was.get(key), now[key]) for key in new)
    if isinstance(old, list) and all(isinstance(one, list) for one in (new, was, now)) and len(new) == len(now):
        return all(map(_is_edited_alike, old, new, was, now)) and new[len(old) :] == now[len(old) :]
    return bool(now == new)
