import pytest

from tests.search.shop import SHOP


@pytest.fixture(scope="module")
def shop(shared_engine):
    return shared_engine(SHOP)[1]
