"""The former path of module_utils._kueue.validation.scalars."""

from ....module_utils._kueue.validation.scalars import *  # noqa: F403
