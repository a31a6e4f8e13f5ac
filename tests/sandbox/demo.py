"""`make demo`: site.yml takes a bare sandbox to the lab's queues, and a second run changes nothing."""

import sys

from tests.sandbox.runner import Ansible
from tests.sandbox.serve import lab_cluster, what_is_real

PLAYBOOK, ARGUMENTS = "playbooks/site.yml", ("-e", "@examples/lab/vars.yml")


def say(title):
    print(f"\n==> {title}\n", flush=True)


def run_site(sandbox, title):
    say(f"{title}: ansible-playbook {PLAYBOOK} {' '.join(ARGUMENTS)}")
    audit = sandbox.audit()
    ansible = Ansible(sandbox.plane.root, sandbox.kubeconfig)
    run = ansible.playbook(PLAYBOOK, args=ARGUMENTS, echo=True, fails=None)
    if run.returncode:
        sys.exit("The demo failed: see above.")
    return run, audit


def main():
    say("Starting a sandbox: a bare OpenShift with OpenShift AI and two nodes of two GPUs each")
    print(what_is_real(), flush=True)
    with lab_cluster() as sandbox:
        first, first_audit = run_site(sandbox, "First run")
        made = len(first_audit.changes)
        second, second_audit = run_site(sandbox, "Second run")
        writes = second_audit.writes
    [scenario] = second.result("quota_plan")["plan"]["what_if"]
    evictions = [eviction for step in scenario["steps"] for eviction in step["evictions"]]

    say("The sandbox is gone. What it showed")
    print(f"First run:  changed={first.changed}, {made} writes in the API server's audit log.")
    print(f"Second run: changed={second.changed}, {len(writes)} writes.")
    for eviction in evictions:
        print("The plan:   {preemptor} would evict {victim} ({reason}).".format(**eviction))
    print(f"\n{what_is_real()}\n`make sandbox` keeps one running for you to try things on.")
    if second.changed or writes or not evictions:
        sys.exit("The demo failed: the second run must write nothing, and the plan must foretell an eviction.")


if __name__ == "__main__":
    main()
