---
argument_specs:
  main:
    short_description: Run the KueueViz dashboard
    description: Installs the release that matches Kueue, reached by port-forward unless Routes are asked for.
    options: &options
      kueue_viz_state:
        description: Whether KueueViz should be there. Its namespace is never deleted.
        type: str
        choices: [present, absent]
        default: present
      kueue_viz_namespace:
        description: Its namespace.
        type: str
        default: kueue-viz
      kueue_viz_version:
        description: The release, such as V(0.18.6). When empty, the one that matches Kueue.
        type: str
        default: ""
      kueue_viz_registry:
        description: Where the images C(kueueviz-backend) and C(kueueviz-frontend) are.
        type: str
        default: registry.k8s.io/kueue
      kueue_viz_routes:
        description: Publish it through two Routes.
        type: bool
        default: false
      kueue_viz_domain:
        description: The domain of the Routes, such as V(apps.lab.example.com).
        type: str
        default: ""
      kueue_viz_login:
        description:
          - Ask for a token of the cluster, which needs KueueViz 0.17. Any valid token sees every namespace's workloads.
          - Defaults to O(kueue_viz_routes).
        type: bool
      kueue_viz_wait_timeout:
        description: The seconds to wait at most. Defaults to C(kueue_wait_timeout), or 600.
        type: int
  plan:
    short_description: Check the variables and write nothing
    description: It checks the variables, so that a mistake can end a run before any write.
    options: *options
