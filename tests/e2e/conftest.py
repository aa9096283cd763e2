import pytest


@pytest.fixture(scope="session")
def fork_server():
    """None here: every process starts as it does for users."""
