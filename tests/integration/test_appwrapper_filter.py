from tests.sandbox.objects import namespace
from tests.unit.module_utils._jobs.builders import EXAMPLES, example


def test_a_playbook_wraps_the_example_and_the_api_server_takes_both(new_cluster, ansible):
    cluster = new_cluster(crds=["appwrapper", "lws"])
    read = f"lookup('ansible.builtin.file', '{EXAMPLES}/leaderworkerset.yml') | from_yaml_all | list"
    wrap = {"wrapped": "{{ " + read + " | gpuops.kueue.appwrapper(queue='local-queue') }}"}

    run = ansible.tasks([{"name": "Wrap", "ansible.builtin.set_fact": wrap}])

    wrapped = run.result("Wrap")["ansible_facts"]["wrapped"]
    assert wrapped == example("wrapped-leaderworkerset")
    cluster.api.apply(namespace("team-a"), wrapped, example("leaderworkerset"))
    assert cluster.api.get("AppWrapper", "sharded-model", "team-a")["spec"] == wrapped["spec"]
