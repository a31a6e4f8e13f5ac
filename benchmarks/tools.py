"""The command lines that are compared: ours, kubernetes.core.k8s and kubectl."""

from __future__ import annotations

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import yaml

from benchmarks.measuring import Bench, Cost
from plugins.module_utils._k8s.kinds import Obj
from tests.sandbox.programs import ROOT, cache_folder, find_program
from tests.sandbox.runner import PROGRAMS

OURS, K8S, KUBECTL = "quota_plan", "kubernetes.core.k8s", "kubectl"
ADVISE = "quota_advise"
# The server has Kueue's CRDs and no controller to read the settings from.
SCHEDULER = {"version": "0.18", "preemption_policy": "Classical", "namespaces": "opted_in"}


def run_quota_plan(
    bench: Bench, title: str, layout: Path, failed_when: str = "", action: str = OURS, **options: object
) -> Cost:
    """Or another action that takes its input."""
    arguments = {"layout": str(layout), "scheduler": SCHEDULER, **options}
    task: Obj = {f"gpuops.kueue.{action}": arguments, "register": "result"}
    task |= {"failed_when": f"result is failed or {failed_when}"} if failed_when else {}
    command = [PROGRAMS / "ansible-playbook", playbook_of(bench, task)]
    return bench.run(title, command, {"ANSIBLE_COLLECTIONS_PATH": ROOT / "playbooks" / "collections"})


def run_k8s(bench: Bench, title: str, manifests: Path) -> Cost:
    """With `src`, which spares it Ansible's templating of the definitions."""
    programs = peer_programs()
    command = [programs / "ansible-playbook", playbook_of(bench, {K8S: {"src": str(manifests)}, "register": "result"})]
    return bench.run(title, command, {"ANSIBLE_PYTHON_INTERPRETER": programs / "python"})


def run_kubectl(bench: Bench, title: str, manifests: Path) -> Cost:
    return bench.run(title, [find_program("kubectl"), "apply", "--server-side", "--filename", manifests])


def playbook_of(bench: Bench, *tasks: Obj) -> Path:
    path = bench.folder / "playbook.yml"
    path.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": list(tasks)}]))
    return path


def peer_programs() -> Path:
    """A virtual environment with the `ansible` package, on the same ansible-core as ours. Made once."""
    core = version("ansible-core")
    release = int(core.split(".")[1]) - 7  # ansible 12 goes with ansible-core 2.19
    wanted = [f"ansible=={release}.*", f"ansible-core=={core}", "kubernetes"]
    folder = cache_folder() / "peers"
    stamp = folder / "installed.txt"
    if not stamp.is_file() or stamp.read_text().split() != wanted:
        print(f"Installing {', '.join(wanted)} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        # Compiling all its collections takes minutes, and the warm-up run compiles what is used.
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--no-compile", *wanted], check=True)
        stamp.write_text("\n".join(wanted))
    return folder / "bin"


def peer_versions() -> str:
    (manifest,) = peer_programs().parent.glob("lib/*/site-packages/ansible_collections/kubernetes/core/MANIFEST.json")
    core = yaml.safe_load(manifest.read_text())["collection_info"]["version"]
    said = subprocess.check_output([find_program("kubectl"), "version", "--client", "--output=json"])
    return f"kubernetes.core {core}, kubectl {yaml.safe_load(said)['clientVersion']['gitVersion']}"
