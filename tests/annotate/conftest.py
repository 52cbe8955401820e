import pytest

from mhqg_lib.data import DatasetSettings, load_splits
from mhqg_lib.data.starter import load_starter


@pytest.fixture(scope="session")
def starter():
    """Two or more examples of every hop type."""
    return load_starter()["validation"]


@pytest.fixture(scope="session")
def musique(real_data):
    return load_splits(DatasetSettings(source="musique"), real_data).validation
