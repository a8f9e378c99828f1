"""Steps whose result has a size that is known only once they have seen the voxels."""

import numpy as np
import pytest
import tifffile
import voxkiln
from module_support import noise
from scipy import ndimage

SPECIMEN = ndimage.gaussian_filter(noise((14, 60, 70), "float32"), 1.5)
MOVIE = np.stack([SPECIMEN[1:13, 5:53, 4:60], SPECIMEN[2:14, 2:50, 9:65]])[:, None]
COMMON = SPECIMEN[2:13, 5:50, 9:60]


def test_shifts_come_as_a_table():
    shifts = voxkiln.drift(MOVIE, table="shifts")
    np.testing.assert_allclose([shifts[name][1] for name in ("dz", "dy", "dx")], [1, -3, 5], atol=0.05)


@pytest.mark.parametrize("resident", [False, True])
def test_the_result_has_the_size_that_was_found(resident):
    steady = voxkiln.drift(voxkiln.to_device(MOVIE) if resident else MOVIE, field="all")
    steady = steady.get() if resident else steady
    np.testing.assert_allclose(steady.shape, (2, 1, 13, 51, 61), atol=1)


def test_a_stack_is_registered_to_an_array_and_written():
    moved = voxkiln.register(MOVIE[1, 0], to=MOVIE[0, 0], interpolation="nearest")
    np.testing.assert_array_equal(moved[1:, :-3, 5:], COMMON)
    voxkiln.Pipeline(["drift interpolation=nearest"]).export(MOVIE, "steady.ome.tif")
    np.testing.assert_array_equal(tifffile.imread("steady.ome.tif")[1, 1:, :-3, 5:], COMMON)
