"""Which clusters a play works on, in which batches, and how each is addressed."""

from __future__ import annotations

import re
from collections.abc import Callable

from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.helpers import pct_to_int

from ...module_utils._k8s.errors import BadInput
from ...module_utils._k8s.kinds import Obj
from .._action.arguments import entries_of
from .options import Read, answered, of_plugin

VARIABLES = ("kueue_fleet", "kueue_serial")
_GROUP = "kueue_clusters"


def hosts(read: Read) -> str:
    """Ansible skips a play that matches no host and exits with 0, and --limit would skip a guarding play too."""
    play = read("groups", "ansible_play_hosts_all", "ansible_limit")
    allowed = set(play["ansible_play_hosts_all"])  # until the pattern is known, the inventory less what --limit drops
    if _GROUP in play["groups"]:
        pattern, matches = _GROUP, not allowed.isdisjoint(play["groups"][_GROUP])
    else:
        pattern, matches = "localhost", "localhost" in {*allowed, *play.get("ansible_limit", "localhost").split(",")}
    if not matches:
        remedy = f"Put one host for each cluster in the group {_GROUP}, and check that --limit keeps one of them."
        raise BadInput(f"No cluster to work on: no host matches {pattern}", remedy)
    return pattern


def serial(read: Read) -> list[str]:
    """From a number, a percentage, a list of them, or a survey's text such as "1, 100%"."""
    sizes = read("kueue_serial").get("kueue_serial") or []
    entries = entries_of(str(size) for size in (sizes if isinstance(sizes, list) else [sizes]))
    if bad := [entry for entry in entries if not re.fullmatch(r"[-+]?[0-9]+ *%?", entry)]:
        raise BadInput(f"kueue_serial has {bad[0]!r}", "Give whole numbers or percentages, such as 1,100%.")
    return entries or ["0"]


def let_canary_go_first(read: Read, warn: Callable[[str], None]) -> None:
    """Ansible goes on unless a whole batch fails, and max_fail_percentage abandons healthy clusters half way."""
    if serial(read) == ["0"]:
        return
    if serial_was_missed(read):
        raise BadInput(
            "kueue_serial is set in the inventory, which Ansible reads only after it has formed the batches",
            "Nothing was written. Give it as an extra variable.",
        )
    if is_job_slice(read):
        warn(
            "kueue_serial orders only the clusters of this job slice. The other slices do not wait for it, "
            "and go on if it fails. Run a canary in a job that is not sliced."
        )
    host, healthy = read("inventory_hostname", "ansible_play_hosts").values()
    batches = _batches(read)
    if failed := sorted(other for other in batches.keys() - set(healthy) if batches[other] < batches[host]):
        raise BadInput(f"Not started, because the run has failed on {', '.join(failed)}.")


def serial_was_missed(read: Read) -> bool:
    """Whether hosts run side by side that kueue_serial puts in different batches."""
    batches = _batches(read)
    return len({batches[host] for host in read("ansible_play_batch")["ansible_play_batch"]}) > 1


def _batches(read: Read) -> dict[str, int]:
    """The number of each host's batch, as Ansible forms them."""
    everyone, sizes = read("ansible_play_hosts_all")["ansible_play_hosts_all"], serial(read)
    batches: dict[str, int] = {}
    for number in range(len(everyone)):
        size = sizes[min(number, len(sizes) - 1)]
        count = pct_to_int(size, len(everyone)) if size.removesuffix("%").isdecimal() else 0
        batches |= dict.fromkeys(everyone[len(batches) : len(batches) + (count or len(everyone))], number)
    return batches


def is_job_slice(read: Read) -> bool:
    """AAP has no variable for it, but runs a template's slices in a workflow that it names after the template."""
    names = read("awx_workflow_job_name", "awx_job_template_name")
    return len(names) == 2 and names["awx_workflow_job_name"] == names["awx_job_template_name"]


def connection(read: Read, *offline_with: str) -> Obj:
    """An option that is left out or empty falls back on K8S_AUTH_*, which in a fleet is another host's cluster.

    `offline_with` names the variables with any of which the playbook contacts no cluster.
    """
    given = of_plugin(read, "connection", folder="doc_fragments")
    play = read("inventory_hostname", "ansible_connection")
    in_fleet = _has_several_clusters(read) and play.get("ansible_connection", "local").endswith("local")
    names_cluster = any(map(given.get, ("host", "kubeconfig", "context")))  # a lookup that finds nothing gives []
    if in_fleet and not names_cluster and not answered(read(*offline_with)):
        remedy = "Give it kueue_host, kueue_kubeconfig or kueue_context."
        if is_job_slice(read):
            remedy += (
                " If this job is no slice of a fleet, and its workflow only has its name, set kueue_fleet to false."
            )
        raise BadInput(f"{play['inventory_hostname']} is one of several clusters and does not say which", remedy)
    return given


def connection_of_plan(read: Read) -> Obj:
    """The role kueue_queues prefers its own variable, even an empty one."""
    return connection(read, "kueue_queues_snapshot" if read("kueue_queues_snapshot") else "kueue_snapshot")


def _has_several_clusters(read: Read) -> bool:
    """A slice's inventory holds only its own hosts. kueue_fleet can add to what is seen, and never hides a host."""
    said, clusters = answered(read("kueue_fleet")), read("groups")["groups"].get(_GROUP, ())
    try:
        has_unseen_hosts = boolean(said["kueue_fleet"]) if said else bool(clusters) and is_job_slice(read)
    except TypeError:
        raise BadInput(f"kueue_fleet is {said['kueue_fleet']!r}", "Set it to true or false.") from None
    return has_unseen_hosts or len(clusters) > 1
