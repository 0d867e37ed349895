import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def medcalc_data():
    """The folder of real MedCalc-Bench files, which the project does not ship."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("WORKUP_TEST_DATA", default)) / "medcalc"
    if not folder.is_dir():
        pytest.skip(f"no MedCalc-Bench files in {folder}; set WORKUP_TEST_DATA")
    return folder
