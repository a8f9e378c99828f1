"""What ITK reads for us: PNG, JPEG, BMP, DICOM and VTK."""

from pathlib import Path

import numpy as np
import pytest
from microscope_writers import write_dicom, write_vtk
from PIL import Image
from support import FAILED, HAS_ITK, as_tczyx, assert_same, assert_spacing, cut, from_pypi, noise

pytestmark = pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
VOXELS = noise((5, 30, 41))


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("a.png", (), "uint16"),
        ("a.png", (4,), "uint8"),
        ("a.jpg", (), "uint8"),
        ("a.jpeg", (3,), "uint8"),
        ("a.bmp", (), "uint8"),
        ("a.BMP", (3,), "uint8"),
    ],
)
def test_a_picture(voxkiln, name, shape, dtype):
    Image.fromarray(noise((30, 41, *shape), dtype)).save(name)
    expected = np.asarray(Image.open(name)).astype(dtype)
    assert_same(voxkiln.result(name), as_tczyx(expected, "YXC"[: expected.ndim]))
    assert voxkiln.info(name)["spacing_um"] == [None] * 3
    cut(Path(name), -300)
    voxkiln.fails(FAILED, "run", name, "out.tif", saying="cut short")


@pytest.mark.parametrize("name", ["a.png", "a.bmp"])
def test_a_palette_is_not_applied(voxkiln, name):
    labels = noise((30, 41), "uint8")
    picture = Image.fromarray(labels)
    picture.putpalette(noise(768, "uint8").tobytes())
    picture.save(name)
    assert_same(voxkiln.result(name), as_tczyx(labels, "YX"))


def test_a_folder_of_pictures(voxkiln):
    Path("planes").mkdir()
    voxels = noise((2, 11, 6, 7))
    for c, z in np.ndindex(2, 11):
        Image.fromarray(voxels[c, z]).save(f"planes/cell_z{z}_ch{c}.png")
    voxkiln("run", "planes", "planes/saved.tif")
    assert_same(voxkiln.result("planes"), voxels[None])
    assert_same(voxkiln.result("planes/*ch1.png", "--crop", "3:9,1:4,:"), voxels[None, 1:, 3:9, 1:4])
    Image.fromarray(voxels[0, 0, 1:]).save("planes/cell_z4_ch1.png")
    voxkiln.fails(FAILED, "info", "planes", saying="cell_z4_ch1.png")


def test_dicom_slices_go_by_their_positions(voxkiln):
    Path("scan").mkdir()
    for number, z in enumerate([3, 0, 4, 1, 2]):
        write_dicom(Path(f"scan/IM{number}"), VOXELS[z], (1, 2, 0.05 * z - 3), number)
    write_dicom(Path("scan/A"), VOXELS[0, :9], (0, 0, 0), series="1.2.4")
    assert_same(voxkiln.result("scan"), as_tczyx(VOXELS, "ZYX"))
    info = voxkiln.info("scan")
    assert_spacing(info["spacing_um"], [50, 20, 10])
    assert info["origin_um"] == pytest.approx([-3000, 2000, 1000])
    assert_same(voxkiln.result("scan", "--series", 1), voxkiln.result("scan/A"))
    by_itk = (
        "import SimpleITK as s; result = "
        "s.GetArrayFromImage(s.ReadImage(s.ImageSeriesReader.GetGDCMSeriesFileNames('scan', '1.2.3')))"
    )
    assert_same(from_pypi(by_itk), VOXELS)
    Path("scan/IM4").unlink()
    voxkiln.fails(FAILED, "info", "scan", saying=["IM3", "--allow-gaps"])
    assert voxkiln.info("scan", "--allow-gaps")["spacing_um"][0] is None


def test_dicom_slices_in_one_place_are_time_points(voxkiln):
    Path("scan").mkdir()
    for number in range(4):
        write_dicom(Path(f"scan/{9 - number}.dcm"), VOXELS[number], (0, 0, number % 2), number)
    assert_same(voxkiln.result("scan"), VOXELS[:4].reshape(2, 1, 2, 30, 41))


@pytest.mark.parametrize("is_text", [False, True])
def test_vtk(voxkiln, is_text):
    write_vtk(Path("a.vtk"), VOXELS, is_text)
    assert_same(voxkiln.result("a.vtk"), as_tczyx(VOXELS, "ZYX"))
    cut(Path("a.vtk"), -500)
    voxkiln.fails(FAILED, "run", "a.vtk", "out.tif", saying="cut short")
