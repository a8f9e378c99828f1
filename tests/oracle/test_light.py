"""Beam propagation, against closed forms, SciPy's quadrature and a float64 NumPy loop."""

import numpy as np
import pytest
from scipy import integrate, ndimage, special
from support import BAD_USAGE, assert_same, write_stack

# One size of plane for most tests, because each new one takes seconds to plan.
N = 64
K0 = 2 * np.pi / 0.5


@pytest.fixture
def light(voxkiln):
    def run(medium, settings, spacing=(0.5, 0.25, 0.25), options=(), after=()):
        write_stack("in.tif", medium.astype("complex64" if np.iscomplexobj(medium) else "float32"), spacing)
        return voxkiln.result("in.tif", *options, steps=[f"beam_propagation {settings}", *after])[0, 0]

    return run


def places(length, step):
    return (np.arange(length) - length // 2) * step


def tissue(shape, strength=0.05):
    smooth = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), (1, 3, 3), mode="wrap")
    return (strength * (0.5 + smooth / np.abs(smooth).max())).astype("float32")


def resampled(array, shape):
    """Trilinear, with the first and last voxels kept in place."""
    where = np.meshgrid(*map(np.linspace, [0] * array.ndim, np.array(array.shape) - 1, shape), indexing="ij")
    return ndimage.map_coordinates(array, where, order=1, mode="nearest")


def propagated(u, dn, spacing, n0=1.0, fresnel=False, mean="none"):
    ky, kx = (2 * np.pi * np.fft.fftfreq(n, d) for n, d in zip(u.shape, spacing[1:], strict=True))
    kappa2, dz, planes = ky[:, None] ** 2 + kx**2, spacing[0], [u]
    for before, here in zip(dn[:-1], dn[1:], strict=True):
        local = np.average(before.real, weights=np.abs(u) ** 2)
        shift = {"none": 0, "global": here.real.mean(), "local": local}[mean]
        k = (n0 + shift) * K0
        axial = k - kappa2 / (2 * k) if fresnel else np.sqrt(k * k - kappa2 + 0j)
        u = np.fft.ifft2(np.fft.fft2(u) * np.exp(1j * dz * axial)) * np.exp(1j * K0 * dz * (here - shift))
        planes.append(u)
    return np.array(planes)


def assert_field(actual, expected, tolerance=2e-5):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= tolerance * np.abs(expected).max()


def complex_quad(function, low, high):
    parts = (
        integrate.quad(lambda t, p=p: p(function(t)), low, high, limit=200)[0] for p in (np.real, np.imag)
    )
    return complex(*parts)


def test_a_uniform_medium_turns_the_phase_and_absorbs_by_beer_and_lambert(light):
    z = 0.5 * np.arange(200)[:, None, None] + np.zeros((N, N))
    field = light(np.full(z.shape, 0.03 + 0.001j), "medium_index=1.33 output=field")
    assert_field(field, np.exp(1j * 1.36 * K0 * z - K0 * 0.001 * z), 1e-4)


@pytest.mark.parametrize("propagator", ["exact", "fresnel"])
def test_a_gaussian_beam_spreads_from_its_focus(light, propagator):
    settings = f"beam=gaussian waist=2 focus=10 medium_index=1.33 propagator={propagator}"
    intensity = light(np.zeros((61, N, N)), settings, (1, 0.5, 0.5))
    width = 2 * np.sqrt(intensity.sum(1) @ places(N, 0.5) ** 2 / intensity.sum((1, 2)))
    np.testing.assert_allclose(width, 2 * np.hypot(1, (np.arange(61) - 10) / (1.33 * K0 * 2)), rtol=0.01)
    assert intensity[10, N // 2, N // 2] == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ("", {}),
        ("propagator=fresnel", {"fresnel": True}),
        ("mean_index=global", {"mean": "global"}),
        ("mean_index=local", {"mean": "local"}),
    ],
)
def test_a_field_from_a_file_through_complex_tissue(light, settings, options):
    dn = tissue((12, N, N)) * (1 + 0.1j)
    start = (tissue((2, N, N), 1)[0] * np.exp(2j * np.pi * np.arange(N) / 16)).astype("complex64")
    write_stack("field.tif", start)
    found = light(dn, f"beam=file field=field.tif output=field medium_index=1.2 {settings}", (0.5, 0.3, 0.15))
    assert_field(found, propagated(start, dn, (0.5, 0.3, 0.15), 1.2, **options))


def test_substeps_and_a_finer_grid_read_the_medium_at_the_right_place_also_in_slabs(light):
    dn = tissue((150, 21, 33), 0.01)
    fine = resampled(dn.astype(float), (3 * 149 + 1, N, N))
    expected = propagated(np.ones((N, N)), fine, (0.5 / 3, 0.25 * 20 / 63, 0.25 * 32 / 63))[::3]
    settings = f"substeps=3 grid={N},{N} output=field"
    whole = light(dn, settings)
    assert_field(whole, resampled(expected, dn.shape), 1e-4)
    assert_same(light(dn, settings, options=["--memory", "1100K"]), whole)
    assert_same(light(dn, settings + " planes=last", options=["--memory", "1100K"]), whole[-1:])


@pytest.mark.parametrize("spacing", ["1e9,1,1", "1,1e9,1e9"])
@pytest.mark.parametrize(
    "step",
    [*(f"beam_propagation beam={beam}" for beam in ("focused", "bessel", "sheet", "lattice")), "wiener na=1"],
)
def test_a_voxel_size_in_the_wrong_unit_is_refused(voxkiln, step, spacing):
    write_stack("in.tif", np.zeros((3, 4, 5), "float32"))
    arguments = ["run", "in.tif", "out.tif", "--spacing", spacing, "--step", step]
    voxkiln.fails(BAD_USAGE, *arguments, saying="check the voxel size")


def test_the_margin_keeps_light_from_coming_round(light):
    # A narrow beam that leaves a stack of 32 pixels; in open space it would be the middle of a far wider one.
    r2 = places(512, 0.25)[:, None] ** 2 + places(512, 0.25) ** 2
    free = propagated(np.exp(-r2 / 0.25), np.zeros((41, 1, 1)) + np.zeros_like(r2), (0.5, 0.25, 0.25))
    expected = np.abs(free[-1:, 240:272, 240:272]) ** 2
    found = light(np.zeros((41, 32, 32)), "beam=gaussian waist=0.5 focus=0 margin=16 planes=last")
    assert_field(found, expected, 0.05)


@pytest.mark.parametrize(
    ("beam", "rings"),
    [("focused na=0.9", [(0, 0.9)]), ("bessel rings=0.3,0.4,0.8,0.9", [(0.3, 0.4), (0.8, 0.9)])],
)
def test_beams_are_debyes_integrals(light, beam, rings):
    k = 1.33 * K0

    def debye(y, x, z):
        def integrand(t):
            argument, c = k * np.hypot(y, x) * np.sin(t), np.cos(t)
            bessels = (1 + c) * special.j0(argument) + (1 - c) * special.jv(2, argument) * np.cos(
                2 * np.arctan2(y, x)
            )
            return np.sqrt(c) * np.sin(t) * np.exp(1j * k * z * c) * bessels

        return sum(complex_quad(integrand, *np.arcsin(np.array(ring) / 1.33)) for ring in rings)

    found = light(
        np.zeros((1, 33, 41)), f"beam={beam} medium_index=1.33 focus=3 offset=0,1.5,-2 output=field"
    )[0]
    points = [(17, 18), (16, 21), (20, 18), (5, 30), (30, 3)]
    expected = [debye(0.25 * (y - 17.5), 0.25 * (x - 18), -3) / debye(0, 0, 0) for y, x in points]
    assert_field(found[tuple(np.transpose(points))], np.array(expected), 2e-4)


def test_a_focus_of_low_aperture_is_airys_pattern(light):
    found = light(np.zeros((1, 1, 201)), "beam=focused na=0.05", (1, 1, 0.1))[0, 0, 100:]
    assert 0.1 * found[:80].argmin() == pytest.approx(0.61 * 0.5 / 0.05, abs=0.1)


def test_a_sheet(light):
    def sheet(y, z):
        half = np.arcsin(0.3)
        return complex_quad(
            lambda t: np.sqrt(np.cos(t)) * np.exp(1j * K0 * (y * np.sin(t) + z * np.cos(t))), -half, half
        )

    expected = np.array([sheet(y, -20) for y in places(33, 0.25)]) / sheet(0, 0)
    assert_field(
        light(np.zeros((1, 33, 3)), "beam=sheet focus=20 output=field")[0], expected[:, None] + np.zeros(3)
    )


def test_a_lattice(light):
    azimuth = np.pi / 2 + 2 * np.pi * np.arange(6)[:, None] / 6
    along = np.linspace(-0.4, 0.4, 40001)
    ty, tx = np.arcsin(0.45) * np.sin(azimuth) + along, np.arcsin(0.45) * np.cos(azimuth)
    t, psi = np.hypot(ty, tx), np.arctan2(ty, tx)
    weight = np.exp(-(along**2) / 0.02) * (t >= np.arcsin(0.4)) * (t <= np.arcsin(0.5)) * np.sqrt(np.cos(t))
    weight *= np.sin(t) / t * (1 + np.cos(t) - (1 - np.cos(t)) * np.cos(2 * psi))

    def lattice(y, x):
        phase = K0 * (np.sin(t) * (y * np.sin(psi) + x * np.cos(psi)) - 2 * np.cos(t))
        return (weight * np.exp(1j * phase)).sum() / weight.sum()

    found = light(np.zeros((1, 33, 41)), "beam=lattice focus=2 output=field")[0]
    expected = [lattice(0, 0), lattice(0.75, -1.25), lattice(-3, 2), lattice(0, -3.75) / 2, 0]
    assert_field(found[[16, 19, 4, 16, 16], [20, 15, 28, 5, 40]], np.array(expected), 1e-3)


@pytest.mark.parametrize("memory", ["1G", "400K"])
def test_a_weak_sphere_scatters_as_anomalous_diffraction_says(voxkiln, memory):
    radius, dn = 3, 0.02
    grid = np.meshgrid(places(40, 0.25), places(N, 0.25), places(N, 0.25), indexing="ij")
    write_stack("in.tif", (np.linalg.norm(grid, axis=0) <= radius).astype("uint8"), (0.25, 0.25, 0.25))
    voxkiln(
        "run",
        "in.tif",
        "out.csv",
        "--memory",
        memory,
        "--step",
        f"scattering medium_index=1.33 index_scale={dn}",
    )
    table = np.genfromtxt("out.csv", delimiter=",", names=True)
    np.testing.assert_array_equal(table["z_um"], 0.25 * np.arange(40))
    rho = 2 * K0 * radius * dn
    expected = np.pi * radius**2 * (2 - 4 * np.sin(rho) / rho + 4 * (1 - np.cos(rho)) / rho**2)
    assert table["cross_section_um2"][-1] == pytest.approx(expected, rel=0.05)
    assert 0.99 < table["g"][-1] < 1
    assert np.isnan(table["g"][:8]).all()


def test_the_light_sheet_preset_is_disturbed_behind_an_obstacle(voxkiln):
    stack = write_stack("in.tif", np.zeros((40, N, N), "uint16"), (0.5, 0.25, 0.25))[0, 0]
    clear = voxkiln.result("in.tif", "--pipeline", "light-sheet")[0, 0]
    assert clear[20].mean(1).argmax() == N // 2
    stack[5:15, 26:38, 20:32] = 1000
    write_stack("in.tif", stack, (0.5, 0.25, 0.25))
    behind = voxkiln.result("in.tif", "--pipeline", "light-sheet")[0, 0]
    assert_field(behind[:3], clear[:3], 1e-3)
    assert np.abs(behind[25:] - clear[25:]).max() > 0.2


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ("beam=focused na=1.2", "needs a medium"),
        ("beam=bessel rings=0.5,0.4", "outer NA"),
        ("beam=bessel rings=0.5", "inner and an outer"),
        ("beam=file", "field="),
        ("beam=file field=source", "one plane"),
        ("start=3", "has 3"),
        ("grid=1,8", "at least 2"),
    ],
)
def test_refusals(voxkiln, settings, saying):
    write_stack("in.tif", np.zeros((3, 4, 8), "float32"), (1, 1, 1))
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--step", f"beam_propagation {settings}", saying=saying
    )


def test_light_needs_a_voxel_size(voxkiln):
    write_stack("in.tif", np.zeros((3, 4, 8), "float32"))
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", "beam_propagation", saying="--spacing")
