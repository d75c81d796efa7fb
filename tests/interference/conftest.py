from tests.adoption.conftest import adopted, repository  # noqa: F401 - fixtures
