"""What a collection declares: plugins, options, return values, roles, playbooks and finding codes."""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import yaml

from tests.promises.facts import collections_of, text_of
from tests.sandbox.runner import PROGRAMS, Ansible


def interface_facts(root):
    declared = real_specs(root)
    facts = {f"finding {code} has the severity {severity}" for code, severity in declared["codes"].items()}
    facts |= {f"filter {name} exists" for name in declared["filters"]}
    facts |= {f"playbook {path.name} exists" for path in root.glob("playbooks/*.yml")}
    for name, spec in declared["specs"].items():
        facts.update(_options(f"module {name}", spec["options"]))
        facts.update(f"module {name} has {rule} {text_of(value)}" for rule, value in spec["rules"].items())
    runtime = yaml.safe_load((root / "meta/runtime.yml").read_text())
    facts |= {f"action group {group} has {name}" for group, names in runtime["action_groups"].items() for name in names}
    return facts.union(_documentation(root), _roles(root))


@cache
def real_specs(root):
    return _printed_by(root, sys.executable, Path(__file__).with_name("real_specs.py"), collections_of(root))


def role_specs(root):
    """The options of each entry point of each role."""
    return {
        path.parents[1].name: {
            entry: spec.get("options", {}) for entry, spec in yaml.safe_load(path.read_text())["argument_specs"].items()
        }
        for path in sorted(root.glob("roles/*/meta/argument_specs.yml"))
    }


def _printed_by(root, *command):
    with tempfile.TemporaryDirectory() as home:
        variables = Ansible(home).environment(Path(home), {"ANSIBLE_COLLECTIONS_PATH": collections_of(root)})
        done = subprocess.run(
            command, env=variables, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _documentation(root):
    for kind, folder in (("module", "modules"), ("filter", "filter"), ("lookup", "lookup")):
        names = [f"gpuops.kueue.{path.stem}" for path in root.glob(f"plugins/{folder}/[!_]*.py")]
        pages = _printed_by(root, PROGRAMS / "ansible-doc", "--json", "--type", kind, *names) if names else {}
        for name, page in pages.items():
            subject = f"documented {kind} {name.rpartition('.')[2]}"
            yield from _options(subject, page["doc"].get("options", {}))
            yield from _returns(f"{subject} returns ", page["return"] or {})
            for attribute, about in page["doc"].get("attributes", {}).items():
                yield f"{subject} has {about['support']} support for {attribute}"


def _options(subject, options):
    # One line for them all, so that a new option cannot be a required one.
    yield f"{subject} requires {text_of(sorted(name for name, option in options.items() if option.get('required')))}"
    for name, option in options.items():
        if name.startswith("_") and name != "_input":
            continue
        path = f"{subject} {name}"
        kind = option.get("type", "str") + (f" of {option['elements']}" if "elements" in option else "")
        yield f"{path} has the type {kind} and the default {text_of(option.get('default'))}"
        yield from (f"{path} accepts {text_of(choice)}" for choice in option.get("choices") or ["any value"])
        yield from (f"{path} has the alias {alias}" for alias in option.get("aliases", ()))
        if option.get("no_log"):
            yield f"{path} is never logged"
        if "fallback" in option:
            yield f"{path} falls back on {text_of(option['fallback'])}"
        if inner := option.get("options") or option.get("suboptions"):
            yield from _options(path, inner)


def _returns(prefix, values):
    for name, value in values.items():
        yield f"{prefix}{name}, a {value['type']}" + (f" of {value['elements']}" if "elements" in value else "")
        yield from _returns(f"{prefix}{name}.", value.get("contains", {}))


def _roles(root):
    for role, entries in role_specs(root).items():
        for entry, options in entries.items():
            yield from _options(f"role {role} {entry}", options)
    for path in root.glob("roles/*/tasks/*.yml"):
        yield f"role {path.parents[1].name} has the tasks file {path.stem}"
    for path in root.glob("roles/*/defaults/main.yml"):
        for name, value in yaml.safe_load(path.read_text()).items():
            # What a template gives is seen in variables.py, however it is written.
            default = "a default" if "{{" in str(value) else f"the default {text_of(value)}"
            yield f"role {path.parents[1].name} gives {name} {default}"
