"""The former path of module_utils._kueue.validation.shapes."""

from ....module_utils._kueue.validation.shapes import *  # noqa: F403
