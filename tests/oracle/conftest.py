import os
from pathlib import Path

import pytest
import tifffile

pytest.register_assert_rewrite("support")

from support import DATA, SPACING, Voxkiln, noise, read_table, write_stack  # noqa: E402


@pytest.fixture
def voxkiln(tmp_path, tmp_path_factory, monkeypatch):
    """The program; both it and the test work in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    # The usual cache, so that compiled kernels serve every test and the next run.
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Voxkiln(tmp_path, tmp_path_factory.mktemp("home"), cache)


@pytest.fixture
def apply(voxkiln):
    """Runs steps on an array, and gives a result with as many axes."""

    def run(voxels, *steps, options=(), spacing=SPACING):
        write_stack("in.tif", voxels, [float(step) for step in spacing])
        result = voxkiln.result("in.tif", *options, steps=steps)
        return result.reshape(result.shape[-voxels.ndim :])

    return run


@pytest.fixture
def table(voxkiln):
    """Runs steps on an array, and gives the columns of their table."""

    def run(voxels, *steps, spacing=SPACING, options=()):
        write_stack("in.tif", voxels, spacing)
        stepping = [word for step in steps for word in ("--step", step)]
        voxkiln("run", "in.tif", "out.csv", "--overwrite", *stepping, *options)
        return read_table("out.csv")

    return run


@pytest.fixture(params=["noise", "nuclei.tif"])
def stack(request):
    """As uint16, for which the kernels are compiled already."""
    if request.param == "noise":
        return noise((9, 23, 35))
    if DATA is None:
        pytest.skip("VOXKILN_TEST_DATA is not set")
    return tifffile.imread(DATA / request.param)[10:21, 30:70, 40:91].astype("uint16")
