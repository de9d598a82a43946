from tests.support.projects import folder, worked  # noqa: F401
