"""The features of `classify`, written with SciPy and NumPy from docs/reference/classifier.md."""

import numpy as np
from scipy import ndimage


def eigenvalues(entry):
    matrix = np.stack([np.stack([entry(row, column) for column in range(3)], -1) for row in range(3)], -1)
    return list(np.moveaxis(np.linalg.eigvalsh(matrix), -1, 0)[::-1])


def at_scale(voxels, sigma, texture):
    def blur(array):
        return ndimage.gaussian_filter(array, sigma, truncate=3)

    def slope(array, axis):
        return ndimage.correlate1d(array, [-0.5, 0, 0.5], axis) * sigma[axis]

    def bend(row, column):
        if row == column:
            return ndimage.correlate1d(smooth, [1, -2, 1], row) * sigma[row] ** 2
        return slope(slopes[row], column)

    smooth = blur(voxels.astype(float))
    slopes = [slope(smooth, axis) for axis in range(3)]
    found = [
        smooth,
        np.linalg.norm(slopes, axis=0),
        sum(bend(axis, axis) for axis in range(3)),
        *eigenvalues(bend),
    ]
    if texture:
        found += [
            np.sqrt(np.maximum(each, 0))
            for each in eigenvalues(lambda row, column: blur(slopes[row] * slopes[column]))
        ]
    return found


def features(channels, sigma, scales=4, texture=True):
    """`sigma` is the finest scale along z, y and x, in voxels. The features are the last axis."""
    return np.stack(
        [
            each
            for voxels in channels
            for scale in range(scales)
            for each in at_scale(voxels, np.multiply(sigma, 2**scale), texture)
        ],
        axis=-1,
    )
