"""The former path of cursor."""

from .cursor import Cursor as Field
from .cursor import MalformedJobError

__all__ = ["Field", "MalformedJobError"]
