"""Every operation, through the command line, against SciPy and scikit-image."""

import csv
import json

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.transform import resize
from support import SPACING, assert_close, assert_same, assert_spacing, noise, read_tiff, write_stack

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
RANK_FILTERS = {
    "minimum": ndimage.minimum_filter,
    "maximum": ndimage.maximum_filter,
    "median": ndimage.median_filter,
}
STACK = noise((9, 23, 35))


@pytest.mark.parametrize("mode", MODES)
def test_gaussian(apply, mode):
    result = apply(
        STACK, f"gaussian sigma=3,0.8,1.5 mode={mode}" + (" cval=900" if mode == "constant" else "")
    )
    assert result.dtype == "float32"
    assert_close(
        result, ndimage.gaussian_filter(STACK.astype(float), (3, 0.8, 1.5), mode=mode, cval=900), STACK
    )


def test_gaussian_truncation_and_an_axis_left_alone(apply):
    expected = ndimage.gaussian_filter(STACK.astype(float), (0, 2.3, 2.3), truncate=1.5)
    assert_close(apply(STACK, "gaussian sigma=0,2.3,2.3 truncate=1.5"), expected, STACK)


def test_one_bright_voxel(apply):
    spot = np.zeros((31, 33, 35), "uint16")
    spot[15, 16, 17] = 60000
    assert_close(apply(spot, "gaussian sigma=2"), ndimage.gaussian_filter(spot.astype(float), 2), spot)


@pytest.mark.parametrize("mode", MODES)
def test_mean(apply, mode):
    result = apply(STACK, f"mean size=3,4,7 mode={mode}" + (" cval=900" if mode == "constant" else ""))
    assert_close(result, ndimage.uniform_filter(STACK.astype(float), (3, 4, 7), mode=mode, cval=900), STACK)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", RANK_FILTERS)
def test_rank_filters(apply, name, mode):
    result = apply(STACK, f"{name} size=3,2,5 mode={mode}" + (" cval=900" if mode == "constant" else ""))
    assert_same(result, RANK_FILTERS[name](STACK, (3, 2, 5), mode=mode, cval=900))


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_median_keeps_the_type(apply, dtype):
    voxels = noise((5, 11, 13), dtype)
    assert_same(apply(voxels, "median size=3"), ndimage.median_filter(voxels, 3))


def test_a_plane_is_filtered_in_2d(apply):
    plane = STACK[0]
    assert_same(apply(plane, "median size=3 mode=constant"), ndimage.median_filter(plane, 3, mode="constant"))
    expected = ndimage.gaussian_filter(plane.astype(float), 2, mode="constant")
    assert_close(apply(plane, "gaussian sigma=2 mode=constant"), expected, plane)


def test_sizes_in_micrometres(apply):
    expected = ndimage.gaussian_filter(STACK.astype(float), (0.5, 2, 4))
    assert_close(apply(STACK, "gaussian sigma=1um"), expected, STACK)
    assert_same(apply(STACK, "maximum size=6um,2.5µm,3"), ndimage.maximum_filter(STACK, (3, 5, 3)))
    expected = ndimage.gaussian_filter(STACK.astype(float), (1, 2, 2))
    assert_close(apply(STACK, "gaussian sigma=1um", options=["--spacing", "1,0.5,0.5"]), expected, STACK)


@pytest.mark.parametrize(("interpolation", "order"), [("nearest", 0), ("linear", 1), ("cubic", 3)])
def test_zoom(voxkiln, apply, interpolation, order):
    result = apply(STACK, f"zoom factor=3,1,2 interpolation={interpolation}")
    expected = ndimage.zoom(STACK.astype(float), (3, 1, 2), order=order, mode="nearest", grid_mode=True)
    assert result.dtype == ("uint16" if order == 0 else "float32")
    assert_close(result, expected, STACK)
    assert_spacing(voxkiln.info("result.ome.tif")["spacing_um"], [2 / 3, 0.5, 0.125])


def test_shrinking_smooths_first(apply):
    expected = resize(STACK.astype(float), (9, 9, 14), order=1, mode="edge", anti_aliasing=True)
    assert_close(apply(STACK, "zoom factor=1,0.4,0.4"), expected, STACK)


def test_threshold_at_a_value(apply):
    value = STACK[4, 4, 4]
    assert_same(apply(STACK, f"threshold value={value}"), (value < STACK).astype("uint8"))


@pytest.mark.parametrize(
    ("scope", "over"), [("frame", (2, 3, 4)), ("channel", (0, 2, 3, 4)), ("all", (0, 1, 2, 3, 4))]
)
def test_otsu(apply, scope, over):
    voxels = noise((2, 2, 5, 11, 13)) // np.array([20, 40, 60, 200], "uint16").reshape(2, 2, 1, 1, 1)
    kept = [axis for axis in range(5) if axis not in over]
    groups = voxels.transpose(*kept, *over).reshape(2 ** len(kept), -1)
    levels = np.reshape(
        [threshold_otsu(group) for group in groups], [1 if a in over else 2 for a in range(5)]
    )
    assert_same(apply(voxels, f"threshold method=otsu scope={scope}"), (voxels > levels).astype("uint8"))


def test_the_export_records_its_pipeline_and_threshold(voxkiln):
    write_stack("in.tif", STACK)
    voxkiln(
        "run", "in.tif", "out.tif", "--step", "threshold method=otsu id=mask", "--save-pipeline", "p.json"
    )
    with tifffile.TiffFile("out.tif") as file, open("p.json") as saved:
        provenance = json.loads(file.imagej_metadata["Info"])
        assert provenance["pipeline"] == json.load(saved)
    assert [(entry["step"], entry["value"]) for entry in provenance["measured"]] == [
        ("mask", threshold_otsu(STACK.ravel()))
    ]


def test_subtract(apply):
    other = noise(STACK.shape, seed=1)
    write_stack("other.tif", other, SPACING)
    assert_same(apply(STACK, "subtract other=other.tif"), STACK.astype("float32") - other)
    assert_same(apply(STACK, "subtract other=100.5"), STACK.astype("float32") - 100.5)


def test_a_branch(apply):
    result = apply(STACK, "minimum size=3 id=low", "maximum size=3 input=source", "subtract other=low")
    assert_same(result, ndimage.morphological_gradient(STACK, 3).astype("float32"))


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("method", ["max", "min", "mean", "sum"])
def test_project(apply, method, axis):
    result = apply(STACK, f"project method={method} axis={'zyx'[axis]}")
    expected = getattr(STACK, method)(axis=axis, keepdims=True)
    if method in ("max", "min"):
        assert_same(result, expected)
    else:
        assert_close(result, expected, STACK)


def test_statistics(voxkiln):
    voxels = write_stack("in.tif", noise((2, 3, 5, 11, 13), "int16"))
    voxkiln("run", "in.tif", "out.csv", "--step", "statistics", "--crop", "1:4,:,2:")
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6
    for row, frame in zip(rows, voxels[:, :, 1:4, :, 2:].reshape(6, -1), strict=True):
        for name in ["min", "max", "sum", "mean", "std"]:
            assert float(row[name]) == pytest.approx(getattr(frame, name)(), rel=1e-12)


def test_conversion_rounds_saturates_and_says_so(voxkiln):
    voxels = write_stack("in.tif", noise((5, 11, 13), "float32"))
    expected = np.rint(voxels).clip(0, 255).astype("uint8")
    for options in (["--dtype", "uint8"], ["--step", "convert dtype=uint8"]):
        assert "clipped" in voxkiln("run", "in.tif", "out.tif", "--overwrite", *options).stderr
        assert_same(read_tiff("out.tif"), expected)


def test_dtype_same(apply):
    expected = np.rint(apply(STACK, "gaussian sigma=1")).astype("uint16")
    assert_same(apply(STACK, "gaussian sigma=1", options=["--dtype", "same"]), expected)


def test_settings_for_one_channel(apply):
    voxels = noise((3, 5, 11, 13))
    expected = [
        ndimage.gaussian_filter(channel.astype(float), sigma)
        for channel, sigma in zip(voxels, (1, 2, 0), strict=True)
    ]
    assert_close(apply(voxels, "gaussian sigma=1 sigma@1=2 channels=0,1"), np.array(expected), voxels)


CHAINS = [
    ["median size=3", "gaussian sigma=1.5 mode=wrap"],
    ["gaussian sigma=1", "threshold method=otsu", "maximum size=3"],
    ["zoom factor=1.5", "mean size=3 id=smooth", "minimum size=3", "subtract other=smooth"],
]


@pytest.mark.parametrize("steps", CHAINS, ids=" ".join)
def test_crop_and_tiles_have_the_bits_of_the_whole(apply, steps):
    voxels = noise((2, 21, 90, 100))
    whole = apply(voxels, *steps)
    assert_same(apply(voxels, *steps, options=["--memory", "512K"]), whole)
    assert_same(apply(voxels, *steps, options=["--crop", "0:5,31:77,60:"]), whole[:, 0:5, 31:77, 60:])
