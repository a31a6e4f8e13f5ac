"""A module's options, from the variables that are named after them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.yaml_documents import parse_yaml
from .._action.arguments import plain

# Gives those of the named variables that exist. One that names an undefined variable is an error: default(omit)
# would drop it, and so aim at another cluster or prune what it lists.
Read = Callable[..., Obj]

_UNANSWERED = ("", None)  # a survey's empty answer, which reaches ansible-core 2.19 as null
_OMITTED = ("__omit_place_holder__", "<<Omit>>")  # how `omit` starts as text, before and from 2.19
_CAUTIOUS_BY_DEFAULT = ("allow", "prune", "retire", "pace", "at", "undo_file", "show", "wait", "wait_timeout")
_UNSET_IF_EMPTY = (*_CAUTIOUS_BY_DEFAULT, "namespace", "variables", "fail_on")
COLLECTION = Path(__file__).resolve().parents[3]  # a clone reaches its plugins by a link


def of_plugin(read: Read, plugin: str, *, folder: str = "modules", keep_empty: bool = False) -> Obj:
    """From kueue_<option>."""
    given = _given(read, "kueue_", documented(plugin, folder))
    return given if keep_empty else answered(given)


def answered(variables: Obj) -> Obj:
    return {name: value for name, value in variables.items() if value not in _UNANSWERED and not _is_omitted(value)}


def of_queues(read: Read, only: Collection[str] = ()) -> Obj:
    """For quota_plan, from kueue_queues_<option> or else kueue_<option>. An empty owner or digest stays an error."""
    names = only or documented("quota_plan")
    gathered: Obj = {"apply": True}
    for prefix in ("kueue_", "kueue_queues_"):
        for name, value in _given(read, prefix, names).items():
            if name not in _UNSET_IF_EMPTY or value not in _UNANSWERED:
                gathered[name] = "" if name == "approved_digest" and value is None else value
    return gathered


def of_rollback(read: Read) -> Obj:
    """The undo file stands for the layout, which an inventory may well have."""
    names = documented("quota_plan").keys() - {"layout", "manifests", "upcoming", "what_if", "prune", "owner"}
    return of_queues(read, sorted(names)) | {"_rollback": True}


def of_role(read: Read, role: str, module: str) -> Obj:
    """From the <role>_<option> that the role declares. Empty text with no default leaves the setting alone."""
    declared, specs = _declared(role), documented(module)
    given = _given(read, f"{role}_", [name for name in specs if f"{role}_{name}" in declared])
    optional = {name for name, spec in specs.items() if spec["type"] == "str" and "default" not in spec}
    return {name: value for name, value in given.items() if name not in optional or value}


def fault_of_role(read: Read, role: str) -> str:
    faults = "; ".join(faults_of_role(read, role))
    return faults and f"Bad variables for {role}: {faults}. `ansible-doc -t role gpuops.kueue.{role}` describes them."


def faults_of_role(read: Read, role: str) -> list[str]:
    """As Ansible checks a role's variables, but without a task of its own."""
    declared = _declared(role)
    given = {name: plain(value) for name, value in read(*declared).items() if not _is_omitted(value)}
    return list(ArgumentSpecValidator(declared).validate(given).error_messages)


@cache
def _declared(role: str) -> Obj:
    (specs,) = parse_yaml((COLLECTION / "roles" / role / "meta" / "argument_specs.yml").read_text("utf-8"), role)
    return dict(specs["argument_specs"]["main"]["options"])


def _is_omitted(value: object) -> bool:
    return not isinstance(value, (dict, list)) and str(value).startswith(_OMITTED)


def _given(read: Read, prefix: str, names: Collection[str]) -> Obj:
    return {name.removeprefix(prefix): value for name, value in read(*(prefix + name for name in names)).items()}


@cache
def documented(plugin: str, folder: str = "modules") -> Obj:
    """The public options of a module or a fragment. To import its spec would cost every task the module's imports."""
    file, section = (*plugin.split("."), "documentation")[:2]
    tree = ast.parse((COLLECTION / "plugins" / folder / f"{file}.py").read_bytes())
    assignments = (node for node in ast.walk(tree) if isinstance(node, ast.Assign))
    text = next(node.value for node in assignments if ast.unparse(node.targets[0]) == section.upper())
    (documentation,) = parse_yaml(ast.literal_eval(text), plugin)
    specs = {name: spec for name, spec in documentation.get("options", {}).items() if not name.startswith("_")}
    fragments = documentation.get("extends_documentation_fragment", [])
    for fragment in [fragments] if isinstance(fragments, str) else fragments:
        if fragment != "gpuops.kueue.connection":  # the play gives those to every module
            for name, spec in documented(fragment.removeprefix("gpuops.kueue."), "doc_fragments").items():
                specs[name] = spec | specs.get(name, {})
    return specs
