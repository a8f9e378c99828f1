"""Convolution, window filters and denoisers, through the command line, against SciPy and scikit-image."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import denoise_tv_chambolle
from support import BAD_USAGE, assert_close, assert_same, noise, write_stack

STACK = noise((9, 23, 35))


@pytest.mark.parametrize("mode", ["reflect", "wrap", "constant"])
def test_convolve_flips_the_kernel_and_keeps_signs(apply, stack, mode):
    kernel = noise((2, 5, 4), "float32") / 4000
    write_stack("kernel.tif", kernel)
    expected = ndimage.convolve(stack.astype(float), kernel.astype(float), mode=mode)
    assert_close(apply(stack, f"convolve kernel=kernel.tif method=direct mode={mode}"), expected, stack)


def test_separable_kernels_are_not_truncated_between_passes_and_take_unequal_strides(apply, stack):
    expected = stack.astype(float)
    for axis, weights in enumerate([[0.2, -0.7], [0.1, 0.3, 0.5], [0.4, 0, 0.1, -0.3]]):
        expected = ndimage.convolve1d(expected, weights, axis, mode="mirror")
    step = "convolve_separable z=0.2,-0.7 y=[0.1,0.3,0.5] x='0.4 0 0.1 -0.3' mode=mirror stride=2,3,4"
    assert_close(apply(stack, step), expected[::2, ::3, ::4], stack)


@pytest.mark.parametrize("name", ["minimum", "maximum", "median"])
def test_strides(voxkiln, apply, name):
    expected = getattr(ndimage, f"{name}_filter")(STACK, 3)[::2, ::2, ::2]
    assert_same(apply(STACK, f"{name} size=3 stride=2"), expected)
    assert voxkiln.info("result.ome.tif")["spacing_um"] == [4, 1, 0.5]


def test_low_rank_takes_the_leading_singular_terms(apply, stack):
    kernel = noise((6, 9), "float32") / 8000
    write_stack("kernel.tif", kernel)
    left, values, right = np.linalg.svd(kernel.astype(float))
    expected = ndimage.convolve(stack.astype(float), (left[:, :2] * values[:2] @ right[:2])[None])
    assert_close(apply(stack, "convolve_low_rank kernel=kernel.tif terms=2"), expected, stack)


@pytest.mark.parametrize("mode", ["nearest", "wrap"])
def test_varying_kernels_blend_over_whole_odd_blocks(apply, mode):
    voxels = noise((21, 35))
    mosaic = noise(voxels.shape, "float32") / 5000
    write_stack("mosaic.tif", mosaic)
    expected = np.zeros(voxels.shape)
    for row, column in itertools.product(range(3), range(5)):
        kernel = mosaic[7 * row : 7 * row + 7, 7 * column : 7 * column + 7].astype(float)
        down = np.interp(np.arange(21), 7 * np.arange(3) + 3, np.arange(3) == row)
        across = np.interp(np.arange(35), 7 * np.arange(5) + 3, np.arange(5) == column)
        expected += np.outer(down, across) * ndimage.convolve(voxels.astype(float), kernel, mode=mode)
    result = apply(voxels, f"convolve_varying kernel=mosaic.tif grid=1,3,5 mode={mode}")
    assert_close(result, expected, voxels)


def test_equal_kernels_on_a_grid_that_does_not_divide_are_one_convolution(apply, stack):
    kernel = noise((3, 4, 5), "float32") / 6000
    write_stack("grid.tif", np.tile(kernel, (24, 1, 1)))
    expected = ndimage.convolve(stack.astype(float), kernel.astype(float))
    assert_close(apply(stack, "convolve_varying kernel=grid.tif grid=2,3,4 layout=stack"), expected, stack)


def test_filters_made_of_gaussians(apply, stack):
    exact, sigma = stack.astype(float), (1, 2, 1.5)
    blur = ndimage.gaussian_filter(exact, sigma)
    expected = {
        "dog wide_sigma=3": blur - ndimage.gaussian_filter(exact, 3),
        "gaussian_laplace": ndimage.gaussian_laplace(exact, sigma),
        "gradient_magnitude": ndimage.gaussian_gradient_magnitude(exact, sigma),
        "unsharp amount=0.6": exact + 0.6 * (exact - blur),
    }
    for step, result in expected.items():
        assert_close(apply(stack, f"{step} sigma=1,2,1.5"), result, stack)


def test_morphology_with_even_sizes(apply, stack):
    expected = {
        "opening": ndimage.grey_opening,
        "closing": ndimage.grey_closing,
        "tophat": ndimage.white_tophat,
        "tophat background=bright": ndimage.black_tophat,
    }
    for step, oracle in expected.items():
        assert_same(apply(stack, f"{step} size=2,5,6"), oracle(stack, size=(2, 5, 6)))


def test_ranks(apply, stack):
    size = (5, 6, 7)
    assert_same(
        apply(stack, "percentile size=5,6,7 percentile=30"), ndimage.percentile_filter(stack, 30, size)
    )
    assert_same(apply(stack, "rank size=5,6,7 rank=-4"), ndimage.rank_filter(stack, -4, size))
    z, y, x = np.array(stack.shape) // (2, 3, 4)
    blocks = stack[: 2 * z, : 3 * y, : 4 * x].reshape(z, 2, y, 3, x, 4).transpose(0, 2, 4, 1, 3, 5)
    assert_same(apply(stack, "rank_downscale size=2,3,4"), np.sort(blocks.reshape(z, y, x, -1))[..., 12])


def test_slice_median_keeps_float64_and_nan(apply):
    voxels = noise((3, 12, 13), "float64")
    voxels[noise(voxels.shape, "uint8") < 90] = np.nan
    expected = ndimage.median_filter(np.where(np.isnan(voxels), -np.inf, voxels), (1, 3, 3), mode="mirror")
    assert_same(
        apply(voxels, "slice_median size=3 mode=mirror"), np.where(np.isnan(voxels), np.nan, expected)
    )


def test_remove_outliers(apply, stack):
    median = ndimage.median_filter(stack, 3)
    expected = np.where(stack.astype(int) - median >= 4, median, stack)
    assert_same(apply(stack, "remove_outliers size=3 difference=4"), expected)


def mean_of_similar(voxels, radius, margin, weight_of):
    """Extends the voxels first, so that the faces follow the formula too."""
    padded = np.pad(voxels.astype(float), margin, mode="edge")
    total, weights = 0, 0
    for offset in itertools.product(*(range(-r, r + 1) for r in radius)):
        other = np.roll(padded, offset, (0, 1, 2))
        weight = weight_of((other - padded) ** 2, offset)
        total, weights = total + weight * other, weights + weight
    return (total / weights)[(slice(margin, -margin),) * 3]


def test_non_local_means(apply, stack):
    sigma = round(stack.std())
    expected = mean_of_similar(
        stack, (1, 2, 3), 5, lambda squares, _: np.exp(-ndimage.uniform_filter(squares, (3, 5, 5)) / sigma**2)
    )
    assert_close(apply(stack, f"nlm sigma={sigma} patch_radius=1,2,2 search_radius=1,2,3"), expected, stack)


def test_bilateral_follows_the_voxel_size_and_takes_bright_uint16(apply, stack):
    sigma = round(stack.std())

    def weight_of(squares, offset):
        return np.exp(-squares / (2 * sigma**2) - np.sum((np.multiply(offset, (2, 0.5, 0.25))) ** 2) / 2)

    result = apply(stack, f"bilateral sigma_intensity={sigma} sigma_space=1um radius=2")
    assert_close(result, mean_of_similar(stack, (2, 2, 2), 2, weight_of), stack)


@pytest.mark.parametrize("planes", [slice(None), 4])
def test_total_variation(apply, stack, planes):
    voxels = stack[planes]
    weight = round(voxels.std())
    expected = denoise_tv_chambolle(voxels.astype(float), weight=weight, eps=0, max_num_iter=30)
    assert_close(apply(voxels, f"tv weight={weight} iterations=30"), expected, voxels)


@pytest.mark.parametrize(
    "step", ["nlm patch_radius=1", "nlm patch_radius=1 shot_noise=true", "bilateral", "tv"]
)
def test_the_proposed_strength_removes_most_shot_noise(apply, step):
    truth = np.kron(noise((2, 3, 3), "uint8") + 20.0, np.ones((8, 16, 16)))
    noisy = np.random.default_rng(1).poisson(truth).astype("uint16")
    before = peak_signal_noise_ratio(truth, noisy.astype(float), data_range=255)
    assert peak_signal_noise_ratio(truth, apply(noisy, step).astype(float), data_range=255) > before + 6


@pytest.mark.parametrize(
    ("step", "saying"),
    [
        ("rank size=3 rank=27", "27 voxels"),
        ("nlm patch_radius=20 search_radius=20", "comparisons"),
        ("tv iterations=2.5", "whole number"),
        ("convolve_varying kernel=source grid=20", "does not fit"),
    ],
)
def test_refusals(voxkiln, step, saying):
    write_stack("in.tif", STACK)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", step, saying=saying)
