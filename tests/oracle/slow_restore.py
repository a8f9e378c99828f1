"""Deconvolution at full size, which takes a CPU minutes. Run it with pytest -s to see the figures."""

import numpy as np
import pytest
import tifffile
from restore_support import bell, centroid, error_of, phantom
from scipy import ndimage, signal
from support import DATA, assert_same, write_stack

PSF = bell((13, 11, 11), (2, 1.5, 1.5))
needs_data = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")


@pytest.fixture
def truth(voxkiln):
    specimen, voxels = phantom((64, 64, 64), PSF, 90)
    write_stack(voxkiln.folder / "in.tif", voxels)
    write_stack(voxkiln.folder / "psf.tif", PSF.astype("float32"))
    return specimen


def restored(voxkiln, settings, *options, step="richardson_lucy"):
    return voxkiln.result("in.tif", *options, steps=[f"{step} psf=psf.tif {settings}"])[0, 0]


def test_acceleration(voxkiln, truth):
    earlier, plain = (
        error_of(restored(voxkiln, f"acceleration=none iterations={count}"), truth) for count in (49, 50)
    )
    assert plain < earlier
    for acceleration in ("biggs_andrews", "wiener_butterworth"):
        errors = (
            error_of(restored(voxkiln, f"acceleration={acceleration} iterations={n}"), truth)
            for n in range(1, 21)
        )
        needed = next((count for count, error in enumerate(errors, 1) if error <= plain), None)
        print(f"{acceleration} needs {needed} iterations")
        assert needed


@pytest.mark.usefixtures("truth")
@pytest.mark.parametrize(
    ("step", "settings", "share"),
    [
        ("richardson_lucy", "", 0.005),
        ("richardson_lucy", "acceleration=none", 0.005),
        ("richardson_lucy", "tv=0.002", 0.005),
        ("richardson_lucy", "periodic=true", 0.005),
        ("richardson_lucy", "acceleration=biggs_andrews", 0.02),
        ("richardson_lucy", "acceleration=wiener_butterworth", 0.02),
        ("wiener", "", 0.005),
    ],
)
def test_eight_blocks_leave_no_seam(voxkiln, step, settings, share):
    whole = restored(voxkiln, settings, step=step)
    seam = np.abs(restored(voxkiln, f"{settings} block=32", step=step) - whole).max() / np.ptp(whole)
    print(f"{step} {settings}: {seam:.2%} of the range")
    assert 0 < seam < share


def test_a_stack_larger_than_the_memory(voxkiln):
    write_stack("in.tif", phantom((24, 24, 24), PSF, 9)[1].repeat(4, 0).repeat(16, 1).repeat(16, 2))
    write_stack("psf.tif", PSF[3:-3, 2:-2, 2:-2].astype("float32"))
    assert_same(restored(voxkiln, "iterations=2", "--memory", "256M"), restored(voxkiln, "iterations=2"))


@pytest.mark.parametrize("acceleration", ["auto", "none", "biggs_andrews", "wiener_butterworth"])
def test_a_bead_does_not_move(voxkiln, acceleration):
    place = (30.3, 33.6, 28.5)
    light = 10 + 3000 * bell((64, 64, 64), (2.2, 1.7, 1.7), place)
    write_stack("in.tif", np.random.default_rng(0).poisson(light).astype("uint16"))
    write_stack("psf.tif", PSF.astype("float32"))
    result = restored(voxkiln, f"acceleration={acceleration} background=10")
    moved = np.abs(centroid(result[24:37, 28:40, 23:35]) + (24, 28, 23) - place).max()
    print(f"{acceleration}: {moved:.3f} voxels")
    assert moved < 0.1


def line_widths(voxels):
    """Of the two lines that stand alone, halfway between their peaks and the ground beside the pattern."""
    profile = voxels[8:13].mean((0, 1), dtype=float)
    profile = profile - np.median([*profile[:20], *profile[-20:]])
    peaks = signal.find_peaks(profile, prominence=0.4 * np.ptp(profile))[0]
    outer = peaks[[0, -1]]
    bases = (profile[outer], np.zeros_like(outer), np.full_like(outer, len(profile) - 1))
    return signal.peak_widths(profile, outer, prominence_data=bases)[0]


@needs_data
@pytest.mark.parametrize("averaged", [True, False])
def test_a_psf_from_real_beads_narrows_real_lines(voxkiln, averaged):
    psf = f"'{DATA / 'confocal_beads.tif'}' psf_size=31"
    if averaged:
        voxkiln("run", DATA / "confocal_beads.tif", "psf.tif", "--step", "bead_psf")
        psf = "psf.tif"
    before = tifffile.imread(DATA / "confocal_grid.tif").astype(float)
    after = voxkiln.result(DATA / "confocal_grid.tif", steps=[f"richardson_lucy psf={psf} iterations=20"])[
        0, 0
    ]
    narrowing = 1 - line_widths(after) / line_widths(before)
    sides = [np.s_[:, :3], np.s_[:, -3:], np.s_[..., :3], np.s_[..., -3:]]
    kept = np.array([after[side].mean() / before[side].mean() for side in sides])
    faces = np.array([after[plane].mean() / before[plane].mean() for plane in (0, -1)])
    print(f"narrower by {narrowing}; the sides keep {kept} of their mean, the first and last plane {faces}")
    assert narrowing.min() >= 0.25
    assert min(*kept, *faces) > 0.9


@needs_data
def test_bars_with_a_psf_as_large_as_the_stack(voxkiln):
    truth, before = (
        tifffile.imread(DATA / f"bars_{name}.tif").astype(float) for name in ("truth", "blurred")
    )
    after = voxkiln.result(
        DATA / "bars_blurred.tif", steps=[f"richardson_lucy psf='{DATA / 'bars_psf.tif'}'"]
    )[0, 0]
    match = signal.correlate(after - after.mean(), truth - truth.mean(), "same")
    print(f"correlation {np.corrcoef(before.ravel(), truth.ravel())[0, 1]:.2f} before")
    print(f"and {np.corrcoef(after.ravel(), truth.ravel())[0, 1]:.2f} after")
    assert ndimage.maximum_position(match) == (16, 32, 32)
    assert np.corrcoef(after.ravel(), truth.ravel())[0, 1] > np.corrcoef(before.ravel(), truth.ravel())[0, 1]


@needs_data
@pytest.mark.parametrize("name", ["mitotic_plate.tif", "stardist_nuclei.tif"])
@pytest.mark.parametrize("periodic", ["false", "true"])
def test_prime_lengths(voxkiln, name, periodic):
    before = tifffile.imread(DATA / name).astype(float)
    step = f"richardson_lucy model=gaussian sigma=0.5,1,1 iterations=1 acceleration=none periodic={periodic}"
    after = voxkiln.result(DATA / name, steps=[step])[0, 0]
    mode = "wrap" if periodic == "true" else "constant"
    blurred, seen = (
        ndimage.gaussian_filter(v, (0.5, 1, 1), mode=mode) for v in (before, np.ones_like(before))
    )
    np.testing.assert_allclose(after, blurred / seen, rtol=0, atol=1e-5 * before.max())
