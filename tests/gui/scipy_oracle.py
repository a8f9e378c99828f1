"""Checks an exported TIFF against SciPy: scipy_oracle.py INPUT RESULT [STEP ...]

A step is median=Z,Y,X or maximum=Z,Y,X (sizes in voxels), gaussian=SIGMA (in micrometres), or
crop=Z0:Z1,Y0:Y1,X0:X1. Both files are ImageJ TIFFs with one channel, and must have the same voxel size.
"""

import sys

import numpy as np
import tifffile
from scipy import ndimage

RANK_FILTERS = {"median": ndimage.median_filter, "maximum": ndimage.maximum_filter}


def read(path):
    with tifffile.TiffFile(path) as file:
        tags = file.pages[0].tags
        pixel = [tags[name].value[1] / tags[name].value[0] for name in ("YResolution", "XResolution")]
        return file.asarray(), np.array([file.imagej_metadata["spacing"], *pixel])


def main(input_path, result_path, *steps):
    expected, spacing = read(input_path)
    result, result_spacing = read(result_path)
    largest = float(np.abs(expected).max())
    tolerance = 0.0
    for step in steps:
        name, value = step.split("=")
        if name == "gaussian":
            expected = ndimage.gaussian_filter(expected.astype(np.float64), float(value) / spacing).astype(
                np.float32
            )
            tolerance = 1e-5 * largest
        elif name == "crop":
            expected = expected[tuple(slice(*map(int, bounds.split(":"))) for bounds in value.split(","))]
        else:
            expected = RANK_FILTERS[name](expected, size=[int(size) for size in value.split(",")])
    np.testing.assert_equal((result.shape, result.dtype.name), (expected.shape, expected.dtype.name))
    np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)
    np.testing.assert_allclose(result_spacing, spacing, rtol=1e-6)


if __name__ == "__main__":
    main(*sys.argv[1:])
