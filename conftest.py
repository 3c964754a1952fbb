"""Fixtures for every package's tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip a test whose prerequisite is absent. CI must provide it, so there the test fails."""

    def check(present, what):
        if not present:
            give_up = pytest.fail if os.environ.get("MTSC_NO_SKIPS") else pytest.skip
            give_up(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def shared(require):
    """The folder of archive problems, published results and tsml recordings."""
    folder = Path(os.environ.get("MTSC_SHARED", Path(__file__).parent.parent / "shared"))
    require((folder / "tsml-reference").is_dir(), f"the reference data in {folder} (MTSC_SHARED)")
    return folder
