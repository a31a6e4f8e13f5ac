"""What every module does around its work: connect, keep secrets out of the result, and report failure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .client import Client
from .connection import CONNECTION_SPEC, resolve, secrets_of
from .endpoint import Connection
from .errors import ClusterError
from .transport import is_local

_HIDDEN = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
_SHORTEST_UNIQUE_SECRET = 16


def run_module(
    argument_spec: Mapping[str, Any],
    work: Callable[[AnsibleModule, Client], dict[str, Any]],
    unechoed: tuple[str, ...] = (),
    **settings: Any,
) -> None:
    """Exit with what `work` returns, or fail with the ClusterError that it raises.

    In check mode the client refuses to write. `unechoed` names options that are too large or too private to be
    repeated in the result. `settings` go to AnsibleModule, such as `mutually_exclusive`.
    """
    module = AnsibleModule(argument_spec={**CONNECTION_SPEC, **argument_spec}, supports_check_mode=True, **settings)
    options = dict(module.params)
    secrets = secrets_of(options)
    _hide(module, ("kubeconfig", "api_key", "password", "proxy", "proxy_headers"))
    # Ansible would blank every word of a kubeconfig, such as "default" and "v1", wherever it is in the result.
    module.no_log_values = set(secrets)
    try:
        connection = resolve(options)
        secrets |= connection.secrets
        client = Client(connection, read_only=module.check_mode)
        secrets = client.transport.secrets
        _warn_if_unprotected(module, connection)
        result = work(module, client)
    except ClusterError as error:
        module.no_log_values |= secrets
        _hide(module, unechoed)
        module.fail_json(msg=str(error), **error.result)
    else:
        # A password such as "admin" is also part of names in the cluster's data, which must stay as they are.
        module.no_log_values = {secret for secret in secrets if len(secret) >= _SHORTEST_UNIQUE_SECRET}
        _hide(module, unechoed)
        module.exit_json(**{"changed": False, **result})


def _hide(module: AnsibleModule, names: tuple[str, ...]) -> None:
    module.params.update({name: _HIDDEN for name in names if module.params.get(name) is not None})


def _warn_if_unprotected(module: AnsibleModule, connection: Connection) -> None:
    if connection.server.startswith("http:"):
        if not is_local(connection.server):
            module.warn(f"The connection to {connection.server} is not encrypted. Use an https:// address.")
    elif not connection.verify:
        module.warn(
            f"The TLS certificate of {connection.server} is not verified, so the credentials could reach an impostor. "
            "Give the cluster's certificate authority as ca_cert, or in the AAP credential, and turn validate_certs on."
        )
