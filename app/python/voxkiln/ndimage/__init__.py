"""Functions of scipy.ndimage, with its signatures, defaults and result types, on the device.

What Voxkiln cannot do as SciPy does raises `voxkiln.Unsupported`. Weighted sums are computed in float32.
Integer results are rounded once and saturate, where SciPy's filters truncate on every axis and wrap around.
"""

from voxkiln.ndimage._interpolation import affine_transform, map_coordinates, rotate, shift, zoom
from voxkiln.ndimage._linear import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    gaussian_gradient_magnitude,
    gaussian_laplace,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)
from voxkiln.ndimage._masks import distance_transform_edt, generate_binary_structure, label
from voxkiln.ndimage._ranks import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
    white_tophat,
)

__all__ = [
    "affine_transform",
    "black_tophat",
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "distance_transform_edt",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "generate_binary_structure",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "label",
    "laplace",
    "map_coordinates",
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "percentile_filter",
    "prewitt",
    "rank_filter",
    "rotate",
    "shift",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
    "white_tophat",
    "zoom",
]
