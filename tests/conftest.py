import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to the same process."""
    for item in items:
        group = "smallest_build" if "smallest_build" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def reference_data():
    """Real inputs and the peers' outputs, which are not part of the repository."""
    if not os.environ.get("FARFIELD_REFERENCE_DATA"):
        pytest.skip("FARFIELD_REFERENCE_DATA is not set")
    return Path(os.environ["FARFIELD_REFERENCE_DATA"]).resolve(strict=True)


@pytest.fixture(scope="session")
def smallest_build(tmp_path_factory):
    """The folder of a finished build of every part. Tests that run anything in it take a copy."""
    from workflow_runs import SMALLEST, snakemake

    folder = tmp_path_factory.mktemp("smallest build")
    snakemake(folder, SMALLEST, "-c", "all")
    return folder


@pytest.fixture(scope="session")
def january_slice(tmp_path_factory):
    """The summary file of the slice in tests/data."""
    folder = tmp_path_factory.mktemp("slice")
    with tarfile.open(Path(__file__).parent / "data/slice_january.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "summary.dat"
