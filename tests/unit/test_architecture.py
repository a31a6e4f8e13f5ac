"""The rules of docs/architecture.md. Each is a function that names what breaks it, given the parsed plugins."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

UNIT = Path(__file__).parent
PLUGINS = UNIT.parents[1] / "plugins"

# A package imports only those of earlier rows.
ORDER = [
    *([f"module_utils._{name}"] for name in ("k8s", "kueue", "jobs", "api", "snapshot", "write")),
    [f"module_utils._{name}" for name in ("queues", "manifests", "olm", "nodes", "openshift_ai")],
    ["module_utils._migration"],
    ["module_utils._install", "module_utils._submit"],
    ["module_utils._health", "module_utils._parts"],
    ["modules", "plugin_utils.__init__"],
    *([f"plugin_utils._{name}"] for name in ("inputs", "scheduler", "explain", "plan")),
    [f"plugin_utils._{name}" for name in ("advice", "doctor", "forecast", "gitops", "undo", "usage")],
    *([f"plugin_utils._{name}"] for name in ("report", "action", "playbooks")),
    ["action", "doc_fragments", "filter", "lookup"],
]
ROW = {package: row for row, packages in enumerate(ORDER) for package in packages}
API, WRITE, SCHEDULER = "module_utils._api", "module_utils._write", "plugin_utils._scheduler"
PURE = {*(f"module_utils._{name}" for name in ("k8s", "kueue", "jobs")), SCHEDULER}
PURE |= {"plugin_utils._explain", "plugin_utils._plan", "plugin_utils._usage"}
PURE_LIBRARIES = {
    *("__future__", "abc", "base64", "bisect", "collections", "contextlib", "copy", "dataclasses", "datetime"),
    *("decimal", "difflib", "enum", "fractions", "functools", "graphlib", "hashlib", "heapq", "itertools", "jmespath"),
    *("json", "marshal", "math", "operator", "re", "statistics", "string", "textwrap", "types", "typing", "yaml"),
}
IMPURE_CALLS = {"__import__", "input", "now", "open", "print", "today", "utcnow"}
WRITING_METHODS = {"apply", "create", "delete", "edit", "patch", "replace"}


@cache
def plugins():
    """The syntax tree of each file, by a name such as module_utils._olm.changes."""
    paths = sorted(PLUGINS.rglob("*.py"))
    return {".".join(path.relative_to(PLUGINS).with_suffix("").parts): ast.parse(path.read_text()) for path in paths}


def package_of(name):
    parts = name.split(".")
    return ".".join(parts[: 2 if parts[0].endswith("_utils") else 1])


@cache
def nodes_of(tree, *kinds):
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def imports_of(files, name):
    """Our files by their names, and libraries by the first part of theirs. Imports inside functions count."""
    for node in nodes_of(files[name], ast.Import, ast.ImportFrom):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif not node.level:
            yield node.module.partition(".")[0]
        else:
            base = resolve_name("." * node.level + (node.module or ""), f"plugins.{name}".rpartition(".")[0])
            base = base.removeprefix("plugins.")
            for alias in node.names:
                yield next(one for one in (f"{base}.{alias.name}", base, f"{base}.__init__") if one in files)


def with_their_imports(files, packages):
    """The files of these packages and all of ours that they load, each with the way that leads to it."""
    ways = {name: name for name in files if package_of(name) in packages}
    names = list(ways)
    for name in names:
        for imported in imports_of(files, name):
            if imported in files and imported not in ways:
                ways[imported] = f"{ways[name]} -> {imported}"
                names.append(imported)
    return ways


def packages_import_only_earlier_ones(files):
    for name in files:
        own = package_of(name)
        if own not in ROW:
            yield f"{own} has no row in ORDER"
            continue
        for imported in imports_of(files, name):
            other = package_of(imported)
            if other in ("ansible_collections", "plugins") or (other != own and ROW.get(other, -1) >= ROW[own]):
                yield f"{name} imports {imported}"


def pure_packages_have_no_io_ansible_or_clock(files):
    for name, way in with_their_imports(files, PURE).items():
        yield from (f"{way} imports {one}" for one in set(imports_of(files, name)) - files.keys() - PURE_LIBRARIES)
        called = {ast.unparse(call.func).rpartition(".")[2] for call in nodes_of(files[name], ast.Call)}
        yield from (f"{way} calls {one}" for one in called & IMPURE_CALLS)


def the_scheduler_words_nothing(files):
    return [way for name, way in with_their_imports(files, {SCHEDULER}).items() if name.endswith(".wording")]


def only_api_imports_the_clients(files):
    for name in (name for name in files if package_of(name) != API):
        clients = {"kubernetes", "openshift", "urllib3"}.intersection(imports_of(files, name))
        yield from (f"{name} imports {client}" for client in clients)


def only_write_writes(files):
    for name in (name for name in files if package_of(name) not in (API, WRITE)):
        for node in nodes_of(files[name], ast.Attribute):
            if node.attr in WRITING_METHODS and ast.unparse(node.value).endswith("client"):
                yield f"{name}:{node.lineno} uses {ast.unparse(node)}"


def changes_are_worked_out_without_the_api(files):
    for name in (name for name in files if name.endswith(".changes")):
        yield from (f"{name} imports {one}" for one in imports_of(files, name) if package_of(one) == API)


def versions_stand_only_in_the_table_of_releases(files):
    """Kueue's are (0, 11) and later, also as the arguments of a call. Those of the Red Hat build start at (1, 0)."""
    for name in files.keys() - {"module_utils._kueue.releases"}:
        for node in nodes_of(files[name], ast.Tuple, ast.Call):
            is_tuple = isinstance(node, ast.Tuple)
            match [getattr(item, "value", None) for item in (node.elts if is_tuple else node.args)]:
                case [0, int(minor), *_] if 11 <= minor < 50:
                    yield f"{name}:{node.lineno} has {ast.unparse(node)}"
                case [1, int(minor)] if is_tuple and minor < 10:
                    yield f"{name}:{node.lineno} has {ast.unparse(node)}"


# Each rule, with files that break it.
BREACHES = [
    (packages_import_only_earlier_ones, {"module_utils._k8s.a": "from .._kueue import b", "module_utils._kueue.b": ""}),
    (
        packages_import_only_earlier_ones,
        {"module_utils._health.a": "from ...plugin_utils._inputs.b import c", "plugin_utils._inputs.b": ""},
    ),
    (
        packages_import_only_earlier_ones,
        {"plugin_utils._gitops.a": "def f():\n from .._doctor.b import c", "plugin_utils._doctor.b": ""},
    ),
    (packages_import_only_earlier_ones, {"module_utils._new.a": ""}),
    (
        pure_packages_have_no_io_ansible_or_clock,
        {"plugin_utils._plan.a": "from .._inputs.b import c", "plugin_utils._inputs.b": "import time"},
    ),
    (pure_packages_have_no_io_ansible_or_clock, {f"{SCHEDULER}.a": "datetime.now()"}),
    (
        the_scheduler_words_nothing,
        {f"{SCHEDULER}.a": "from ...module_utils._k8s.wording import b", "module_utils._k8s.wording": ""},
    ),
    (only_api_imports_the_clients, {"modules.a": "from kubernetes.client import b"}),
    (only_write_writes, {"module_utils._olm.a": "self.client.delete(b)"}),
    (changes_are_worked_out_without_the_api, {"module_utils._olm.changes": "from .._api import b", f"{API}.b": ""}),
    (versions_stand_only_in_the_table_of_releases, {"module_utils._jobs.a": "version >= (0, 16)"}),
    (versions_stand_only_in_the_table_of_releases, {"module_utils._install.a": "operator >= (1, 2)"}),
]


@pytest.mark.parametrize("rule", dict(BREACHES))
def test_the_plugins_keep(rule):
    assert not (breaches := sorted(set(rule(plugins())))), "\n".join(breaches)


@pytest.mark.parametrize(("rule", "sources"), BREACHES)
def test_a_breach_is_noticed(rule, sources):
    assert len(list(rule({name: ast.parse(source) for name, source in sources.items()}))) == 1


def folders_with_code(root):
    return {path.parent.relative_to(root) for path in root.rglob("*.py")}


def test_each_folder_of_unit_tests_is_a_folder_of_the_plugins():
    of_tools = {Path(), Path("benchmarks"), Path("sandbox")}
    assert folders_with_code(UNIT) - of_tools - folders_with_code(PLUGINS) == set()


def test_each_package_has_a_folder_of_unit_tests():
    packages = {package_of(name) for name in plugins() if "_utils." in name} - {"plugin_utils.__init__"}
    assert {name for name in packages if not any(UNIT.joinpath(*name.split(".")).rglob("test_*.py"))} == set()
