"""Keeps a sandbox running: a bare OpenShift with two GPU nodes, until Ctrl-C or until its kubeconfig is deleted."""

import argparse
import signal
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.sandbox.cluster import started_sandbox
from tests.sandbox.crd_sets import real_crds_folder
from tests.sandbox.objects import node

WHAT_IS_REAL = """\
Real:       etcd, kube-apiserver, ansible-playbook and this collection.
Stand-ins:  OLM, the operators and Kueue's controller, played by a script that installs CRDs and writes statuses.
            The nodes are only objects, and no pod runs. The CRDs are {crds}.
Predicted:  who is admitted and who is evicted. That comes from the plan's model; nothing here schedules.
"""


def what_is_real():
    return WHAT_IS_REAL.format(crds="the real ones" if real_crds_folder() else "open schemas that check nothing")


def become_lab(sandbox):
    sandbox.reset(olm=True, openshift_ai="3.5", crds=["ray"])
    sandbox.api.apply(node("worker-1"), node("gpu-1", gpus=2), node("gpu-2", gpus=2))


@contextmanager
def lab_cluster():
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory(prefix="kueue-sandbox-") as folder, started_sandbox(folder) as sandbox:
        become_lab(sandbox)
        yield sandbox


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kubeconfig", type=lambda path: Path(path).resolve(), help="the file to write; it must not exist"
    )
    kubeconfig = parser.parse_args().kubeconfig
    if kubeconfig.exists():
        parser.error(f"{kubeconfig} exists. If it is another sandbox's, delete it, which also ends that sandbox.")
    kubeconfig.parent.mkdir(parents=True, exist_ok=True)
    with suppress(KeyboardInterrupt), lab_cluster() as sandbox:
        try:
            sandbox.plane.write_kubeconfig(kubeconfig, sandbox.token)
            print(what_is_real())
            print(f"The sandbox is at {sandbox.url}. Ctrl-C ends it and deletes its data. In another terminal:\n")
            print("    unset $(env | grep -o '^K8S_AUTH_[A-Z_]*') KUBERNETES_SERVICE_HOST")
            print(f"    export KUBECONFIG={kubeconfig}")
            print(f"    . {Path(sys.executable).with_name('activate')}")
            print("    ansible-playbook playbooks/site.yml -e @examples/lab/vars.yml", flush=True)
            while kubeconfig.exists():
                time.sleep(0.2)
                while sandbox.stand_in.errors:
                    print(sandbox.stand_in.errors.pop(0), file=sys.stderr)
        finally:
            kubeconfig.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
