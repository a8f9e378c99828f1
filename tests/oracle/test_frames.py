"""Steps along time and across channels, against NumPy and SciPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from support import BAD_USAGE, SPACING, assert_close, assert_same, noise, write_stack

SERIES = noise((7, 3, 6, 31, 45))
TIMED = {"TimeIncrement": 2.0, "TimeIncrementUnit": "s", "Channel": {"Name": ["DNA", "actin", "tubulin"]}}
budgets = pytest.mark.parametrize("options", [(), ("--memory", "100K")], ids=["whole", "tiled"])
modes = pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])


@budgets
@modes
def test_filters_along_time(apply, mode, options):
    edge = {"mode": mode, "cval": 40}
    settings = f"mode={mode} cval=40"
    exact = SERIES.astype(float)
    found = apply(SERIES, f"time_gaussian sigma=2.5 {settings}", options=options)
    assert_close(found, ndimage.gaussian_filter1d(exact, 2.5, axis=0, **edge), SERIES)
    found = apply(SERIES, f"time_mean size=4 {settings}", options=options)
    assert_close(found, ndimage.uniform_filter1d(exact, 4, axis=0, **edge), SERIES)
    found = apply(SERIES, f"time_median size=5 {settings}", options=options)
    assert_same(found, ndimage.median_filter(SERIES, (5, 1, 1, 1, 1), **edge))


@budgets
def test_time_between_other_steps(apply, options):
    found = apply(SERIES, "maximum size=3", "time_median size=3", "minimum size=1,3,3", options=options)
    widened = ndimage.maximum_filter(SERIES, (1, 1, 3, 3, 3))
    assert_same(
        found, ndimage.minimum_filter(ndimage.median_filter(widened, (3, 1, 1, 1, 1)), (1, 1, 1, 3, 3))
    )


def test_widths_in_seconds(voxkiln):
    write_stack("in.tif", SERIES, SPACING, metadata=TIMED)
    found = voxkiln.result("in.tif", steps=["time_median size=10 units=seconds"])
    assert_same(found, ndimage.median_filter(SERIES, (5, 1, 1, 1, 1)))
    assert voxkiln.info("result.ome.tif")["frame_interval_s"] == 2
    write_stack("untimed.tif", SERIES)
    step = ("--step", "time_mean size=10 units=seconds")
    voxkiln.fails(BAD_USAGE, "run", "untimed.tif", "out.tif", *step, saying="time between frames is unknown")


@budgets
@pytest.mark.parametrize("method", ["max", "min", "sum", "mean"])
def test_projection_along_time(apply, method, options):
    found = apply(SERIES, "median size=1,1,3", f"project axis=t method={method}", options=options)
    expected = getattr(np, method)(ndimage.median_filter(SERIES, (1, 1, 1, 1, 3)), axis=0, keepdims=True)
    assert_close(found, expected, SERIES) if method == "mean" else np.testing.assert_array_equal(
        found, expected
    )


def test_a_projection_serves_every_time_point(apply):
    found = apply(SERIES, "project axis=t method=min id=floor", "subtract input=source other=floor")
    np.testing.assert_array_equal(found, SERIES - SERIES.min(axis=0))


def test_selecting_channels(voxkiln):
    write_stack("in.tif", SERIES, SPACING, metadata=TIMED)
    found = voxkiln.result(
        "in.tif", "--set", "emission=450nm,520nm,600nm", steps=["select_channels keep=2,0"]
    )
    assert_same(found, SERIES[:, [2, 0]])
    info = voxkiln.info("result.ome.tif")
    assert info["channel_names"] == ["tubulin", "DNA"]
    assert info["emission_um"] == pytest.approx([0.6, 0.45])
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--step", "select_channels keep=3", saying="no channel 3"
    )


def test_merging_a_mask_with_its_stack(voxkiln):
    write_stack("in.tif", SERIES, SPACING)
    steps = [
        "select_channels keep=1",
        "threshold value=30000 id=mask",
        "merge_channels input=source other=mask",
    ]
    assert_same(
        voxkiln.result("in.tif", steps=steps), np.concatenate([SERIES, SERIES[:, 1:2] > 30000], axis=1)
    )
    assert voxkiln.info("result.ome.tif")["content"] == ["intensity"] * 3 + ["mask"]


@budgets
def test_a_ratio_of_channels(apply, options):
    found = apply(SERIES, "expression formula=c2/(c0+1)", options=options)
    np.testing.assert_allclose(found, SERIES[:, 2:] / (SERIES[:, :1] + 1.0), rtol=1e-6)


def test_a_store_is_filtered_along_time(voxkiln):
    write_stack("in.tif", SERIES, SPACING)
    voxkiln("run", "in.tif", "out.ome.zarr", "--step", "maximum size=3", "--step", "time_median size=3")
    expected = ndimage.median_filter(ndimage.maximum_filter(SERIES, (1, 1, 3, 3, 3)), (3, 1, 1, 1, 1))
    assert_same(voxkiln.result("out.ome.zarr"), expected)


def test_borders_after_drift_are_not_averaged_in(table):
    Path("drift.csv").write_text("t,dx\n0,0\n1,0\n2,3\n3,-2\n")
    level = np.full((4, 1, 2, 5, 20), 100, "uint16")
    found = table(level, "apply_transform transform=drift.csv", "time_mean size=3", "statistics")
    assert list(found["count"]) == [200, 170, 150, 150]
    assert list(found["min"]) == pytest.approx([100] * 4)
    found = table(level, "apply_transform transform=drift.csv", "project axis=t method=min", "statistics")
    assert (found["count"].item(), found["min"].item()) == (150, 100)
