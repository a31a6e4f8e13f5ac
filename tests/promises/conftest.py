from tests.integration.conftest import _stand_in_did_not_fail, packed_modules, running_sandbox  # noqa: F401
