"""Runs a module's work in this process against the sandbox, for cases too many to pay ansible-playbook for each."""

from types import SimpleNamespace

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from plugins.module_utils._api.client import Client
from plugins.module_utils._api.connection import resolve


def client_for(cluster, read_only=False):
    return Client(resolve({"kubeconfig": str(cluster.kubeconfig)}, environ={}), read_only=read_only)


def call(plugin, cluster, *, check=False, client=None, **options):
    """The module's result, with its warnings. A failure is raised as the ClusterError that it is."""
    validated = ArgumentSpecValidator(plugin.ARGUMENT_SPEC).validate(options)
    assert not validated.error_messages
    warnings = []
    module = SimpleNamespace(params=validated.validated_parameters, check_mode=check, _diff=True, warn=warnings.append)
    result = plugin.work(module, client or client_for(cluster, read_only=check))
    return {"changed": False, **result, "warnings": warnings}
