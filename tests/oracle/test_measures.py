"""Metrics, generators and custom code, through the command line, against NumPy, SciPy and scikit-image."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, stats
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support import BAD_USAGE, FAILED, assert_close, assert_same, noise, read_tiff, write_stack


@pytest.fixture
def table(voxkiln):
    """Runs a step on an array, and gives the table's columns."""

    def run(voxels, step):
        write_stack("in.tif", voxels)
        voxkiln("run", "in.tif", "out.csv", "--overwrite", "--step", step)
        with open("out.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}

    return run


@pytest.fixture
def generate(voxkiln):
    def run(step, *options):
        voxkiln("generate", "made.tif", step, "--overwrite", *options)
        return read_tiff("made.tif")[0, 0]

    return run


def test_histogram(table, stack):
    counts, edges = np.histogram(stack, 50)
    found = table(stack, "histogram bins=50")
    np.testing.assert_array_equal(found["count"], counts)
    np.testing.assert_array_equal(found["from"], edges[:-1])


def test_several_formulas_are_reduced_and_stay_text(voxkiln, stack):
    a = write_stack("in.tif", stack).astype("float32")
    b = write_stack("other.tif", noise(stack.shape, seed=1)).astype("float32")
    voxkiln("run", "in.tif", "out.csv", "--step", "reduce formulas='a * b; -max(a, b);' b=other.tif")
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["formula"] for row in rows] == ["a * b", "'-max(a, b)"]
    for row, values in zip(rows, [a * b, -np.maximum(a, b)], strict=True):
        found = [float(row[name]) for name in ("count", "min", "max", "sum")]
        assert found == [values.size, values.min(), values.max(), values.sum(dtype="float64")]


def test_histogram_of_a_constant_and_of_nan(table):
    voxels = np.array([[3, 3, np.nan]], "float32")
    counts, edges = np.histogram([3, 3], 4)
    found = table(voxels, "histogram bins=4")
    np.testing.assert_array_equal([found["count"], found["to"]], [counts, edges[1:]])


def test_normalize(apply, stack):
    low, high = np.percentile(stack, [2, 99.8])
    expected = np.clip((stack - low) / (high - low), 0, 1)
    assert_close(apply(stack, "normalize low=2 clip=true"), expected, expected)


@pytest.mark.parametrize("offset", [0, 60000])
def test_ssim_and_psnr_even_on_bright_data(table, stack, offset):
    truth = (stack // (stack.max() // 200 + 1) + offset).astype("uint16")
    blurred = ndimage.uniform_filter(truth, (1, 1, 3))
    write_stack("truth.tif", truth)
    pair, span = (truth.astype(float), blurred.astype(float)), int(np.ptp(truth))
    expected = structural_similarity(*pair, data_range=span)
    assert table(blurred, "ssim other=truth.tif")["ssim"] == pytest.approx([expected], abs=1e-5)
    expected = peak_signal_noise_ratio(*pair, data_range=span)
    assert table(blurred, "psnr other=truth.tif")["psnr_db"] == pytest.approx([expected], rel=1e-9)


def test_expression_over_two_stacks(apply, stack):
    flat = noise(stack.shape[1:], seed=2)
    write_stack("flat.tif", flat)
    expected = np.where(stack > 20, np.log(stack + 1.0), -1) / (flat / 65535 + 0.5)
    step = "expression b=flat.tif formula='where(a > 20, log(a + 1), -1) / (b / 65535 + 0.5)'"
    assert_close(apply(stack, step), expected, expected)


def test_custom_code_in_a_pipeline_file_needs_permission(voxkiln):
    voxels = write_stack("in.tif", noise((3, 9, 11)))
    Path("step.cl").write_text(
        "float filter(Window w, __global const float* p) { return p[0] * (at(w, 0, 0, 1) - at(w, 0, 0, 0)); }"
    )
    step = "custom file=step.cl halo=0,0,1 parameters=2 mode=wrap"
    expected = 2 * (np.roll(voxels, -1, -1).astype("float32") - voxels)
    assert_same(voxkiln.result("in.tif", "--save-pipeline", "p.json", steps=[step]), expected)
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--pipeline", "p.json", saying="--allow-custom-kernels"
    )
    assert_same(voxkiln.result("in.tif", "--pipeline", "p.json", "--allow-custom-kernels"), expected)

    Path("step.cl").write_text("float filter(Window w, __global const float* p) {\n return mistyped; }")
    result = voxkiln.call("run", "in.tif", "out.tif", "--step", step)
    assert result.returncode == FAILED
    assert "mistyped" in result.stderr
    Path("step.cl").write_text("\ufeff\r\n", encoding="utf-8")
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", step, saying="is empty")


def test_perlin_noise(generate):
    plane = generate("perlin shape=300,1100 scale=4")[0]
    assert not plane[::4, ::4].any()
    assert_same(plane[:, 1024:], plane[:, :76])
    assert abs(plane.mean()) < 0.01
    assert 0.5 < np.abs(plane).max() <= np.sqrt(0.5)
    assert (generate("perlin shape=300,1100 scale=4 seed=1")[0] != plane).mean() > 0.5
    volume = generate("perlin shape=20,50,60 scale=10")
    assert not volume[::10, ::10, ::10].any()
    assert_same(generate("perlin shape=20,50,60 scale=10", "--memory", "100K"), volume)


def test_gaussian_noise(generate):
    voxels = generate("gaussian_noise shape=20,100,100 mean=5 sigma=3")
    assert stats.kstest(voxels.ravel(), stats.norm(5, 3).cdf).pvalue > 1e-3
    for axis in range(3):
        assert abs(np.corrcoef(voxels.ravel(), np.roll(voxels, 1, axis).ravel())[0, 1]) < 0.01


@pytest.mark.parametrize("mean", [0.3, 9.9, 10, 250, 1e6])
def test_poisson_noise(generate, mean):
    counts = generate(f"poisson_noise shape=20,100,100 mean={mean}").ravel()
    limits = np.unique(stats.poisson(mean).ppf(np.linspace(0.002, 0.998, 40)))
    expected = np.diff(stats.poisson(mean).cdf(limits), prepend=0, append=1) * counts.size
    found = np.bincount(np.searchsorted(limits, counts), minlength=expected.size)
    assert stats.chisquare(found, expected).pvalue > 1e-3


def test_noise_added_to_a_stack_differs_between_frames(apply):
    noisy = apply(np.full((2, 2, 4, 30, 30), 400, "uint16"), "poisson_noise mean=source").reshape(4, -1)
    assert noisy.mean() == pytest.approx(400, abs=1)
    assert np.abs(np.corrcoef(noisy) - np.eye(4)).max() < 0.08


def test_only_a_generator_generates(voxkiln):
    voxkiln.fails(BAD_USAGE, "generate", "out.tif", "median", saying="needs an input")
    voxkiln.fails(BAD_USAGE, "generate", "out.tif", "perlin shape=64", saying="z,y,x")
