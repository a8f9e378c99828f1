"""A restoring step with nothing set gives a better stack, and the same one however it is cut up."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support import DATA, assert_same, read_tiff, write_stack

FINE = (0.3, 0.1, 0.1)
BLUR = (1.2, 1.5, 1.5)
PSF = "model=gaussian sigma=1.2,1.5,1.5"


def data_file(name):
    if DATA is None:
        pytest.skip("VOXKILN_TEST_DATA is not set")
    return DATA / name


def recorded(photons, gain=1, offset=100, read_noise=2, seed=0):
    random = np.random.default_rng(seed)
    return (gain * random.poisson(photons) + random.normal(offset, read_noise, photons.shape)).astype(
        "float32"
    )


def blobs(peak, shape=(20, 72, 72)):
    smooth = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), (1, 3, 3))
    inside = ndimage.gaussian_filter(1.0 * (smooth > smooth.std()), 0.6)
    return peak * inside / inside.max()


def gain_db(before, after, truth):
    return 10 * np.log10(np.mean((before - truth) ** 2) / np.mean((after - truth) ** 2))


@pytest.fixture
def restored(voxkiln):
    def run(voxels, *steps, options=(), spacing=FINE):
        write_stack("in.tif", voxels, spacing)
        return voxkiln.result("in.tif", *options, steps=steps).squeeze()

    return run


def camera_of(voxkiln, voxels):
    write_stack("in.tif", voxels, FINE)
    voxkiln("run", "in.tif", "camera.csv", "--step", "camera")
    return np.genfromtxt("camera.csv", delimiter=",", names=True)


@pytest.mark.parametrize(("gain", "offset", "read_noise"), [(1, 100, 2), (4.5, 1600, 12), (0.01, 0.3, 0.03)])
def test_the_camera_is_estimated(voxkiln, gain, offset, read_noise):
    found = camera_of(voxkiln, recorded(blobs(200, (32, 128, 128)) + 2, gain, offset, read_noise))
    assert found["gain"] == pytest.approx(gain, rel=0.1)
    assert found["offset"] == pytest.approx(offset, abs=3 * gain)
    assert found["read_noise"] == pytest.approx(read_noise, rel=0.25)


def test_noise_that_neighbours_share_is_seen(voxkiln):
    voxels = tifffile.imread(data_file("nuclear_envelope.tif"))
    # Pixels share their noise, but planes do not.
    between_planes = np.diff(voxels.astype(float), 2, axis=0) / np.sqrt(6)
    is_usual = abs(ndimage.uniform_filter(voxels.astype(float), (3, 9, 9))[1:-1] - voxels.mean()) < 5
    deviation = np.median(abs(between_planes[is_usual])) / 0.6745
    assert camera_of(voxkiln, voxels)["noise"] == pytest.approx(deviation, rel=0.2)


def test_the_noise_of_a_tiny_stack_is_seen(voxkiln):
    assert camera_of(voxkiln, recorded(np.full((18, 7, 9), 96.0)))["noise"] == pytest.approx(10, rel=0.3)


def test_hot_pixels_and_a_wide_empty_field_do_not_hide_the_gain(voxkiln):
    photons = np.zeros((8, 700, 900))
    photons[:, 410:482, 130:202] = blobs(300, (8, 72, 72))
    voxels = recorded(photons, 2)
    voxels[:, ::37, ::41] += 3000
    assert camera_of(voxkiln, voxels)["gain"] == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(("step", "least"), [("tv", 1), ("bilateral", 1), ("nlm", 4)])
def test_denoising_real_nuclei(restored, step, least):
    smooth = ndimage.gaussian_filter(tifffile.imread(data_file("nuclei.tif")).astype(float), 1)
    truth = 200 * smooth / smooth.max()
    noisy = np.random.default_rng(0).poisson(truth).astype("uint16")
    assert gain_db(noisy, restored(noisy, step, spacing=(2, 0.4, 0.4)), truth) > least


@pytest.mark.parametrize("step", ["tv", "bilateral", "nlm"])
@pytest.mark.parametrize("peak", [2, 100])
def test_denoising_keeps_the_light_and_suits_any_scale(restored, step, peak):
    photons = blobs(peak) + 0.1
    noisy = recorded(photons, read_noise=0.2)
    result = restored(noisy, step)
    assert gain_db(noisy, result, photons + 100) > 1
    # Total variation lowers bright objects by more than it raises the dark around them.
    assert result.mean() - 100 == pytest.approx(photons.mean(), abs=0.1, rel=0.02 if step == "tv" else 0)
    np.testing.assert_allclose(restored(noisy / 1024, step) * 1024, result, rtol=1e-4)


def test_the_amount_scales_the_strength(restored):
    noisy = recorded(np.full((8, 40, 40), 50.0))
    less, usual = (restored(noisy, f"tv amount={amount}").std() for amount in (0.3, 1))
    assert usual < less < noisy.std()


@pytest.mark.parametrize("step", ["tv", "bilateral", "nlm", "remove_outliers"])
def test_a_stack_without_noise_stays(restored, step):
    voxels = np.zeros((6, 30, 30), "float32")
    voxels[:, 8:20, 8:20] = 70
    np.testing.assert_allclose(restored(voxels, step), voxels, atol=1e-4)


@pytest.mark.parametrize("step", ["richardson_lucy", "wiener"])
@pytest.mark.parametrize("peak", [5, 5000])
def test_deconvolving_gets_nearer_to_the_truth_and_keeps_the_level(restored, step, peak):
    truth = blobs(peak)
    noisy = recorded(ndimage.gaussian_filter(truth, BLUR))
    result = restored(noisy, f"{step} {PSF}")
    assert gain_db(noisy, result, truth + 100) > 3
    assert result.mean() - 100 == pytest.approx(truth.mean(), rel=0.05)


@pytest.mark.parametrize(("step", "least"), [("richardson_lucy", 0.6), ("wiener", 0.45)])
def test_deconvolving_the_bars(voxkiln, step, least):
    result = voxkiln.result(data_file("bars_blurred.tif"), steps=[f"{step} psf={data_file('bars_psf.tif')}"])
    assert np.corrcoef(result.ravel(), tifffile.imread(data_file("bars_truth.tif")).ravel())[0, 1] > least


def test_wiener_butterworth_adds_no_light(voxkiln):
    step = f"richardson_lucy psf={data_file('bars_psf.tif')} iterations=5 acceleration="
    plain, sharp = (
        voxkiln.result(data_file("bars_blurred.tif"), steps=[step + way]).sum()
        for way in ("none", "wiener_butterworth")
    )
    assert sharp == pytest.approx(plain, rel=0.1)


@pytest.mark.parametrize("way", ["auto", "none", "biggs_andrews"])
def test_one_photon_above_the_offset_stays_one(restored, way):
    result = restored(
        recorded(np.ones((16, 48, 48))), f"richardson_lucy {PSF} background=100 acceleration={way}"
    )
    assert result.mean() == pytest.approx(1, abs=0.1)


def test_an_even_slab_stays_even_when_deskewed_and_deconvolved(restored):
    slab, spacing = recorded(np.full((40, 48, 32), 20.0)).round().astype("uint16"), (0.4, 0.104, 0.104)
    result = restored(slab, options=("--pipeline", "deskew-deconvolve"), spacing=spacing)
    inside = result[result != 0]
    assert inside.size > 0.9 * slab.size
    assert 112 < inside.min() <= inside.max() < 128


def test_outliers_are_hot_pixels_and_not_spots(restored):
    points = np.zeros((10, 64, 64))
    points[5, 8::16, 8::16] = 30000
    clean = recorded(ndimage.gaussian_filter(points, 1) + 5).round().astype("uint16")
    hot = clean.copy()
    hot[:, 3::13, 2::13] += 90
    hot[ndimage.maximum_filter(points, 9) > 0] = clean[ndimage.maximum_filter(points, 9) > 0]
    result = restored(hot, "remove_outliers")
    assert_same(result != hot, hot != clean)


def test_outliers_are_few_in_a_real_stack(voxkiln):
    path = data_file("spots_2ch.tif")
    assert (voxkiln.result(path, steps=["remove_outliers"]) != read_tiff(path)).mean() < 0.005


@pytest.mark.parametrize("shape", [(20, 96, 96), (1, 192, 192)])
def test_the_background_preset_keeps_dim_signal(restored, shape):
    is_object = np.zeros(shape, bool)
    is_object[shape[0] // 3 : shape[0] // 3 + 6, 42:54, 42:54] = True
    haze = 20 + 10 * np.linspace(0, 1, shape[2])
    result = restored(recorded(haze + 10.0 * is_object), options=("--pipeline", "background")).reshape(shape)
    assert result[is_object].mean() == pytest.approx(10, abs=1)
    assert result[~is_object].mean() == pytest.approx(0, abs=0.3)


def test_bleaching_is_corrected_above_the_offset(voxkiln):
    photons = blobs(200, (12, 72, 72))
    write_stack("in.tif", np.stack([recorded(photons * fading)[None] for fading in (1, 0.5)]), FINE)
    first, second = voxkiln.result("in.tif", steps=["bleach_correction"])[:, 0]
    assert second[photons > 150].mean() == pytest.approx(first[photons > 150].mean(), rel=0.03)
    assert second[photons < 0.01].mean() == pytest.approx(100, abs=3)


@pytest.mark.parametrize(
    "step",
    [
        "tv iterations=5",
        "nlm",
        "remove_outliers",
        "remove_background size=3",
        f"richardson_lucy {PSF} iterations=3 block=24",
        f"wiener {PSF} block=24 margin=4",
    ],
)
def test_measured_defaults_are_the_same_in_a_crop_and_in_parts(voxkiln, step):
    write_stack("in.tif", recorded(blobs(80, (6, 400, 400))).astype("uint16"), FINE)
    steps = ["median size=1,1,3", step]
    whole = voxkiln.result("in.tif", steps=steps)
    crop = voxkiln.result("in.tif", "--crop", "1:4,310:340,20:60", "--memory", "8M", steps=steps)
    assert_same(crop, whole[..., 1:4, 310:340, 20:60])
    for part in ("2/2", "1/2"):
        voxkiln("run", "in.tif", "parts.ome.zarr", "--part", part, "--step", steps[0], "--step", step)
    assert_same(voxkiln.result("parts.ome.zarr"), whole)


def test_default_lengths_follow_the_voxels_proportions(restored):
    voxels = recorded(blobs(50))
    np.testing.assert_allclose(
        restored(voxels, "gaussian"), ndimage.gaussian_filter(voxels, (1 / 3, 1, 1)), rtol=1e-5
    )
    np.testing.assert_allclose(
        restored(voxels, "gaussian sigma=1"), ndimage.gaussian_filter(voxels, 1), rtol=1e-5
    )
    assert_same(restored(voxels, "tophat"), ndimage.white_tophat(voxels, (9, 25, 25)))


@pytest.mark.parametrize(
    ("operation", "settings", "as_it_was"),
    [
        ("gaussian", {}, "sigma=1"),
        ("tophat", {}, "size=25"),
        ("threshold", {"method": "local"}, "method=local sigma=10"),
        ("bleach_correction", {}, "background=0"),
        ("richardson_lucy", {"model": "gaussian"}, "model=gaussian acceleration=none"),
        ("wiener", {"model": "gaussian"}, "model=gaussian weight=0.01"),
    ],
)
def test_a_pipeline_of_version_1_keeps_its_defaults(restored, operation, settings, as_it_was):
    steps = [{"op": operation, "params": settings}]
    Path("old.json").write_text(json.dumps({"format": "voxkiln-pipeline", "version": 1, "steps": steps}))
    voxels = recorded(blobs(50, (10, 32, 32)))
    assert_same(
        restored(voxels, options=("--pipeline", "old.json")), restored(voxels, f"{operation} {as_it_was}")
    )


def test_doubtful_sampling_is_pointed_out(voxkiln):
    voxels = recorded(blobs(50, (10, 32, 32)))
    write_stack("fine.tif", voxels, FINE)
    write_stack("coarse.tif", voxels, (2, 0.1, 0.1))
    tifffile.imwrite(
        "psf.tif",
        ndimage.gaussian_filter(np.pad([[[1.0]]], 3), 1).astype("float32"),
        imagej=True,
        metadata={"axes": "ZYX"},
    )

    def said(name, settings):
        return voxkiln(
            "run", name, "out.tif", "--overwrite", "--step", f"wiener psf_size=5 {settings}"
        ).stderr

    assert "voxel size of the PSF is unknown" in said("fine.tif", "psf=psf.tif")
    assert "too coarsely" in said("coarse.tif", "na=1.2")
    assert said("fine.tif", "na=1.2") == ""
