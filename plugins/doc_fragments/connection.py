# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The connection options that every module and action shares."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The path of a kubeconfig on the host that runs the task, or its content as a dictionary.
      - Also E(K8S_AUTH_KUBECONFIG). The default is E(KUBECONFIG), or else C(~/.kube/config).
    type: raw
  context:
    description: The kubeconfig's context to use in place of its current one. Also E(K8S_AUTH_CONTEXT).
    type: str
  host:
    description: The API server's address. With credentials, no kubeconfig is read. Also E(K8S_AUTH_HOST).
    type: str
  api_key:
    description:
      - A bearer token. Also E(K8S_AUTH_API_KEY).
      - Without O(host), it is sent to the kubeconfig's cluster, and the kubeconfig's user is not used at all.
    type: str
  username:
    description: The user for HTTP basic authentication, which OpenShift does not offer. Also E(K8S_AUTH_USERNAME).
    type: str
  password:
    description: The password of O(username). Also E(K8S_AUTH_PASSWORD).
    type: str
  validate_certs:
    description:
      - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says otherwise,
        and then the task warns. Also E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The path of the certificate authority to trust, in PEM. Also E(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The path of a client certificate, in PEM. Also E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The path of the key of O(client_cert), in PEM. Also E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The address of an HTTP proxy. Also E(K8S_AUTH_PROXY).
      - The default is the kubeconfig's C(proxy-url), or else E(HTTPS_PROXY).
    type: str
  no_proxy:
    description: Hosts, domains and networks to reach without the proxy, joined by commas. Also E(K8S_AUTH_NO_PROXY).
    type: str
  proxy_headers:
    description: Headers for the proxy.
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for C(Proxy-Authorization). Also E(K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH).
        type: str
      basic_auth:
        description: C(user:password) for C(Authorization). Also E(K8S_AUTH_PROXY_HEADERS_BASIC_AUTH).
        type: str
      user_agent:
        description: The C(User-Agent). Also E(K8S_AUTH_PROXY_HEADERS_USER_AGENT).
        type: str
  persist_config:
    description:
      - Whether to save a token that an auth provider has refreshed in the kubeconfig. It is not saved unless this is
        set. Also E(K8S_AUTH_PERSIST_CONFIG).
    type: bool
  impersonate_user:
    description: The user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
    type: str
  impersonate_groups:
    description: The groups of O(impersonate_user). Also E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
    type: list
    elements: str
requirements:
  - python >= 3.10
  - kubernetes >= 24.2.0
  - openshift >= 0.13.1, or else the dynamic client of kubernetes is used
  - PyYAML
notes:
  - Set the connection once for all tasks with C(module_defaults) for C(group/gpuops.kueue.kueue).
  - An option beats its variable. The cluster is the first of O(host) with credentials, a named O(kubeconfig) or
    O(context), the pod's own service account, and the default kubeconfig.
"""
