"""Leica's LIF, LOF and XLEF."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from leica_writer import element, folder, write_image, write_lif, write_lof, write_xlef
from support import FAILED, as_tczyx, assert_same, assert_spacing, cut, from_pypi, noise

LENGTHS = {"T": 2, "C": 3, "Z": 4, "Y": 5, "X": 7, "M": 3, "L": 2}
LIF = Path("a.lif")


def stack(axes, dtype="uint16"):
    return noise([LENGTHS[axis] for axis in axes], dtype)


def by_liffile(path):
    return from_pypi(f"import liffile; result = liffile.imread('{path}')")


@pytest.mark.parametrize(
    ("axes", "dtype"),
    [
        ("TZCYX", "uint8"),
        ("CTZYX", "uint16"),
        ("ZTYCX", "float32"),
        ("TYZX", "uint32"),
        ("CZX", "uint8"),
        ("YXC", "float16"),
    ],
)
def test_any_order_of_axes(voxkiln, axes, dtype):
    voxels = stack(axes, dtype)
    write_image(LIF, voxels, axes)
    expected = as_tczyx(voxels, axes).astype("float32" if dtype == "float16" else dtype)
    assert_same(voxkiln.result(LIF), expected)
    assert_same(voxkiln.result(LIF, "--crop", ":,:,2:5"), expected[..., 2:5])
    assert_spacing(
        voxkiln.info(LIF)["spacing_um"],
        [step if axis in axes else None for axis, step in zip("ZYX", (1, 0.3, 0.2), strict=True)],
    )
    assert_same(by_liffile(LIF), voxels)


def test_colours_are_stored_blue_first(voxkiln):
    write_image(LIF, stack("YXC", "uint8"), "YXC", tags=(3, 2, 1))
    assert_same(voxkiln.result(LIF), as_tczyx(by_liffile(LIF), "YXC"))


@pytest.mark.parametrize("version", [1, 2])
def test_images_in_folders_and_their_tiles_are_series(voxkiln, version):
    first, tiles = stack("YX"), stack("TMZYX")
    places = "".join(f'<Tile PosX="{n}e-4" PosY="0.002"/>' for n in (1, 2, 3))
    scan = f'<Attachment Name="TileScanInfo" FlipX="0" FlipY="1" SwapXY="1">{places}</Attachment>'
    elements = [element("one", first, "YX"), folder("day 2", element("scan", tiles, "TMZYX", scan))]
    write_lif(LIF, elements, {"scan": tiles.tobytes(), "one": first.tobytes()}, version)
    info = voxkiln.info(LIF, "--series", 2)
    assert info["series"] == ["one", *(f"day 2/scan tile {n}" for n in range(3))]
    assert_same(voxkiln.result(LIF, "--series", 2), as_tczyx(tiles[:, 1], "TZYX"))
    assert info["origin_um"] == pytest.approx([5, -200 - 2 * 0.3, 2000 - 3 * 0.2])
    assert info["frame_interval_s"] == 2.5


def test_a_spectral_scan_makes_channels(voxkiln):
    voxels = stack("LZYX")
    write_image(LIF, voxels, "LZYX")
    assert_same(voxkiln.result(LIF), voxels[None])
    assert voxkiln.info(LIF)["channel_names"] == ["500 nm", "510 nm"]


def test_the_channels_of_a_sequence(voxkiln):
    def scan(line, *bands):
        detectors = "".join(f'<Detector Channel="{n}" IsActive="{int(n in bands)}"/>' for n in (1, 2, 3))
        return (
            f'<ATLConfocalSettingDefinition><AotfList><Aotf><LaserLineSetting LaserLine="{line}" '
            'IntensityDev="2"/>'
            '<LaserLineSetting LaserLine="514" IntensityDev="0"/></Aotf></AotfList>'
            f"<DetectorList>{detectors}</DetectorList></ATLConfocalSettingDefinition>"
        )

    bands = "".join(
        f'<MultiBand Channel="{n + 1}" LeftWorld="{left}" RightWorld="{left + 40}" DyeName="Leica/{dye}"/>'
        for n, (left, dye) in enumerate([(420, "DAPI"), (520, "EGFP"), (650, "Cy5")])
    )
    hardware = (
        '<Attachment Name="HardwareSetting" DataSourceTypeName="Confocal"><ATLConfocalSettingDefinition '
        'NumericalAperture="1.4" '
        f'RefractionIndex="1.518" PinholeAiry="1"><Spectro>{bands}</Spectro></ATLConfocalSettingDefinition>'
        "<LDM_Block_Sequential>"
        f"<LDM_Block_Sequential_List>{scan(488, 2, 3)}{scan(405, 1)}</LDM_Block_Sequential_List>"
        "</LDM_Block_Sequential></Attachment>"
    )
    write_image(LIF, stack("CYX"), "CYX", inside=hardware)
    info = voxkiln.info(LIF)
    assert info["channel_names"] == ["EGFP", "Cy5", "DAPI"]
    assert info["channel_colours"] == ["#00FFFF", "#FF0000", None]
    found = [
        [optics[key] for key in ("na", "excitation_um", "emission_um", "pinhole_airy")]
        for optics in info["optics"]
    ]
    np.testing.assert_allclose(
        found,
        [
            [1.4, line, band, round(0.58 / band, 3)]
            for line, band in [(0.488, 0.54), (0.488, 0.67), (0.405, 0.44)]
        ],
    )


def test_a_stopped_acquisition_and_a_cut_file(voxkiln):
    voxels = stack("TZYX")
    block = voxels.tobytes()[:-100]
    write_lif(LIF, [element("a", voxels, "TZYX", size=len(block))], {"a": block})
    assert_same(voxkiln.result(LIF), as_tczyx(voxels[:1], "TZYX"))
    assert "1 of 2 time points" in voxkiln.info(LIF)["notices"][0]
    cut(LIF, -2)
    voxkiln.fails(FAILED, "info", LIF, saying="cut short")


@pytest.mark.parametrize("kind", ["lof", "tif"])
def test_a_project_of_several_files(voxkiln, kind):
    voxels = stack("ZCYX")
    frames = ["a.lof"] if kind == "lof" else [f"z{z}_ch{c}.tif" for z, c in np.ndindex(4, 3)]
    if kind == "lof":
        write_lof(Path("a.lof"), voxels, "ZCYX")
        assert_same(voxkiln.result("a.lof"), as_tczyx(by_liffile("a.lof"), "ZCYX"))
    for name, plane in zip(frames * (kind == "tif"), voxels.reshape(-1, 5, 7), strict=False):
        tifffile.imwrite(name, plane)
    write_xlef(Path("a.xlef"), voxels, "ZCYX", frames)
    assert_same(voxkiln.result("a.xlef"), as_tczyx(voxels, "ZCYX"))
    assert_same(by_liffile("a.xlef"), voxels)
    Path(frames[-1]).unlink()
    voxkiln.fails(FAILED, "info", "a.xlef", saying=frames[-1])


def test_a_project_cannot_name_files_outside_it(voxkiln):
    Path("inner").mkdir()
    write_lof(Path("a.lof"), stack("YX"), "YX")
    write_xlef(Path("inner/a.xlef"), stack("YX"), "YX", ["..%5Ca.lof"])
    voxkiln.fails(FAILED, "info", "inner/a.xlef", saying="outside its folder")
