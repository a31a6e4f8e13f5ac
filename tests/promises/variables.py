"""Which option each kueue_* variable ends up in, seen by running every playbook and role with a spy for the modules.

Each host of the inventory holds one set of variables, so one run tries them all.
"""

import json
import shutil
import zlib
from collections import defaultdict
from pathlib import Path

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.promises.facts import collections_of, text_of
from tests.promises.interface import real_specs, role_specs
from tests.sandbox.runner import Ansible

# On the other hosts every name has a value, so that a playbook which honours one more may pass on more.
EXACT_HOSTS = ("least", "blank", "off")
PUBLISHED = {
    "hosts": "kueue_clusters",
    "gather_facts": False,
    "tasks": [
        {
            "name": "Published",
            "ansible.builtin.debug": {
                "msg": "{{ dict(hostvars[inventory_hostname].items() | selectattr('0', 'match', 'kueue_')) }}"
            },
        }
    ],
}


def hosts_for(root, inputs):
    """A value that is not the default, for each name that this release could honour. `inputs` has the exceptions."""
    given = yaml.safe_load((inputs / "variables.yml").read_text())
    modules = real_specs(root)["specs"]
    # Where two modules have an option of one name, quota_plan's is the one that most playbooks mean.
    options = {
        f"kueue_{name}": option
        for module in [*sorted(modules), "quota_plan"]
        for name, option in modules[module]["options"].items()
        if not name.startswith("_")
    }
    of_roles = {
        name: option for role in role_specs(root).values() for entry in role.values() for name, option in entry.items()
    }
    short = {name: _unusual(name, option) for name, option in options.items()} | given["least"] | given["short"]
    return {
        "least": given["least"],
        "blank": dict.fromkeys(given["blank"], "") | given["least"],
        "off": given["least"] | given["off"],
        "short": short,
        "long": short | {name: _unusual(name, option) for name, option in of_roles.items()} | given["long"],
        "operator": given["least"] | {name: _unusual(name, of_roles[name]) for name in given["operator"]},
    }


def _unusual(name, option):
    kind, default = option.get("type", "str"), option.get("default")
    if choices := option.get("choices"):
        choice = next(choice for choice in reversed(choices) if choice != default)
        return [choice] if kind == "list" else choice
    if kind == "list":
        return [_unusual(name, {"type": option.get("elements", "str"), "options": option.get("options")})]
    if kind == "dict":
        inner = option.get("options") or {"from": {}}
        return {key: _unusual(name, each) for key, each in inner.items()}
    return {"bool": not default, "int": zlib.crc32(name.encode()) % 100_000}.get(kind, name)


def runs_of(release):
    return yaml.safe_load((release / "inputs/variables.yml").read_text())["runs"]


def copy_of(root, folder):
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(root / part, folder / part, symlinks=True)
    shutil.copy(root / "galaxy.yml", folder)
    return folder


def spied_copy(root, folder):
    """Only modules that could reach a cluster are replaced. Lookups, filters and documentation stay real."""
    copy_of(root, folder)
    shutil.copy(Path(__file__).with_name("spy.py"), folder / "plugins/action")
    runtime = yaml.safe_load((folder / "meta/runtime.yml").read_text())
    routes = runtime.setdefault("plugin_routing", {}).setdefault("modules", {})
    routes |= {name: {"action_plugin": "gpuops.kueue.spy"} for name in runtime["action_groups"]["kueue"]}
    (folder / "meta/runtime.yml").write_text(yaml.safe_dump(runtime))
    return folder


def variable_facts(spied, release, name, folder):
    """Of one of the release's runs. `spied` is what spied_copy gave."""
    saved, about = json.loads((release / "saved/variables.json").read_text()), runs_of(release)[name]
    # A host of a fleet must name its cluster.
    hosts = {host: {"kueue_context": "a-context", **saved["hosts"][host]} for host in about["hosts"]}
    (folder / "hosts.json").write_text(json.dumps({"kueue_clusters": {"hosts": hosts}}))
    plays = [{"import_playbook": str(spied / "playbooks" / f"{name}.yml")}]
    if "roles" in about:
        plays = [{"hosts": "kueue_clusters", "gather_facts": False, "tasks": list(map(_included, about["roles"]))}]
    run = Ansible(folder, cwd=folder).plays(
        [*plays, PUBLISHED],
        extra_vars={"kueue_serial": 1, "ansible_connection": "local"},
        args=["--inventory", folder / "hosts.json"],
        env={"ANSIBLE_COLLECTIONS_PATH": collections_of(spied), "SPY_CALLS": folder / "calls.jsonl"},
    )
    calls = list(map(json.loads, (folder / "calls.jsonl").read_text().splitlines()))
    facts = {f"works on {call['batch']} of {len(hosts)} hosts at a time" for call in calls}
    for host in hosts:
        facts.update(_passed_on(host, [call for call in calls if call["host"] == host], saved["specs"]))
    for task in run.tasks:
        if task.name == "Published":
            facts.update(_published(task.host, task.result["msg"], hosts[task.host]))
    for artifact, values in run.stats.items():
        facts.update(f"hands on {artifact}.{key} = {text_of(value)}" for key, value in values.items())
    return {fact.replace(str(folder.resolve()), ".") for fact in facts}


def _included(entry):
    role, _, tasks = entry.partition("/")
    return {"ansible.builtin.include_role": {"name": f"gpuops.kueue.{role}", "tasks_from": tasks or "main"}}


def _passed_on(host, calls, specs):
    passed = defaultdict(set)
    for call in (call for call in calls if call["module"] in specs):
        passed[call["module"] + " in check mode" * call["check"]].update(_read(call["options"], specs[call["module"]]))
    if host == "off":
        yield f"{host}: calls only {text_of(sorted(passed))}"
    for module, options in passed.items():
        yield f"{host}: calls {module}"
        yield from (f"{host}: {module} gets {name} = {value}" for name, value in options)
        if host in EXACT_HOSTS:
            yield f"{host}: {module} gets only {text_of(sorted({name for name, _ in options}))}"


def _read(options, spec):
    """As the module reads them: "600" is 600, and a default is the same given or left out."""
    for name in options.keys() & spec.keys():
        validated = ArgumentSpecValidator({name: spec[name]}).validate({name: options[name]})
        value = validated.validated_parameters[name]
        # An empty digest is refused, where none would let any plan through.
        is_empty = value in (None, "", {}) and (name, value) != ("approved_digest", "")
        if not (validated.error_messages or is_empty or value == spec[name].get("default")):
            yield name, text_of(value)


def _published(host, variables, given):
    for name, value in variables.items():
        if name.endswith("_result"):
            yield f"{host}: publishes {name}"
        elif name != "kueue_serial" and (name not in given or given[name] != value):
            yield f"{host}: publishes {name} = {text_of(value)}"


def specs_for(root):
    """As much of the release's argument specs as reading a value takes."""
    return {
        module: {
            name: {key: option[key] for key in ("type", "elements", "default") if key in option}
            for name, option in spec["options"].items()
            if not name.startswith("_")
        }
        for module, spec in real_specs(root)["specs"].items()
    }
