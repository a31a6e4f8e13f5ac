"""Launches the templates of examples/aap through the real ansible-runner. What AAP does around it is played here."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.sandbox.programs import ROOT
from tests.sandbox.runner import PROGRAMS, Ansible, quick_python
from tests.sandbox.waiting import eventually

EXAMPLE = ROOT / "examples" / "aap"
CONFIGURATION = yaml.safe_load((EXAMPLE / "configuration.yml").read_text())
TEMPLATES = {template["name"]: template for template in CONFIGURATION["controller_templates"]}
(WORKFLOW,) = CONFIGURATION["controller_workflows"]
NODES = {node["identifier"]: node for node in WORKFLOW["simplified_workflow_nodes"]}
RBAC = yaml.safe_load((EXAMPLE / "rbac.yml").read_text())["items"]


def shipped_accounts(cluster):
    """Applies rbac.yml, and gives each account's token."""
    cluster.api.apply(*RBAC)
    last = {"group": "kueue.x-k8s.io", "resource": "clusterqueues", "verb": "create"}
    review = {"spec": {"user": "system:serviceaccount:gpu-queues:applier", "resourceAttributes": last}}
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(lambda: cluster.api.request("POST", reviews, review)["status"]["allowed"], "the accounts' rights")
    path = "/api/v1/namespaces/gpu-queues/serviceaccounts/{}/token"
    return {
        name: cluster.api.request("POST", path.format(name), {"spec": {}})["status"]["token"]
        for name in ("planner", "applier")
    }


def bearer_credential(cluster, token):
    """All that the credential type "OpenShift or Kubernetes API Bearer Token" injects."""
    return {
        "K8S_AUTH_HOST": cluster.url,
        "K8S_AUTH_API_KEY": token,
        "K8S_AUTH_VERIFY_SSL": "True",
        "K8S_AUTH_SSL_CA_CERT": str(cluster.ca),
    }


def survey_defaults(template):
    survey = template.get("survey_spec") or {"spec": []}
    survey = CONFIGURATION[survey.strip("{ }")] if isinstance(survey, str) else survey
    return {question["variable"]: question["default"] for question in survey["spec"]}


class _Unsafe(str):
    """AAP marks the text of answers and artifacts, so that it is never rendered."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(_Unsafe, lambda dumper, text: dumper.represent_scalar("!unsafe", str(text)))


def _unsafe(value):
    if isinstance(value, dict):
        return {key: _unsafe(inner) for key, inner in value.items()}
    return _Unsafe(value) if isinstance(value, str) else value


@dataclass
class Job:
    output: str = field(repr=False)
    results: list = field(repr=False)
    artifacts: dict
    failures: dict  # the message, by host


class Aap:
    def __init__(self, folder, credentials):
        """`credentials` gives the environment that each injects, by name."""
        self.folder, self.credentials = folder, credentials
        self.project = Path(shutil.copytree(EXAMPLE, folder / "project"))
        self.inventory = yaml.safe_load((self.project / "inventory.yml").read_text())
        installed = folder / "collections" / "ansible_collections" / "gpuops" / "kueue"
        shutil.copytree(ROOT / "playbooks", installed / "playbooks", ignore=shutil.ignore_patterns("collections"))
        for part in ("galaxy.yml", "meta", "plugins", "roles"):
            (installed / part).symlink_to(ROOT / part)

    def node(self, identifier, answers=None, artifacts=None, **options):
        """A job of the workflow, whose own variables beat the artifacts of earlier jobs."""
        variables = {**(artifacts or {}), **survey_defaults(WORKFLOW), **(answers or {})}
        variables["awx_workflow_job_name"] = WORKFLOW["name"]
        return self.launch(NODES[identifier]["unified_job_template"], variables, **options)

    def launch(self, name, variables=None, *, fails=False, job_slice=None, args=""):
        """`job_slice` is the one host that the job's inventory keeps."""
        template = TEMPLATES[name]
        private = Path(tempfile.mkdtemp(dir=self.folder, prefix="job-"))
        (private / "env").mkdir()
        variables = survey_defaults(template) | (variables or {}) | {"awx_job_template_name": name}
        if job_slice:
            variables["awx_workflow_job_name"] = name
        (private / "env" / "extravars").write_text(yaml.dump(_unsafe(variables), Dumper=_Dumper))
        group = self.inventory["kueue_clusters"]
        hosts = {host: own for host, own in group["hosts"].items() if job_slice in (None, host)}
        (private / "hosts.json").write_text(json.dumps({"kueue_clusters": group | {"hosts": hosts}}))
        overrides = {
            **quick_python(),
            "ANSIBLE_COLLECTIONS_PATH": self.folder / "collections",
            **dict.fromkeys(("ANSIBLE_CALLBACK_PLUGINS", "ANSIBLE_PYTHON_INTERPRETER", "ANSIBLE_INVENTORY")),
        }
        for credential in template["credentials"]:
            overrides |= self.credentials.get(credential, {})
        command = [PROGRAMS / "ansible-runner", "run", private, "--ident", "job", "--playbook", template["playbook"]]
        command += ["--project-dir", self.project, "--inventory", private / "hosts.json", f"--cmdline=-v {args}"]
        process = subprocess.run(
            command,
            env=Ansible(self.folder).environment(private, overrides),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert bool(process.returncode) == fails, process.stdout[-8000:]
        return _read_job(process.stdout, private / "artifacts" / "job" / "job_events")


def _read_job(output, folder):
    events = sorted((json.loads(path.read_text()) for path in folder.glob("*.json")), key=lambda one: one["counter"])

    def data_of(*kinds):
        return [event["event_data"] for event in events if event["event"] in kinds]

    ended = data_of("runner_on_ok", "runner_on_failed")
    # ansible-runner empties a result of more than 700,000 characters.
    assert [each["task"] for each in ended if not each["res"]] == []
    assert data_of("playbook_on_stats"), output[-8000:]
    return Job(
        output,
        results=[each["res"] for each in ended],
        artifacts=data_of("playbook_on_stats")[0]["artifact_data"],
        failures={each["host"]: each["res"]["msg"] for each in data_of("runner_on_failed")},
    )
