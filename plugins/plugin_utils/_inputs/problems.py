"""The former path of module_utils._kueue.validation.problems."""

from ...module_utils._kueue.validation.problems import *  # noqa: F403
