"""Slips in variables, and what a run prints besides its answer."""

import re

from ansible.parsing.vault import VaultLib, VaultSecret

from tests.sandbox.programs import ROOT

LAYOUT = {
    "flavors": [{"name": "any"}],
    "teams": [{"name": "vision", "quota": [{"flavor": "any", "resources": {"cpu": 4}}]}],
}
SECRET = "sha256:" + "5ec2e7" * 10 + "abcd"


def printed(run):
    return " ".join(run.output.split())


def vaulted(text, password):
    ciphertext = VaultLib().encrypt(text, VaultSecret(password.encode())).decode()
    return "!vault |\n" + "".join(f"  {line}\n" for line in ciphertext.splitlines())


def test_apply_yml_writes_only_with_the_digest_under_its_own_name(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4")
    audit = cluster.audit()
    (tmp_path / "password").write_text("right")
    (tmp_path / "own.yml").write_text(
        f"kueue_digests: {{a: '{{{{ undefined }}}}', b: ['{{{{ hidden }}}}']}}\nkueue_prnue: true\n"
        f"hidden: {vaulted(SECRET, 'right')}kueue_locked: {vaulted(SECRET, 'another')}"
    )
    own = ["-e", f"@{tmp_path / 'own.yml'}", "--vault-password-file", tmp_path / "password"]
    planned = ansible.playbook("playbooks/plan.yml", {"kueue_layout": LAYOUT}, args=own)
    assert printed(planned).count("Did you mean kueue_prune?") == 1
    assert "kueue_digests holds what may be a plan's digest" in printed(planned)

    stopped = ansible.playbook("playbooks/site.yml", {"kueue_layout": LAYOUT}, args=own, fails=True)
    assert stopped.failure["msg"].startswith("kueue_digests holds")
    assert [printed(stopped).count(text) for text in ("kueue_digests holds", "kueue_locked is not")] == [1, 1]
    assert "5ec2e7" not in planned.output + stopped.output
    assert audit.writes == []

    by_host = {"kueue_digests": {"localhost": planned.result("quota_plan")["plan"]["digest"]}}
    by_host["kueue_approved_digest"] = "{{ kueue_digests[inventory_hostname] }}"
    applied = ansible.playbook("playbooks/apply.yml", {"kueue_layout": LAYOUT} | by_host)
    assert "create clusterqueues/vision-cq" in audit.changes
    assert "gpuops.kueue, so it has no effect" not in printed(applied)
    assert [[task.status for task in run.tasks] for run in (planned, applied)] == [["ok"], ["changed"]]


def test_an_error_is_printed_once_and_a_playbook_can_still_read_it(running_sandbox, ansible):
    audit = running_sandbox.audit()

    def rescued(task):
        read = {"name": "Rescue", "ansible.builtin.set_fact": {"seen": "{{ ansible_failed_result }}"}}
        return {"block": [task], "rescue": [read]}

    def role(name):
        return {"ansible.builtin.include_role": {"name": f"gpuops.kueue.{name}"}, "vars": {"kueue_digest": SECRET}}

    errors = {
        "There is no such file or folder": {"gpuops.kueue.quota_plan": {"snapshot": [], "layout": "missing.yml"}},
        "value of pace must be one of": {"gpuops.kueue.quota_plan": {"pace": "soon"}},
        "Unsupported parameters": {"gpuops.kueue.cluster_info": {"kubeconfig": "missing", "misspelt": True}},
    }
    run = ansible.tasks(
        [*map(rescued, errors.values()), rescued(role("kueue_queues")), rescued(role("kueue_gpu_nodes"))]
    )
    seen = [result["ansible_facts"]["seen"] for result in run.results("Rescue")]
    assert [printed(run).count(text) for text in (*errors, "kueue_digest holds")] == [1, 1, 1, 2]
    texts = (*errors, "kueue_digest holds", "kueue_digest holds")
    assert all(result["failed"] and text in result["msg"] for text, result in zip(texts, seen, strict=True))
    assert seen[0]["plan"]["verdict"]["status"] == "invalid"
    assert not re.search(r"\[ERROR]|FAILED! => {", run.output)
    assert audit.requests == []


def test_clusters_that_need_different_steps_each_keep_their_order(ansible):
    roles = {"a": ["kueue_lws"], "b": ["kueue_operator", "kueue_lws"], "c": ["kueue_appwrapper", "kueue_lws"]}
    steps = {host: [{"role": role, "tasks": "_part"} for role in names] for host, names in roles.items()}
    play = {"hosts": "all", "connection": "local", "vars": {"__kueue_site_steps": "{{ steps[inventory_hostname] }}"}}
    write = {"ansible.builtin.import_tasks": str(ROOT / "playbooks/tasks/write.yml")}
    run = ansible.tasks([write], play=play, extra_vars={"steps": steps}, args=["--inventory", "a,b,c", "--forks", "1"])
    ran = [(task.host, task.name.split()[0].rpartition(".")[2]) for task in run.tasks if "set_fact" in task.action]
    assert {host: [role for whose, role in ran if whose == host] for host in roles} == roles
