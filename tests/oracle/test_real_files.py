"""Public data sets in the folder VOXKILN_TEST_DATA, whose expected.json comes from other readers."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tifffile
from scipy import ndimage
from skimage.filters import threshold_otsu
from support import (
    DATA,
    EXTENSIONS,
    FAILED,
    HAS_ITK,
    as_tczyx,
    assert_close,
    assert_same,
    assert_spacing,
    cut,
    from_pypi,
    read_tiff,
)

pytestmark = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")

EXPECTED = json.loads((DATA / "expected.json").read_text(encoding="utf-8")) if DATA else {}
# Its note allows this: ImageJ leaves out a z step of 1.
for imagej_file in ("nuclear_envelope.tif", "lightsheet.tif"):
    EXPECTED.get(imagej_file, {"spacing_um": [0]})["spacing_um"][0] = 1
NEEDS_ITK = pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
NAMES = [
    pytest.param(name, marks=[NEEDS_ITK] if name.endswith((".nrrd", ".mha", ".nii", ".map")) else [])
    for name in EXPECTED
]
DATA_SETS = {
    name + path: entry for name in EXPECTED for path, entry in EXPECTED[name].get("datasets", {}).items()
}


def digest(voxels):
    return hashlib.sha256(voxels.astype(voxels.dtype.newbyteorder("<")).tobytes()).hexdigest()


def assert_as_listed(voxkiln, path, expected):
    info = voxkiln.info(path)
    assert (info["shape"], info["dtype"]) == (expected["shape"], expected["dtype"])
    assert_spacing(info["spacing_um"], expected["spacing_um"])
    voxels = voxkiln.result(path)
    assert digest(voxels) == expected["sha256"]
    return voxels


def copy_with_companions(name, folder):
    """The copy can be written to, unlike the original."""
    top = DATA / Path(name).parts[0]
    for file in filter(Path.is_file, [top, *top.rglob("*")]):
        copy = folder / file.relative_to(DATA)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return folder / name


@pytest.fixture(scope="module")
def decimal_comma(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("the locale de_DE could not be made")
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE"}


@pytest.mark.parametrize("name", [*NAMES, *DATA_SETS])
def test_shape_type_spacing_and_voxels(voxkiln, name):
    voxels = assert_as_listed(voxkiln, DATA / name, {**EXPECTED, **DATA_SETS}[name])
    z, y, x = (slice(length // 3, length // 3 + max(1, length // 2)) for length in voxels.shape[2:])
    box = ",".join(f"{part.start}:{part.stop}" for part in (z, y, x))
    assert_same(voxkiln.result(DATA / name, "--crop", box), voxels[..., z, y, x])


@pytest.mark.parametrize("name", NAMES)
def test_awkward_path_upper_case_and_decimal_comma(voxkiln, tmp_path, decimal_comma, name):
    path = copy_with_companions(name, tmp_path / "Größe 5µm [細胞]")
    # The files of a set know each other by name.
    if "/" not in name:
        path = path.rename(path.with_name("É 細胞 " + name.upper()))
    voxkiln.env.update(decimal_comma)
    assert_as_listed(voxkiln, path, EXPECTED[name])


@pytest.mark.parametrize("name", NAMES)
def test_a_truncated_file_is_refused(voxkiln, tmp_path, name):
    path = copy_with_companions(name, tmp_path)
    # In a store, every chunk. So little, because most of one file is unused padding.
    for file in filter(Path.is_file, [path, *path.rglob("[0-9]*")]):
        cut(file, file.stat().st_size // 8)
    voxkiln.fails(FAILED, "run", name, "out.tif", saying="cut short")


@pytest.mark.parametrize(
    ("name", "companion"),
    [
        ("imaris_linked/image.ims", "image--C00--T00001.h5"),
        ("ome_multifile/multifile-Z1.ome.tiff", "multifile-Z3.ome.tiff"),
    ],
)
def test_a_missing_companion_is_named(voxkiln, tmp_path, name, companion):
    copy_with_companions(name, tmp_path).with_name(companion).unlink()
    voxkiln.fails(FAILED, "run", name, "out.tif", saying=companion)


MORE = DATA and DATA.parent / "more-data"
MORE_EXPECTED = (
    json.loads((MORE / "expected.json").read_text(encoding="utf-8")) if MORE and MORE.is_dir() else {}
)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[NEEDS_ITK] if ".nii" in name else []) for name in MORE_EXPECTED]
)
def test_further_formats(voxkiln, name):
    expected = MORE_EXPECTED[name]
    voxels = assert_as_listed(voxkiln, MORE / name, expected)
    assert_same(voxkiln.result(MORE / name, "--crop", ":,3:17,5:"), voxels[..., 3:17, 5:])
    interval = expected["frame_interval_s"]
    assert interval is None or voxkiln.info(MORE / name)["frame_interval_s"] == pytest.approx(
        interval, rel=1e-3
    )


@pytest.mark.skipif(not MORE_EXPECTED, reason="there is no folder more-data beside the test data")
@pytest.mark.parametrize(
    ("name", "series", "part", "axes"),
    [("tiles_tzc.lif", 3, "[0].asarray()[:, 3]", "TZCYX"), ("lambda_sweep.lif", 2, "[2].asarray()", "TCZYX")],
)
def test_further_series_of_leica(voxkiln, name, series, part, axes):
    expected = from_pypi(f"import liffile; result = liffile.LifFile({str(MORE / name)!r}).images{part}")
    assert_same(voxkiln.result(MORE / name, "--series", series), as_tczyx(expected, axes))


def test_second_scene(voxkiln):
    # The hash is of what czifile reads.
    assert (
        digest(voxkiln.result(DATA / "two_scenes.czi", "--series", 1))
        == "bd1e2ca07e6b6258b6b161cd278f34af9415d2d757e6e7aabc688492ed7ed050"
    )


def test_nikon_channels(voxkiln):
    info = voxkiln.info(DATA / "cluster.nd2")
    assert (info["channel_names"], info["channel_colours"]) == (
        ["5-FAM/pH 9.0", "FM 4-64/2% CHAPS"],
        ["#78E90F", "#FE0100"],
    )


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("name", ["nuclei.tif", "nuclear_envelope.tif"])
def test_voxel_size_survives_every_format(voxkiln, name, extension):
    voxkiln("run", DATA / name, "out" + extension)
    assert_spacing(voxkiln.info("out" + extension)["spacing_um"], EXPECTED[name]["spacing_um"])
    assert (voxkiln.result("out" + extension) == read_tiff(DATA / name)).all()


def test_second_stage_position(voxkiln):
    path = DATA / "181003_multi_pos_time_course_1_MMStack.ome.tif"
    with tifffile.TiffFile(path) as file:
        image = ElementTree.fromstring(file.ome_metadata).findall("{*}Image")[1]
        pages = {int(data.get("FirstT")): int(data.get("IFD")) for data in image.findall(".//{*}TiffData")}
        expected = file.asarray(key=[pages[time] for time in range(10)])
    assert_same(voxkiln.result(path, "--series", 1).squeeze(), expected)


def test_median_then_gaussian(voxkiln):
    path = DATA / "nuclear_envelope.tif"
    source = read_tiff(path)[0, 0]
    result = voxkiln.result(path, steps=["median size=3", "gaussian sigma=1.5"])[0, 0]
    assert_close(result, ndimage.gaussian_filter(ndimage.median_filter(source, 3).astype(float), 1.5), source)


def test_filters_never_mix_channels_or_time_points(voxkiln):
    path = DATA / "hyperstack_5d.tif"
    expected = ndimage.maximum_filter(read_tiff(path), (1, 1, 3, 3, 3))
    assert_same(voxkiln.result(path, steps=["maximum size=3"]), expected)


def test_otsu(voxkiln):
    source = read_tiff(DATA / "nuclei.tif")
    expected = (source > threshold_otsu(source.ravel())).astype("uint8")
    assert_same(voxkiln.result(DATA / "nuclei.tif", steps=["threshold method=otsu"]), expected)
