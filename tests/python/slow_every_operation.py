"""Each operation gives the same bits on a device array as on a host array. It builds most kernels."""

import numpy as np
import pytest
import voxkiln
from module_support import SPACING, assert_same, noise
from scipy import ndimage
from voxkiln._registry import OPERATIONS

pytestmark = pytest.mark.filterwarnings("ignore::voxkiln.Notice")

IMAGE = noise((2, 2, 9, 20, 24)) // 64
LABELS = ndimage.label(ndimage.uniform_filter(IMAGE, (1, 1, 3, 3, 3)) > 540)[0].astype("uint32")
BEAD = np.pad(np.full((1, 1, 1), 1e4, "float32"), 20)
KERNEL = noise((3, 4, 5), "float32") ** 2
SETTINGS = {
    "richardson_lucy": {"model": "gaussian", "iterations": 2},
    "wiener": {"model": "gaussian"},
    "deskew": {"angle": 30},
    "flat_field": {"flat": IMAGE[0, 0] + 1},
    "convolve": {"kernel": KERNEL, "method": "fft", "block": 8},
    "convolve_low_rank": {"kernel": KERNEL},
    "convolve_varying": {"kernel": KERNEL},
    "crop": {"box": np.s_[1:4, :9, 3:]},
    "shift": {"offset": (0.5, -3, 30), "mode": "wrap"},
    "rotate": {"angle": 20, "interpolation": "cubic"},
    "gaussian": {"stride": 2, "mode": "wrap"},
    "map_coordinates": {"x": KERNEL[:1, :1, :1] / 1000, "relative": True},
    "subtract": {"other": IMAGE[0, 0, 0]},
    "tv": {"iterations": 3, "scope": "channel"},
    "watershed": {"seeds": LABELS},
    "star_distances": {"rays": 5},
    "register": {"to": IMAGE},
    "psnr": {"other": IMAGE // 2},
    "ssim": {"other": IMAGE // 2},
    "psf": {"shape": (5, 9, 9)},
    "beam_propagation": {"index_scale": 1e-5},
    "scattering": {"index_scale": 1e-5},
    "bead_psf": {"size": 9},
    "bead_widths": {"size": 9},
}
OF_LABELS = [
    "label",
    "split",
    "filter_objects",
    "distance",
    "star_distances",
    "object_probability",
    "measure",
]
INPUTS = dict.fromkeys(OF_LABELS, LABELS) | dict.fromkeys(
    ["bead_psf", "bead_widths"], ndimage.gaussian_filter(BEAD, 1.2)
)


@pytest.mark.parametrize("name", OPERATIONS)
def test_on_the_device_as_from_the_host(name):
    def call(image):
        key = "like" if OPERATIONS[name].is_generator else "image"
        return getattr(voxkiln, name)(**{key: image}, **SETTINGS.get(name, {}))

    stack = voxkiln.Stack(INPUTS.get(name, IMAGE), spacing=SPACING)
    on_device = voxkiln.to_device(stack)
    expected, result = call(stack), call(on_device)
    if OPERATIONS[name].makes_table:
        np.testing.assert_equal(result, expected)
    else:
        assert_same(result.get(), expected)
    assert_same(on_device.get(), stack.array)
