---
argument_specs:
  main:
    short_description: Install the AppWrapper controller for Kueue
    description: Applies its release manifest, gives it rights over more kinds, and adds its framework to Kueue.
    options: &options
      kueue_appwrapper_manifest:
        description:
          - The URL or path of the release's C(install.yaml).
          - Leave it empty where something else runs the controller, such as OpenShift AI 2's component C(codeflare).
        type: str
        default: https://github.com/project-codeflare/appwrapper/releases/download/v1.2.1/install.yaml
      kueue_appwrapper_namespace:
        description: The namespace of the controller's service account. It does not move the controller.
        type: str
        default: appwrapper-system
      kueue_appwrapper_service_account:
        description: The controller's service account, which gets the rights.
        type: str
        default: appwrapper-controller-manager
      kueue_appwrapper_wrapped_kinds:
        description: Kinds to wrap, besides those that the release has rights over.
        type: list
        elements: dict
        default:
          - {group: leaderworkerset.x-k8s.io, resource: leaderworkersets}
        options:
          group:
            description: The API group; empty for the core group.
            type: str
            required: true
          resource:
            description: The plural name in lower case.
            type: str
            required: true
      kueue_appwrapper_wait_timeout:
        description: The seconds to wait at most. Defaults to C(kueue_wait_timeout), or 600.
        type: int
  plan:
    short_description: Read the manifest, write nothing, and set kueue_appwrapper_frameworks
    description: It reads the release manifest, so that a bad one can end a run before any write.
    options: *options
