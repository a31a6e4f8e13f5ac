"""Reads and writes recordings of the real Kueue, and compares a prediction with them. README.md has the format."""

import json
import lzma
import re
from dataclasses import replace
from pathlib import Path

from plugins.module_utils._k8s.quantity import value_of
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.controller import CONFIG_KEY, CONFIG_MAP, UPSTREAM_NAMESPACE
from plugins.module_utils._kueue.installation import Installation
from plugins.module_utils._kueue.releases import version_numbers
from plugins.plugin_utils._inputs.installation import read_installation

FOLDER = Path(__file__).parent / "recordings"
# The step at which Kueue went another way than the model, by file and scenario. README.md says why.
EXCEPTIONS = {
    "kueue-0.14-racks.jsonl.xz": {"topology-0.14-classical-215": 8, "topology-0.14-classical-236": 10},
    "kueue-0.16-racks.jsonl.xz": {"topology-0.16-classical-311": 8, "topology-0.16-classical-339": 9},
    "kueue-0.18-racks.jsonl.xz": {
        **{f"topology-0.18-classical-{seed}": step for seed, step in {1032: 9, 1040: 13, 1046: 3}.items()},
        **{
            f"topology-0.18-fairsharing-{seed}": step for seed, step in {1077: 10, 1082: 10, 1126: 13, 1136: 13}.items()
        },
    },
    "kueue-0.18-racks-unseen.jsonl.xz": {
        "topology-0.18-classical-1315": 7,
        "topology-0.18-classical-1316": 4,
        "topology-0.18-fairsharing-1420": 10,
    },
    "kueue-0.19-racks.jsonl.xz": {"topology-0.19-classical-405": 6, "topology-0.19-classical-422": 8},
    "kueue-0.16-usage.jsonl.xz": {"usage-130": 15},
    "kueue-0.18-blocking.jsonl.xz": {"blocking-501": 9},
    "kueue-0.18-usage.jsonl.xz": {"usage-104": 18, "usage-106": 10, "usage-112": 17, "usage-117": 16, "usage-123": 17},
    "kueue-0.18-usage-unseen.jsonl.xz": {"usage-153": 18, "usage-155": 15, "usage-156": 18, "usage-168": 10},
    "kueue-0.18.jsonl.xz": {"fair-hierarchy-12": 4, "partial-19": 8},
    "kueue-0.19.jsonl.xz": {
        f"live-0.19-fairsharing-{seed}": step
        for seed, step in {2003: 9, 2008: 9, 2009: 9, 2010: 12, 2015: 11, 2016: 12, 2018: 9}.items()
    },
}


def _opener(path):
    return lzma.open if Path(path).suffix == ".xz" else open


def version_of(path):
    """The Kueue version that a file's name, or else the nearest folder's, gives as kueue-0.18 or kueue-0.16.1."""
    return version_numbers(re.findall(r"kueue-(\d+\.\d+(?:\.\d+)?)", str(path))[-1])


def read(path):
    """The scenarios of a .jsonl or .jsonl.xz file."""
    with _opener(path)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def write(path, scenarios):
    with _opener(path)(path, "wt", encoding="utf-8") as lines:
        lines.writelines(json.dumps(scenario, separators=(",", ":")) + "\n" for scenario in scenarios)


def config_map_of(scenario):
    """Of a scenario that has `settings`."""
    config = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", **scenario["settings"]}
    metadata = {"name": CONFIG_MAP, "namespace": UPSTREAM_NAMESPACE}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {CONFIG_KEY: json.dumps(config)}}


def expect_of(step):
    """A plan does not count it as an eviction that a workload leaves which its snapshot shows as refused by a check."""
    answered = step["object"]["name"] if step["op"] == "snapshot" and "object" in step else None
    evictions = [one for one in step["expect"]["evictions"] if one["victim"] != answered or "preemptor" in one]
    return step["expect"] | {"evictions": evictions}


def installation_of(scenario, version):
    """The controller's settings while the scenario was recorded. It managed every namespace."""
    if "settings" in scenario:
        read = read_installation(Snapshot().changed([config_map_of(scenario)]))
        return replace(read, version=version, managed_namespaces={}, assumed=())
    strategies = (scenario["fairSharing"] or {}).get("preemptionStrategies") or Installation().preemption_strategies
    return Installation(
        version=version,
        fair_sharing=scenario["fairSharing"] is not None,
        preemption_strategies=tuple(strategies),
        managed_namespaces={},
    )


def differences(expect, predicted):
    """How a predicted state differs from a step's `expect`, as lines of text. Both are in the recorded form."""
    real, model = _comparable(expect), _comparable(predicted)
    return [
        f"{subject}: Kueue has {real.get(subject)}, the model {model.get(subject)}"
        for subject in sorted(real.keys() | model.keys())
        if real.get(subject) != model.get(subject)
    ]


def _comparable(state):
    # Evictions are recorded without their order.
    flat = {
        "evictions": sorted(
            (each["victim"], each["reason"], each.get("preemptor") or "") for each in state["evictions"]
        )
    }
    flat.update({f"workload {name}": workload for name, workload in state["workloads"].items()})
    for name, queue in state["clusterQueues"].items():
        for field, value in queue.items():
            flat[f"{field} of {name}"] = _by_value(value) if field in ("usage", "borrowed") else value
    return flat


def _by_value(flavors):
    return {
        f"{flavor}/{resource}": str(value_of(quantity))
        for flavor, resources in flavors.items()
        for resource, quantity in resources.items()
    }
