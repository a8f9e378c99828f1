"""Fourier steps and the integral image, through the command line, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage, signal
from support import DATA, FAILED, assert_close, assert_same, noise, read_tiff, write_stack

# The shape that the core tests plan too, so that a driver's cache serves both.
STACK = noise((6, 10, 12))
needs_data = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")


def assert_spectrum(actual, expected):
    assert actual.dtype == "complex64"
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= 1e-6 * np.linalg.norm(expected)


def test_fft_of_real_voxels(apply):
    assert_spectrum(apply(STACK, "fft"), np.fft.fftn(STACK.astype(float)))


def test_clfft_along_chosen_axes(apply):
    assert_spectrum(apply(STACK, "fft axes=zx library=clfft"), np.fft.fftn(STACK.astype(float), axes=(0, 2)))


def test_inverse_from_a_file(apply):
    spectrum = (noise(STACK.shape, "float32") + 1j * noise(STACK.shape, "float32", 1)).astype("complex64")
    assert_spectrum(apply(spectrum, "fft inverse=true"), np.fft.ifftn(spectrum.astype(complex)))


@pytest.mark.parametrize(
    ("part", "function"),
    [("real", np.real), ("imaginary", np.imag), ("magnitude", np.abs), ("phase", np.angle)],
)
def test_complex_parts(apply, part, function):
    voxels = (noise(STACK.shape, "float32") + 1j * noise(STACK.shape, "float32", 1)).astype("complex64")
    np.testing.assert_allclose(
        apply(voxels, f"complex part={part}"), function(voxels.astype(complex)), rtol=1e-6
    )


def test_fftshift_of_odd_and_even_lengths(apply):
    voxels = noise((5, 8, 7))
    assert_same(apply(voxels, "fftshift"), np.fft.fftshift(voxels))
    assert_same(apply(voxels, "fftshift axes=yx inverse=true"), np.fft.ifftshift(voxels, axes=(1, 2)))


def test_power_spectrum(apply):
    expected = np.log10(1 + np.abs(np.fft.fftshift(np.fft.fftn(STACK.astype(float)))) ** 2)
    np.testing.assert_allclose(apply(STACK, "power_spectrum"), expected, rtol=1e-5)


@needs_data
def test_fft_of_a_real_stack_with_prime_lengths(voxkiln):
    path = DATA / "stardist_nuclei.tif"
    voxels = voxkiln.result(path)[0, 0]
    assert voxels.shape == (31, 61, 57)
    assert_spectrum(voxkiln.result(path, steps=["fft"])[0, 0], np.fft.fftn(voxels.astype(float)))


def signed_kernel(shape):
    """Asymmetric on every axis. Its magnitudes sum to 1, so results are no larger than the input."""
    kernel = np.random.default_rng(1).normal(size=shape)
    kernel = (kernel / np.abs(kernel).sum()).astype("float32")
    write_stack("kernel.tif", kernel)
    return kernel.astype(float)


# Blocks of 5 x 7 x 8, with a halo that pads them to the 8 x 10 x 12 of the core tests.
BY_FFT = "convolve kernel=kernel.tif method=fft block=5,7,8"


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])
def test_fft_convolution_keeps_signs_and_places(apply, mode):
    voxels, kernel = noise((9, 19, 23)), signed_kernel((3, 4, 5))
    expected = ndimage.convolve(voxels.astype(float), kernel, mode=mode, cval=900)
    assert expected.min() < 0
    assert_close(apply(voxels, f"{BY_FFT} mode={mode} cval=900"), expected, voxels)


def test_fft_convolution_with_a_stride(apply):
    voxels, kernel = noise((9, 19, 23)), signed_kernel((3, 4, 5))
    expected = ndimage.convolve(voxels.astype(float), kernel)[::2, ::3, ::2]
    assert_close(apply(voxels, f"{BY_FFT} stride=2,3,2"), expected, voxels)


@needs_data
@pytest.mark.parametrize(("name", "prime"), [("mitotic_plate.tif", 263), ("stardist_nuclei.tif", 61)])
def test_fft_convolution_of_real_stacks_with_large_primes(voxkiln, name, prime):
    voxels, kernel = voxkiln.result(DATA / name), signed_kernel((5, 7, 9))
    assert any(length % prime == 0 for length in voxels.shape)
    result = voxkiln.result(DATA / name, steps=["convolve kernel=kernel.tif method=fft"])
    padded = np.pad(voxels.astype(float), [(0, 0), (0, 0), (2, 2), (3, 3), (4, 4)], "symmetric")
    assert_close(result, signal.fftconvolve(padded, kernel[None, None], "valid"), voxels)


def cumulative(voxels, dtype):
    return voxels.astype(dtype).cumsum(-1).cumsum(-2).cumsum(-3)


@pytest.mark.parametrize(("dtype", "result"), [("uint16", "uint64"), ("int32", "int64")])
def test_integral_of_integers_is_exact(apply, dtype, result):
    voxels = noise((9, 23, 135), dtype)
    assert_same(apply(voxels, "integral"), cumulative(voxels, result))
    crop = apply(voxels, "integral", options=["--crop", "4:,5:9,100:"])
    assert_same(crop, cumulative(voxels, result)[4:, 5:9, 100:])


def test_integral_is_exact_beyond_the_digits_of_a_double(apply):
    voxels = np.full((33, 256, 257), 2**32 - 1, "uint32")
    assert_same(apply(voxels, "integral"), cumulative(voxels, "uint64"))


def test_integral_of_floats_does_not_drift(apply):
    voxels = np.full((2, 3, 200_000), 0.1, "float32")
    np.testing.assert_allclose(apply(voxels, "integral"), cumulative(voxels, float), rtol=2**-23)


def test_integral_names_the_memory_that_it_needs(voxkiln):
    write_stack("in.tif", np.zeros((64, 256, 256), "uint8"))
    voxkiln.fails(
        FAILED,
        "run",
        "in.tif",
        "out.tif",
        "--step",
        "integral",
        "--memory",
        "16M",
        saying=["integral", "MiB"],
    )


@needs_data
def test_integral_of_a_real_stack(voxkiln):
    voxels = read_tiff(DATA / "nuclei.tif")
    assert_same(voxkiln.result(DATA / "nuclei.tif", steps=["integral"]), cumulative(voxels, "uint64"))
