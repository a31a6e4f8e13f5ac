from plugins.plugin_utils._plan.work import requests_of


def test_a_sidecar_counts_and_a_request_of_nothing_does_not():
    sidecar = {"restartPolicy": "Always", "resources": {"limits": {"nvidia.com/gpu": "1"}}}
    main = {"resources": {"limits": {"nvidia.com/gpu": "2", "amd.com/gpu": "0"}}}
    assert requests_of({"spec": {"initContainers": [sidecar], "containers": [main]}}) == {"nvidia.com/gpu": 3}
