"""Richardson-Lucy and Wiener through the command line, against NumPy and scikit-image."""

import numpy as np
import pytest
from restore_support import bell, centroid, error_of, lopsided, phantom, richardson_lucy
from scipy import ndimage
from skimage import restoration
from skimage.restoration import uft
from support import BAD_USAGE, FAILED, assert_close, assert_same, noise, write_stack

# A CPU takes seconds to plan each shape, so nearly all of these transform 14 x 20 x 24 voxels.
PADDED = (14, 20, 24)
SHAPE = (10, 14, 18)
ODD = (5, 7, 7)
EVEN = (4, 6, 6)
STACK = noise(SHAPE)
SPACING = (0.3, 0.1, 0.1)


@pytest.fixture
def restore(voxkiln):
    def run(voxels, psf, settings="", step="richardson_lucy", options=(), psf_spacing=SPACING):
        write_stack("in.tif", voxels, SPACING)
        write_stack("psf.tif", psf.astype("float32"), psf_spacing)
        # The loop that these tests compare with is the textbook's.
        if step == "richardson_lucy" and "acceleration" not in settings:
            settings += " acceleration=none"
        result = voxkiln.result("in.tif", *options, steps=[f"{step} psf=psf.tif {settings}"])
        return result.reshape(voxels.shape)

    return run


def assert_near(actual, expected, share=2e-5):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


@pytest.mark.parametrize("size", [ODD, EVEN])
def test_matches_the_loop(restore, size):
    assert_near(restore(STACK, lopsided(size)), richardson_lucy(STACK, lopsided(size), 20))


@pytest.mark.parametrize("size", [ODD, EVEN])
def test_periodic_matches_the_loop_and_keeps_the_sum(restore, size):
    voxels = noise(PADDED)
    result = restore(voxels, lopsided(size), "periodic=true iterations=5")
    assert_near(result, richardson_lucy(voxels, lopsided(size), 5, periodic=True))
    assert result.sum(dtype=float) == pytest.approx(voxels.sum(), rel=1e-6)


def test_periodic_on_odd_lengths_with_a_longer_psf_and_total_variation(restore):
    voxels, psf = noise((3, 5, 9)), lopsided(ODD)
    expected = richardson_lucy(voxels, psf, 5, periodic=True, tv=0.01, spacing=SPACING)
    assert_near(restore(voxels, psf, "periodic=true iterations=5 tv=0.01"), expected)


def test_total_variation(restore):
    voxels, psf = noise(PADDED), lopsided(ODD)
    expected = richardson_lucy(voxels, psf, 5, periodic=True, tv=0.02, spacing=SPACING)
    assert_near(restore(voxels, psf, "periodic=true iterations=5 tv=0.02"), expected)


def test_biggs_andrews(restore):
    psf = lopsided(ODD)
    _, voxels = phantom(SHAPE, psf, 6)
    expected = richardson_lucy(voxels, psf, 8, biggs_andrews=True)
    assert_near(restore(voxels, psf, "iterations=8 acceleration=biggs_andrews"), expected, 1e-4)


def test_wiener_butterworth_between_plain_steps(restore):
    widths = (4, 6, 4)
    psf = np.einsum("i,j,k", *(width - abs(np.arange(1.0 - width, width)) for width in widths))
    _, voxels = phantom(PADDED, psf, 8)
    estimate = richardson_lucy(voxels, psf, 2, periodic=True)
    point = np.zeros(PADDED)
    point[0, 0, 0] = 1 / psf.sum()
    transfer = np.fft.fftn(ndimage.convolve(point, psf, mode="wrap"))
    frequencies = np.ix_(*map(np.fft.fftfreq, PADDED))
    radius = np.sqrt(sum((f * width) ** 2 for f, width in zip(frequencies, widths, strict=True)))
    back = 1.2 * transfer.conj() / (abs(transfer) ** 2 + 0.2) / np.sqrt(1 + radius**16)
    ratio = voxels / np.fft.ifftn(np.fft.fftn(estimate) * transfer).real
    sharp = estimate * np.maximum(np.fft.ifftn(np.fft.fftn(ratio) * back).real, 0.1)
    ratio = voxels / np.fft.ifftn(np.fft.fftn(sharp) * transfer).real
    expected = sharp * np.fft.ifftn(np.fft.fftn(ratio) * transfer.conj()).real
    settings = "periodic=true iterations=3 acceleration=wiener_butterworth wiener_weight=0.2"
    assert_near(restore(voxels, psf, settings), expected)


def test_the_background_is_part_of_the_blurred_model(restore):
    voxels = STACK // 8 + 100
    expected = richardson_lucy(voxels, lopsided(ODD), 3, background=300)
    assert_near(restore(voxels, lopsided(ODD), "background=300 iterations=3"), expected)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_unit_of_intensity_does_not_matter(restore, scale):
    settings = "iterations=5 tv=0.01 acceleration=biggs_andrews"
    voxels, psf = STACK.astype("float32"), lopsided(ODD)
    assert_near(
        restore(voxels * np.float32(scale), psf * scale, settings) / scale, restore(voxels, psf, settings)
    )


@pytest.mark.parametrize("acceleration", ["none", "biggs_andrews", "wiener_butterworth"])
def test_zeros_stay_finite_and_a_constant_stays_constant(restore, acceleration):
    frames = np.zeros((3, 1, *SHAPE), "uint16")
    frames[1] = 500
    frames[2, 0, 4:6, 3, 5:9] = 60000
    result = restore(frames, lopsided(ODD), f"acceleration={acceleration} iterations=40")
    assert not result[0].any()
    np.testing.assert_allclose(result[1], 500, rtol=1e-4)
    assert np.isfinite(result[2]).all()
    assert result[2].min() >= 0
    assert result[2].max() > 60000


def test_a_voxel_that_is_not_finite_is_filled_in(restore):
    voxels = np.full(SHAPE, 80, "float32")
    voxels[3, 4, 5], voxels[0, 0, 0], voxels[7, 7, 7] = np.nan, np.inf, -np.inf
    np.testing.assert_allclose(restore(voxels, lopsided(ODD)), 80, rtol=1e-4)


def test_a_psf_deeper_than_the_stack(restore):
    voxels, psf = noise((4, 14, 18)), bell((11, 7, 7), (3, 1, 1.5))
    assert_near(restore(voxels, psf, "iterations=5"), richardson_lucy(voxels, psf, 5))


def test_a_bead_stays_in_place_with_a_psf_that_is_off_centre(restore):
    sigma, place = (0.7, 0.9, 0.9), (4.3, 6.6, 9.2)
    voxels = (1000 * bell(SHAPE, np.multiply(sigma, 1.2), place)).astype("float32")
    result = restore(voxels, bell(ODD, sigma))
    assert np.abs(centroid(result) - place).max() < 0.1
    shifted = restore(voxels, bell((9, 15, 16), sigma, (3, 9, 5)), "psf_size=5,7,7")
    assert_near(shifted, result)
    assert result.max() > 2 * voxels.max()


def test_a_recorded_psf_loses_its_offset_its_noise_and_other_beads(restore):
    shape, sigma = (21, 41, 41), (0.8, 1, 1)
    light = 4000 * bell(shape, sigma, (9, 15, 22)) + 2000 * bell(shape, sigma, (10, 30, 10))
    recorded = 100 + light + np.random.default_rng(0).normal(0, 3, shape)
    recorded[2, 2, 30] = 9000
    _, voxels = phantom(SHAPE, bell(ODD, sigma), 6)
    expected = richardson_lucy(voxels, bell(ODD, sigma), 10)
    assert_near(restore(voxels, recorded, "psf_size=5,7,7 iterations=10"), expected, 0.01)


def test_a_psf_is_resampled_to_the_voxels_of_the_stack(restore):
    # 0.2 um in z and 0.04 um in y and x, where the stack has 0.3 and 0.1.
    sigma = np.array([0.4, 0.12, 0.15])
    fine = bell((9, 19, 19), sigma / (0.2, 0.04, 0.04))
    result = restore(STACK, fine, "iterations=3 psf_size=5,7,7", psf_spacing=(0.2, 0.04, 0.04))
    assert_near(result, richardson_lucy(STACK, bell(ODD, sigma / SPACING), 3), 5e-3)


@pytest.mark.parametrize("model", ["widefield", "confocal"])
def test_optics_give_what_their_psf_file_gives(voxkiln, model):
    write_stack("in.tif", STACK, SPACING)
    optics = f"model={model} na=1.2 immersion_index=1.33 wavelength=0.6"
    voxkiln("generate", "psf.tif", f"psf {optics} voxel_size=0.3,0.1,0.1")
    direct = voxkiln.result("in.tif", steps=[f"richardson_lucy {optics} psf_size=5,7,7"])
    assert_near(direct, voxkiln.result("in.tif", steps=["richardson_lucy psf=psf.tif psf_size=5,7,7"]))


@pytest.mark.parametrize("step", ["richardson_lucy", "wiener"])
@pytest.mark.parametrize(
    ("value", "saying"), [(np.nan, "NaN"), (0, "no voxel above zero"), (-1, "above zero")]
)
def test_a_useless_psf_is_refused(voxkiln, step, value, saying):
    write_stack("in.tif", STACK)
    write_stack("psf.tif", np.full(ODD, value, "float32"))
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--step", f"{step} psf=psf.tif", saying=["PSF", saying]
    )


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ("", "psf="),
        ("na=1", "--spacing"),
        ("na=1.4 immersion_index=1.33", "NA of 1.4"),
        ("na=1 wavelength=520", "520"),
    ],
)
def test_missing_or_impossible_optics_are_refused(voxkiln, settings, saying):
    write_stack("in.tif", STACK)
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--step", f"richardson_lucy {settings}", saying=saying
    )


# One plane, for speed; slow_restore.py has these two in 3D. Both transform 70 x 70 pixels.
PLANE_PSF = bell((13, 13), (1.7, 1.7))


@pytest.mark.parametrize(("acceleration", "steps"), [("biggs_andrews", 20), ("wiener_butterworth", 10)])
def test_acceleration_gets_as_far_as_50_plain_steps(restore, acceleration, steps):
    truth, voxels = phantom((58, 58), PLANE_PSF, 14)
    plain = error_of(richardson_lucy(voxels, PLANE_PSF, 50), truth)
    assert plain < error_of(richardson_lucy(voxels, PLANE_PSF, 49), truth)
    result = restore(voxels, PLANE_PSF, f"acceleration={acceleration} iterations={steps}")
    assert error_of(result, truth) <= plain


@pytest.mark.parametrize(("acceleration", "share"), [("none", 0.005), ("biggs_andrews", 0.02)])
def test_blocks_leave_no_seam_and_do_not_depend_on_the_memory(restore, voxkiln, acceleration, share):
    _, voxels = phantom((96, 320), PLANE_PSF, 100)
    settings = f"block=32 acceleration={acceleration}"
    result = restore(voxels, PLANE_PSF, settings)
    whole = richardson_lucy(voxels, PLANE_PSF, 20, biggs_andrews=acceleration != "none")
    assert np.abs(result - whole).max() < share * np.ptp(whole)
    assert_same(restore(voxels, PLANE_PSF, settings, options=["--memory", "480K"]), result)
    step = f"richardson_lucy psf=psf.tif {settings}"
    assert_same(
        voxkiln.result("in.tif", "--crop", ":,40:70,100:150", steps=[step])[0, 0, 0], result[40:70, 100:150]
    )


def test_a_block_that_does_not_fit_is_refused(voxkiln):
    write_stack("in.tif", STACK)
    arguments = ["run", "in.tif", "out.tif", "--memory", "100K", "--step", "richardson_lucy model=gaussian"]
    voxkiln.fails(FAILED, *arguments, saying=["needs", "block="])


@pytest.mark.parametrize("regularizer", ["laplacian", "identity"])
@pytest.mark.parametrize("size", [ODD, EVEN])
def test_wiener(restore, regularizer, size):
    # scikit-image's own wiener takes only planes in older versions, but its transfer functions serve.
    voxels, psf = noise(PADDED), lopsided(size)
    transfer = uft.ir2tf(psf / psf.sum(dtype=float), PADDED)
    penalty = uft.laplacian(3, PADDED)[0] if regularizer == "laplacian" else 1
    gain = transfer.conj() / (abs(transfer) ** 2 + 0.03 * abs(penalty) ** 2)
    result = restore(voxels, psf, f"weight=0.03 mode=wrap regularizer={regularizer}", "wiener")
    assert_close(result, np.fft.irfftn(gain * np.fft.rfftn(voxels)), voxels)


def test_wiener_of_a_plane(restore):
    voxels, psf = noise((70, 70)), lopsided((6, 7))
    expected = restoration.wiener(voxels.astype(float), psf / psf.sum(dtype=float), 0.01, clip=False)
    assert_close(restore(voxels, psf, "mode=wrap weight=0.01", "wiener"), expected, voxels)
