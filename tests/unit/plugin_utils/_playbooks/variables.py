def reading(**variables):
    """What the lookup gives to the functions, for values that need no rendering."""
    return lambda *names: {name: variables[name] for name in names if name in variables}
