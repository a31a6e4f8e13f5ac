# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  layout:
    description:
      - Topologies, admission checks, flavors, priority classes, cohorts, teams, their defaults and transfers,
        as a mapping or as the path of a file that holds it.
        A file is much faster for a large layout.
      - A relative path is looked for where Ansible looks for files, then in the current folder,
        then beside the inventory.
    type: raw
  manifests:
    description:
      - Objects, files, folders and kustomize overlays, which join O(layout). An object defined twice is an error.
      - Jobs among them are simulated and never written. Kinds that are not Kueue's are skipped.
      - A plan judges what it skips. Kueue's settings are simulated, and what else could harm work makes it unverified.
        Skipped Nodes, DaemonSets, PriorityClasses, LimitRanges and RuntimeClasses stand in where O(snapshot) has none.
    type: list
    elements: raw
    default: []
  namespace:
    description:
      - The namespace of the manifests that have none, as C(kubectl -n) gives it. That includes the manifests in
        what-ifs and goals, but not the objects of O(snapshot).
      - An object that names a namespace keeps it, and a cluster-scoped object gets none.
    type: str
    version_added: 1.1.0
  variables:
    description:
      - Values for C(${NAME}) in the same manifests as O(namespace). Each is text, a number or a boolean.
        They are filled in after a file is parsed or an overlay is built, so they need no YAML quoting.
      - A name without a value is an error that lists them all, except in a job's commands and environment, where a
        shell may fill it in, and in skipped objects such as Secrets. Write C($${NAME}) to keep C(${NAME}) as text.
      - Without this option, C(${NAME}) is taken as text wherever the field accepts such text.
    type: dict
    version_added: 1.1.0
  snapshot:
    description:
      - The state to start from, in the same forms as O(manifests), such as the output of C(oc get -o yaml)
        or a file that M(gpuops.kueue.cluster_info) saved.
      - When it is given, even as an empty list, no cluster is contacted.
    type: list
    elements: raw
  at:
    description:
      - The time as of which the layout is read, with its zone, such as V(2027-01-11T08:00:00Z). The default is now.
      - It decides which of the layout's C(transfers) hold, and the time to which GPU-hours are counted.
        The work is still that of the cluster or the snapshot.
    type: raw
    version_added: 1.1.0
  scheduler:
    description:
      - The settings that Kueue will run with, in place of those that are read from the cluster. They are
        C(version), C(patch), C(preemption_policy) (C(Classical) or C(FairSharing)), C(preemption_strategies),
        C(namespaces) (C(opted_in) or C(all)), C(frameworks), C(label_policy),
        C(gang_scheduling) (C(None), C(Parallel) or C(Sequential)) and its C(pods_ready_timeout) in seconds.
      - C(device_class_mappings) is a list, each with a C(name), its C(device_class_names), and C(sources) set to true
        if it has any. C(admission_fair_sharing) has C(enabled), C(usage_half_life_time_seconds),
        C(usage_sampling_interval_seconds) and C(resource_weights), a mapping.
      - C(patch) is the third number of the version. Without one, the cluster's holds while the first two stay.
      - A setting that differs from the cluster's is planned as a change, though it is not written.
      - With nothing to read, Kueue behaves as Red Hat build 1.4 (Kueue 0.18), with every framework on.
    type: dict
    default: {}
"""
