"""The former path of families.appwrapper."""

from .kinds import JOB_KINDS

KIND = JOB_KINDS["AppWrapper"]
