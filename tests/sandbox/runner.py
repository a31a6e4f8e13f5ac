"""Runs the real ansible-playbook, cut off from the user's clusters and settings."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.sandbox.programs import ROOT, cache_folder

PROGRAMS = Path(sys.executable).parent
INHERITED = ("LD_LIBRARY_PATH", "TMPDIR")


@dataclass
class Task:
    name: str
    action: str
    host: str
    status: str
    result: dict = field(repr=False)


@dataclass
class Run:
    returncode: int
    output: str = field(repr=False)
    tasks: list = field(repr=False)
    recap: dict
    stats: dict = field(repr=False)

    @property
    def changed(self):
        return sum(host["changed"] for host in self.recap.values())

    @property
    def failure(self):
        """The result of the last task that failed."""
        return [task for task in self.tasks if task.status == "failed"][-1].result

    def results(self, name):
        """Of the tasks that ran and have this text in their name, or are this module."""
        ran = [task for task in self.tasks if task.status != "skipped"]
        return [task.result for task in ran if name in task.name or name == task.action.rpartition(".")[2]]

    def result(self, name):
        results = self.results(name)
        assert results, f"no task {name!r} ran:\n{self.output}"
        return results[-1]


class Ansible:
    def __init__(self, folder, kubeconfig=None, cwd=ROOT, packed_modules=None):
        self.folder, self.kubeconfig, self.cwd = Path(folder), kubeconfig, cwd
        self._packed_modules = packed_modules

    def tasks(self, tasks, *, play=None, **options):
        """Runs tasks on localhost. `play` adds keywords to the play, such as module_defaults."""
        return self.plays([{"hosts": "localhost", "gather_facts": False, "tasks": tasks, **(play or {})}], **options)

    def plays(self, plays, *, env=None, **options):
        with tempfile.NamedTemporaryFile("w", dir=self.folder, prefix="play-", suffix=".yml", delete=False) as file:
            json.dump(plays, file, indent=1, default=str, ensure_ascii=False)
        env = {"ANSIBLE_COLLECTIONS_PATH": ROOT / "playbooks" / "collections", **(env or {})}
        return self.playbook(file.name, env=env, **options)

    def playbook(
        self,
        path,
        extra_vars=None,
        *,
        check=False,
        diff=False,
        args=(),
        env=None,
        fails=False,
        echo=False,
        timeout=600,
        started=None,
    ):
        """Runs a playbook from `self.cwd`. `fails` is what must happen; None accepts either end.

        `started` is called with the process, for a test that kills it.
        """
        home = Path(tempfile.mkdtemp(dir=self.folder, prefix="run-"))
        command = [PROGRAMS / "ansible-playbook", path, *args, *["--check"] * check, *["--diff"] * diff]
        if extra_vars:
            (home / "vars.json").write_text(json.dumps(extra_vars, default=str))
            command += ["--extra-vars", f"@{home / 'vars.json'}"]
        with subprocess.Popen(
            command,
            cwd=self.cwd,
            env=self.environment(home, {**quick_python(), **(env or {})}),
            stdin=subprocess.DEVNULL,
            stdout=None if echo else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                if started:
                    started(process)
                output = process.communicate(timeout=timeout)[0]
            finally:
                process.kill()
        run = _read_run(process.returncode, output, home / "results.jsonl")
        if fails is not None and fails != bool(run.returncode):
            raise AssertionError(f"ansible-playbook ended with status {run.returncode}:\n{run.output[-12000:]}")
        return run

    def environment(self, home, overrides=None):
        """Built from nothing, so that no kubeconfig, in-cluster variable, proxy or Ansible setting leaks in."""
        # By default Ansible looks for a task's end a thousand times a second, on a core that another test needs.
        (home / "ansible.cfg").write_text("[defaults]\ninternal_poll_interval = 0.01\n")
        (home / "inventory.ini").touch()
        _share_bytecode(home)
        variables = {
            **{name: os.environ.get(name) for name in INHERITED},
            "PATH": os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)]),
            "HOME": home,
            "LC_ALL": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
            "KUBECONFIG": self.kubeconfig,
            "ANSIBLE_CONFIG": home / "ansible.cfg",
            "ANSIBLE_INVENTORY": home / "inventory.ini",
            "ANSIBLE_COLLECTIONS_PATH": home / "collections",
            "ANSIBLE_CALLBACK_PLUGINS": Path(__file__).parent / "callback_plugins",
            "ANSIBLE_PYTHON_INTERPRETER": sys.executable,
            "ANSIBLE_REMOTE_TEMP": home / "tmp",
            "ANSIBLE_LOCALHOST_WARNING": "false",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
            "SANDBOX_PACKED_MODULES": self._packed_modules,
            "SANDBOX_RESULTS": home / "results.jsonl",
            **(overrides or {}),
        }
        return {name: str(value) for name, value in variables.items() if value is not None}


def _share_bytecode(home):
    """Every run has a new home, where a user's would keep the collection's bytecode from the last."""
    link, shared = home / ".ansible" / "cache", cache_folder() / "bytecode"
    if not link.exists():
        shared.mkdir(parents=True, exist_ok=True)
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(shared)


def quick_python():
    """Not a part of `environment`, with which the benchmark measures what a user would get."""
    return {"PYTHONPATH": Path(__file__).parent / "quick_python", "SANDBOX_BYTECODE": cache_folder() / "bytecode"}


def _read_run(returncode, output, results):
    records = [json.loads(line) for line in results.read_text().splitlines()] if results.exists() else []
    summary = records.pop() if records and "recap" in records[-1] else {"recap": {}, "stats": {}}
    tasks = [Task(**record) for record in records]
    return Run(returncode, output or "", tasks, summary["recap"], summary["stats"].get("_run", {}))
