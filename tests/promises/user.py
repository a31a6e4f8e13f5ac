"""Runs one version of the collection on one release's files, and notes facts about the results."""

import json
import shutil

import yaml

from tests.promises.clusters import restore_cluster
from tests.promises.facts import collections_of, keys_of_result, text_of
from tests.promises.spy import MODULES_OF_PARTS
from tests.sandbox.runner import Ansible


def task(module, check=False, **options):
    return {f"gpuops.kueue.{module}": options, "check_mode": check}


class User:
    """It works in a copy of the release's folder, so relative paths hold and nothing that is stored can change."""

    def __init__(self, root, release, folder, sandbox=None, packed_modules=None):
        self.root, self.sandbox = root, sandbox
        self.folder = shutil.copytree(release, folder / release.name).resolve()
        self.facts = set()
        self._ansible = Ansible(self.folder, sandbox and sandbox.kubeconfig, self.folder, packed_modules)

    def read(self, name):
        text = (self.folder / name).read_text()
        return json.loads(text) if name.endswith(".json") else yaml.safe_load(text.replace("$PWD", str(self.folder)))

    def restore(self, cluster):
        restore_cluster(self.sandbox, self.folder / "clusters" / f"{cluster}.jsonl")

    def playbook(self, name, variables, **options):
        run = self._ansible.playbook(self.root / "playbooks" / f"{name}.yml", variables, **options)
        self._note(name, run)
        return run

    def tasks(self, tasks, **options):
        """The result of each task, by its name."""
        named = [{"name": name, **each} for name, each in tasks.items()]
        run = self._ansible.tasks(named, env={"ANSIBLE_COLLECTIONS_PATH": collections_of(self.root)}, **options)
        self._note(None, run)
        return {each.name: each.result for each in run.tasks}

    def _note(self, playbook, run):
        for each in run.tasks:
            collection, _, module = each.action.rpartition(".")
            if collection != "gpuops.kueue" or each.status == "skipped":
                continue
            self._note_result(playbook or each.name, module, each.result)
            for part, answer in each.result.get("_parts", {}).items():
                self._note_result(playbook or each.name, MODULES_OF_PARTS.get(part, part), {"changed": False} | answer)

    def _note_result(self, place, module, result):
        self.facts |= keys_of_result(f"result of {module}", result)
        # The installation digest is made of these.
        for key in ("changes", "upcoming", *(["summary", "pending"] if module == "install_info" else [])):
            for entry in result.get(key, ()):
                fact = f"{place}: {module} has in its {key} {text_of(entry)}"
                self.facts.add(fact.replace(str(self.folder), "$PWD"))
