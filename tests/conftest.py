import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


def skip_or_fail(reason):
    """Users see a skip. CI has everything, so there a missing piece is a failure."""
    (pytest.fail if os.environ.get("MHQG_REQUIRE_ALL") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("MHQG_DATA_DIR", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        skip_or_fail("needs real data: set MHQG_DATA_DIR")
    return folder


@pytest.fixture(scope="session")
def spacy_model():
    if not find_spec("en_core_web_sm"):
        skip_or_fail("needs spaCy's English model: python -m spacy download en_core_web_sm")


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or shutil.which("google-chrome") or skip_or_fail("needs Chromium")


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        skip_or_fail("needs Java")
