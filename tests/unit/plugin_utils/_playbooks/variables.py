import re

from plugins.plugin_utils._playbooks.variables import Variables


def reading(**variables):
    """What the lookup gives to the functions, for values that need no rendering."""
    return lambda *names: {name: variables[name] for name in names if name in variables}


def host_with(variables, warnings):
    """The same with its methods. "{{ name }}" is the only template, and fails if there is no such variable."""

    def render(value):
        found = isinstance(value, str) and re.fullmatch(r"{{ (\w+).* }}", value)
        return render(variables[found[1]]) if found else value

    variables = {"inventory_hostname": "a", "groups": {}} | variables
    return Variables(variables, lambda names: [render(variables[name]) for name in names], render, warnings.append)
