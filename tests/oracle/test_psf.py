"""PSFs from optics against SciPy's quadrature, and from beads whose form is known."""

import csv

import numpy as np
import pytest
import tifffile
from restore_support import bell
from scipy import integrate, signal, special
from support import BAD_USAGE, DATA, assert_same, assert_spacing, read_tiff, write_stack

FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))
OIL = 1.515
STEPS = (0.15, 0.05, 0.06)


@pytest.fixture
def generate(voxkiln):
    def run(settings, shape=(9, 21, 21), steps=STEPS):
        grid = f"shape={','.join(map(str, shape))} voxel_size={','.join(map(str, steps))}"
        voxkiln("generate", "psf.tif", f"psf {settings} {grid}", "--overwrite")
        return read_tiff("psf.tif")[0, 0].astype(float)

    return run


def complex_integral(function, end):
    return integrate.quad_vec(function, 0, end, epsabs=1e-9)[0]


def focus_field(z, r, wavelength, na=1.4):
    """Richards and Wolf, for light without polarisation."""
    k = 2 * np.pi * OIL / wavelength

    def part(order, factor):
        def integrand(angle):
            s, c = np.sin(angle), np.cos(angle)
            return np.sqrt(c) * s * factor(s, c) * special.jv(order, k * r * s) * np.exp(1j * k * z * c)

        return abs(complex_integral(integrand, np.arcsin(na / OIL))) ** 2

    return part(0, lambda s, c: 1 + c) + 2 * part(1, lambda s, c: s) + part(2, lambda s, c: 1 - c)


def places(shape, steps=STEPS):
    z, y, x = np.ix_(*((np.arange(n) - n // 2) * step for n, step in zip(shape, steps, strict=True)))
    return z, np.hypot(y, x)


def assert_proportional(actual, expected, share=1e-3):
    assert actual.sum() == pytest.approx(1, rel=1e-5)
    np.testing.assert_allclose(actual, expected / expected.sum(), rtol=0, atol=share * actual.max())


@pytest.mark.parametrize("shape", [(7, 11, 11), (6, 10, 12)])
def test_widefield_is_the_focus_field(generate, shape):
    assert_proportional(generate("na=1.4", shape), focus_field(*places(shape), 0.52))


def test_the_first_dark_ring_at_a_low_na(generate):
    row = generate("na=0.2 immersion_index=1 wavelength=0.5", (1, 1, 401), (1, 0.01, 0.01))[0, 0, 200:]
    assert row.argmin() * 0.01 == pytest.approx(0.61 * 0.5 / 0.2, rel=0.01)


@pytest.mark.parametrize("na", [1.2, 1.4])
def test_gibson_lanni_in_water_under_oil(generate, na):
    k, depth, shape = 2 * np.pi / 0.52, 8, (21, 5, 5)

    def intensity(focus, r):
        def integrand(s):
            path = depth * np.emath.sqrt(1.33**2 - s * s) - focus * np.sqrt(OIL**2 - s * s)
            return special.j0(k * r * s) * np.exp(1j * k * path) * s

        return abs(complex_integral(integrand, na)) ** 2

    trials = np.arange(8, 13, 0.001)
    z, r = places(shape)
    expected = intensity(trials[intensity(trials, 0).argmax()] + z, r)
    result = generate(f"na={na} depth={depth} sample_index=1.33 vectorial=false", shape)
    assert_proportional(result, expected, 3e-3)
    assert np.abs(result - result[::-1]).max() > 0.1 * result.max()


def test_confocal_with_a_closed_pinhole_is_excitation_times_emission(generate):
    z, r = places((7, 11, 11))
    result = generate("model=confocal pinhole=0 excitation=0.47 wavelength=0.6", (7, 11, 11))
    assert_proportional(result, focus_field(z, r, 0.47) * focus_field(z, r, 0.6))


def test_confocal_with_a_pinhole_of_one_airy_unit(generate):
    steps, radii = (0.2, 0.005, 0.005), np.arange(0, 0.75, 0.005)
    z, r = places((3, 201, 201), steps)
    pinhole = np.clip((0.61 * 0.52 / 1.4 - r) / 0.005 + 0.5, 0, 1)
    emitted = np.array([np.interp(r[0], radii, focus_field(plane, radii, 0.52)) for plane in z.ravel()])
    detected = signal.fftconvolve(emitted, pinhole, "same")[:, 50:151:10, 50:151:10]
    expected = detected * focus_field(*places((3, 11, 11), (0.2, 0.05, 0.05)), 0.488)
    assert_proportional(generate("model=confocal excitation=0.488", (3, 11, 11), (0.2, 0.05, 0.05)), expected)


def test_light_sheet_is_detection_times_the_sheet(generate):
    z, r = places((7, 11, 11))
    sheet = np.exp(-((z * FWHM_PER_SIGMA / 0.7) ** 2) / 2)
    assert_proportional(
        generate("model=light_sheet sheet_width=0.7", (7, 11, 11)), focus_field(z, r, 0.52) * sheet
    )


def test_large_pixels_take_the_mean_over_their_area(generate):
    fine = generate("na=1.4", (3, 27, 27), (0.3, 0.09, 0.09))
    expected = fine.reshape(3, 9, 3, 9, 3).sum((2, 4))
    assert_proportional(generate("na=1.4", (3, 9, 9), (0.3, 0.27, 0.27)), expected)


def test_without_a_grid_it_chooses_one_that_loses_nothing(voxkiln):
    voxkiln("generate", "psf.tif", "psf na=1 immersion_index=1.25 wavelength=0.4")
    assert_spacing(voxkiln.info("psf.tif")["spacing_um"], [0.4, 0.1, 0.1])
    psf = read_tiff("psf.tif")[0, 0]
    assert np.unravel_index(psf.argmax(), psf.shape) == tuple(n // 2 for n in psf.shape)
    assert max(psf[0].max(), psf[:, 0].max()) < 0.02 * psf.max()


BEAD_SIGMA = np.array([2, 1.5, 1.8])
GOOD = [(15.3, 20.5, 20.25), (16, 22.2, 60.7), (17.6, 60.4, 24.5), (18.2, 100.9, 100.1)]
OTHERS = {
    (16, 1, 100): "at the edge",
    (16, 60, 70): "crowded",
    (16, 62, 80): "crowded",
    (16, 100, 20): "saturated",
    (16, 100, 60): "odd size",
}


@pytest.fixture
def beads(voxkiln):
    shape = (33, 120, 125)
    light = sum(20000 * bell(shape, BEAD_SIGMA, place) for place in GOOD)
    for place, status in OTHERS.items():
        height = 70000 if status == "saturated" else 25000
        light += height * bell(shape, BEAD_SIGMA * (1.6 if status == "odd size" else 1), place)
    voxels = np.random.default_rng(0).poisson(light + 100)
    voxels[5, 40, 110] = 60000
    write_stack(voxkiln.folder / "beads.tif", np.minimum(voxels, 65535).astype("uint16"), (0.2, 0.1, 0.05))


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.usefixtures("beads")
def test_each_bead_has_its_place_its_widths_and_a_verdict(voxkiln):
    voxkiln("run", "beads.tif", "widths.csv", "--step", "bead_widths threshold=0.2")
    rows = rows_of("widths.csv")
    spacing = np.array([0.2, 0.1, 0.05])
    found = np.array([[float(row[f"{axis}_um"]) for axis in "zyx"] for row in rows]) / spacing
    assert len(rows) == len(GOOD) + len(OTHERS)
    for place, status in {**dict.fromkeys(GOOD, "good"), **OTHERS}.items():
        nearest = np.abs(found - place).max(1).argmin()
        assert rows[nearest]["status"] == status
        if status == "good":
            np.testing.assert_allclose(found[nearest], place, atol=0.05)
            widths = [float(rows[nearest][f"fwhm_{axis}_um"]) for axis in "zyx"]
            np.testing.assert_allclose(widths, FWHM_PER_SIGMA * BEAD_SIGMA * spacing, rtol=0.02)
    voxkiln("run", "beads.tif", "small.csv", "--memory", "2M", "--step", "bead_widths threshold=0.2")
    assert rows_of("small.csv") == rows


@pytest.mark.usefixtures("beads")
def test_beads_are_averaged_into_a_centred_psf(voxkiln):
    psf = voxkiln.result("beads.tif", steps=["bead_psf threshold=0.2"])
    assert_spacing(voxkiln.info("result.ome.tif")["spacing_um"], [0.2, 0.1, 0.05])
    assert_proportional(psf[0, 0].astype(float), bell((31, 31, 31), BEAD_SIGMA), 0.02)
    assert_same(voxkiln.result("beads.tif", "--memory", "2M", steps=["bead_psf threshold=0.2"]), psf)


def test_a_stack_without_beads_gives_no_psf(voxkiln):
    write_stack("blank.tif", np.random.default_rng(0).poisson(100, (9, 40, 40)).astype("uint16"))
    voxkiln.fails(BAD_USAGE, "run", "blank.tif", "psf.tif", "--step", "bead_psf", saying="no bead")


@pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")
def test_real_beads_and_a_real_psf_of_nans(voxkiln):
    voxkiln("run", DATA / "confocal_beads.tif", "widths.csv", "--step", "bead_widths")
    rows = rows_of("widths.csv")
    assert len(rows) == 4
    # The voxels above half of the peak in the row through the brightest bead, as a rough measure.
    row = tifffile.imread(DATA / "confocal_beads.tif")[24, 82]
    brightest = max(rows, key=lambda each: float(each["height"]))
    assert float(brightest["fwhm_x_um"]) / 0.02249186 == pytest.approx((row > row.max() / 2).sum(), abs=1)
    step = f"richardson_lucy psf='{DATA / 'psf_all_nan.tif'}'"
    voxkiln.fails(BAD_USAGE, "run", DATA / "confocal_grid.tif", "out.tif", "--step", step, saying="NaN")
