"""TIFF in and out, against tifffile."""

import json
import shutil
import struct
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import (
    BAD_USAGE,
    DTYPES,
    FAILED,
    as_tczyx,
    assert_same,
    assert_spacing,
    cut,
    noise,
    read_tiff,
    write_stack,
)
from tiff_support import channels_of, write_pages

STACK = noise((5, 37, 41))


def write_imagej(path, voxels, resolution=None, **metadata):
    tifffile.imwrite(path, voxels, imagej=True, resolution=resolution, metadata={"axes": "ZYX", **metadata})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"bigtiff": True, "byteorder": ">"},
        {"rowsperstrip": 4},
        {"tile": (16, 32)},
        {"compression": "zlib", "rowsperstrip": 5},
        {"compression": "zlib", "predictor": True, "byteorder": ">"},
        {"compression": "lzma", "tile": (16, 16), "bigtiff": True},
        {"photometric": "miniswhite"},
    ],
    ids=str,
)
def test_encodings(voxkiln, options):
    write_pages("in.tif", STACK, **options)
    assert_same(voxkiln.result("in.tif")[0, 0], STACK)
    assert_same(voxkiln.result("in.tif", "--crop", "1:4,15:34,3:40")[0, 0], STACK[1:4, 15:34, 3:40])


@pytest.mark.parametrize("dtype", DTYPES)
def test_big_endian_voxel_types(voxkiln, dtype):
    voxels = noise((2, 5, 7), dtype)
    write_pages("in.tif", voxels, byteorder=">")
    assert_same(voxkiln.result("in.tif")[0, 0], voxels)


@pytest.mark.parametrize(
    ("compression", "dtype", "predictor"),
    [
        ("tiff_lzw", "uint16", 2),
        ("tiff_lzw", "float32", 3),
        ("zstd", "uint16", 1),
        ("packbits", "uint8", 1),
        ("group4", "bool", 1),
    ],
)
def test_encodings_that_pillow_writes(voxkiln, compression, dtype, predictor):
    """In strips of a few rows, enough for several bands of them."""
    voxels = noise((2, 301, 500), "uint8") > 200 if dtype == "bool" else noise((2, 301, 500), dtype)
    first, second = (Image.fromarray(plane) for plane in voxels)
    first.save(
        "in.tif",
        compression=compression,
        tiffinfo={317: predictor} if predictor > 1 else {},
        strip_size=7000,
        save_all=True,
        append_images=[second],
    )
    expected = voxels.astype("uint8") if dtype == "bool" else voxels
    assert_same(voxkiln.result("in.tif", "--crop", ":,70:,3:")[0, 0], expected[:, 70:, 3:])


def test_pages_that_link_in_a_circle(voxkiln):
    write_pages("in.tif", STACK)
    with tifffile.TiffFile("in.tif") as file:
        link, second = file.pages.next_page_offset, file.pages[1].offset
    with open("in.tif", "r+b") as file:
        file.seek(link)
        file.write(struct.pack("<I", second))
    voxkiln.fails(FAILED, "info", "in.tif", saying="damaged after 5 pages")


def test_one_bit_masks_become_zero_and_one(voxkiln):
    mask = STACK > 30000
    write_pages("in.tif", mask)
    assert_same(voxkiln.result("in.tif", "--crop", ":,:,3:")[0, 0], mask[..., 3:].astype("uint8"))


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("planarconfig", "axes"), [("contig", "ZYXC"), ("separate", "ZCYX")])
def test_colours_are_channels(voxkiln, planarconfig, axes, compression):
    voxels = noise([{"Z": 2, "C": 3, "Y": 9, "X": 11}[axis] for axis in axes])
    write_pages("in.tif", voxels, photometric="rgb", planarconfig=planarconfig, compression=compression)
    assert_same(voxkiln.result("in.tif", "--crop", ":,2:,1:9"), as_tczyx(voxels, axes)[..., 2:, 1:9])


def test_a_colour_table_leaves_the_values_alone(voxkiln):
    voxels = noise((3, 9, 11), "uint8")
    write_pages("in.tif", voxels, photometric="palette", colormap=noise((3, 256)))
    assert_same(voxkiln.result("in.tif"), as_tczyx(voxels, "ZYX"))


def test_imagej_hyperstack(voxkiln):
    voxels = noise((2, 3, 4, 9, 11))
    write_imagej("in.tif", voxels, axes="TZCYX")
    assert_same(voxkiln.result("in.tif"), as_tczyx(voxels, "TZCYX"))


@pytest.mark.parametrize("axes", ["TCZYX", "TZCYX", "CTZYX", "CZTYX", "ZTCYX", "ZCTYX"])
def test_ome_dimension_orders(voxkiln, axes):
    voxels = noise((2, 3, 4, 9, 11))
    write_stack("in.ome.tif", voxels, metadata={"axes": axes})
    assert_same(voxkiln.result("in.ome.tif"), as_tczyx(voxels, axes))


@pytest.mark.parametrize("ome", [False, True])
def test_series(voxkiln, ome):
    second = noise((2, 6, 7), "uint8")
    with tifffile.TiffWriter("in.tif", ome=ome) as file:
        for voxels in (STACK, second):
            file.write(voxels, photometric="minisblack", metadata={"axes": "ZYX"} if ome else None)
    assert "2 series" in voxkiln("info", "in.tif").stdout
    assert_same(voxkiln.result("in.tif")[0, 0], STACK)
    assert_same(voxkiln.result("in.tif", "--series", 1)[0, 0], second)
    voxkiln.fails(BAD_USAGE, "info", "in.tif", "--series", 2, saying="series 0 to 1")


@pytest.mark.parametrize(
    ("unit", "micrometres"),
    [("micron", 1), ("um", 1), ("\\u00B5m", 1), ("Microns", 1), ("nm", 1e-3), ("mm", 1e3), ("pixel", None)],
)
def test_one_imagej_unit_covers_all_axes(voxkiln, unit, micrometres):
    write_imagej("in.tif", STACK, resolution=(1 / 40, 1 / 50), unit=unit, spacing=200)
    assert_spacing(
        voxkiln.info("in.tif")["spacing_um"], [micrometres and n * micrometres for n in (200, 50, 40)]
    )


@pytest.mark.parametrize("micro", [b"\xb5", "\u00b5".encode(), "\u03bc".encode()])
def test_micro_signs_in_any_encoding(voxkiln, micro):
    description = b"ImageJ=1.54\r\nimages=5\r\nslices=5\r\nunit=" + micro + b"m\r\nspacing=-2.5E-1\r\n"
    write_pages("in.tif", STACK, description=description, resolution=(2, 2))
    assert voxkiln.info("in.tif")["spacing_um"] == [0.25, 0.5, 0.5]


def test_ome_units(voxkiln):
    units = {"PhysicalSizeZUnit": "mm", "PhysicalSizeYUnit": "nm"}
    write_stack("in.ome.tif", STACK, (0.002, 380, 0.25), metadata=units)
    assert voxkiln.info("in.ome.tif")["spacing_um"] == [2, 0.38, 0.25]


@pytest.mark.parametrize(
    ("count", "unit", "expected"),
    [(72, "inch", None), (300, "inch", None), (1, "none", None), (40000, "centimeter", 0.25)],
)
def test_print_settings_are_not_pixel_sizes(voxkiln, count, unit, expected):
    write_pages("in.tif", STACK, resolution=(count, count), resolutionunit=unit)
    assert voxkiln.info("in.tif")["spacing_um"] == [None, expected, expected]


def test_imagej_stack_with_one_directory(voxkiln):
    voxels = noise((10, 16, 20))
    tifffile.imwrite("in.tif", voxels, imagej=True, truncate=True, byteorder=">", metadata={"axes": "ZYX"})
    with tifffile.TiffFile("in.tif") as file:
        assert len(file.pages) == 1
    assert_same(voxkiln.result("in.tif")[0, 0], voxels)
    cut(Path("in.tif"), -3 * voxels[0].nbytes - 1)
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", saying="6 of 10 planes")


@pytest.mark.parametrize("kind", ["pages", "compressed", "imagej", "ome"])
def test_no_cut_goes_unnoticed(voxkiln, kind):
    """Wherever a file ends early, it is refused, or else every voxel is still right."""
    voxels = noise((3, 2, 5, 6)) if kind in ("imagej", "ome") else noise((3, 5, 6))
    if kind == "ome":
        expected = write_stack("in.tif", voxels)
    elif kind == "imagej":
        write_imagej("in.tif", voxels, axes="ZCYX")
        expected = as_tczyx(voxels, "ZCYX")
    else:
        write_pages("in.tif", voxels, compression="zlib" if kind == "compressed" else None)
        expected = as_tczyx(voxels, "ZYX")
    whole = Path("in.tif").read_bytes()
    for size in range(1, len(whole), len(whole) // 30):
        Path("in.tif").write_bytes(whole[:size])
        result = voxkiln.call("run", "in.tif", "out.tif", "--overwrite")
        if result.returncode == 0:
            assert_same(read_tiff("out.tif"), expected)
        else:
            assert (result.returncode, len(result.stderr.splitlines())) == (FAILED, 1)


def test_damaged_compressed_data(voxkiln):
    write_pages("in.tif", STACK, compression="zlib")
    with tifffile.TiffFile("in.tif") as file:
        offset = file.pages[3].dataoffsets[0]
    with open("in.tif", "r+b") as file:
        file.seek(offset + 100)
        file.write(bytes(50))
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", saying=["in.tif", "damaged"])


def test_jpeg_in_ycbcr_and_damaged(voxkiln):
    colours = Image.fromarray(noise((32, 48, 3), "uint8"))
    colours.convert("YCbCr").save("in.tif", compression="jpeg", quality=100)
    # At this quality, only the rounding in two colour conversions and the cosine transform is lost.
    np.testing.assert_allclose(
        voxkiln.result("in.tif"), as_tczyx(np.asarray(colours, int), "YXC"), rtol=0, atol=6
    )
    with tifffile.TiffFile("in.tif") as file:
        offset = file.pages[0].dataoffsets[0]
    with open("in.tif", "r+b") as file:
        file.seek(offset + 1000)
        file.write(b"\xff\xd9")
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", saying="damaged")


def test_ome_planes_that_are_promised_and_missing(voxkiln):
    write_stack("in.tif", STACK)
    Path("in.tif").write_bytes(Path("in.tif").read_bytes().replace(b'SizeZ="5"', b'SizeZ="8"'))
    voxkiln.fails(FAILED, "info", "in.tif", saying="5 of 8 planes")


@pytest.mark.parametrize("header", ["images=99999999999", "images=-1", "channels=0", "slices=many"])
def test_impossible_imagej_headers(voxkiln, header):
    write_pages("in.tif", STACK[0], description=f"ImageJ=1.54\n{header}\n")
    voxkiln.fails(FAILED, "info", "in.tif", saying="header")


def test_a_voxel_type_that_we_lack(voxkiln):
    write_pages("in.tif", np.ones((4, 5), "complex128"))
    voxkiln.fails(FAILED, "info", "in.tif", saying="voxel type")


def test_lsm_thumbnails_are_not_planes(voxkiln):
    voxels = noise((2, 3, 5, 9, 11), "uint8")
    record = struct.pack("<10I3d", 0x0400494C, 64, 11, 9, 3, 5, 2, 1, 4, 4, 1e-7, 2e-7, 3e-7)
    with tifffile.TiffWriter("in.lsm") as file:
        for plane in voxels.reshape(6, 5, 9, 11):
            tags = [(34412, "B", len(record), record, True)]
            file.write(
                plane, photometric="minisblack", planarconfig="separate", metadata=None, extratags=tags
            )
            file.write(noise((4, 4, 3), "uint8"), photometric="rgb", subfiletype=1, metadata=None)
    assert_same(voxkiln.result("in.lsm"), as_tczyx(voxels, "TZCYX"))
    assert voxkiln.info("in.lsm")["spacing_um"] == [0.3, 0.2, 0.1]


@pytest.mark.parametrize("axes", ["TYX", "cyx", "ZYX"])
def test_naming_the_pages(voxkiln, axes):
    write_pages("in.tif", STACK)
    assert "taken as Z" in voxkiln.info("in.tif")["notices"][0]
    assert voxkiln.info("in.tif", "--axes", axes)["notices"] == []
    assert_same(voxkiln.result("in.tif", "--axes", axes), as_tczyx(STACK, axes.upper()))


@pytest.mark.parametrize("axes", ["CZYX", "TZYX", "ZTYX", "CTZYX"])
def test_renaming_the_axes_of_a_hyperstack(voxkiln, axes):
    voxels = noise((3, 2, 9, 11))
    write_imagej("in.tif", voxels, axes="ZCYX")
    expected = as_tczyx(voxels[None] if len(axes) == 5 else voxels, axes)
    assert_same(voxkiln.result("in.tif", "--axes", axes, "--crop", "1:,2:,3:"), expected[:, :, 1:, 2:, 3:])


@pytest.mark.parametrize("axes", ["ZCYX", "YX", "ZXY", "YXZ", "ZZX", "QYX"])
def test_axes_that_do_not_fit(voxkiln, axes):
    write_pages("in.tif", STACK)
    voxkiln.fails(BAD_USAGE, "info", "in.tif", "--axes", axes, saying=axes)


@pytest.mark.parametrize("dtype", DTYPES)
def test_writing_tif(voxkiln, dtype):
    voxels = write_stack("in.ome.tif", noise((2, 3, 4, 9, 11), dtype), (2, 0.38, 0.25))
    notices = voxkiln("run", "in.ome.tif", "out.tif").stderr
    assert_same(read_tiff("out.tif"), voxels)
    with tifffile.TiffFile("out.tif") as file:
        assert (len(file.pages), file.is_bigtiff) == (24, False)
        if dtype in ("uint8", "uint16", "int16", "float32"):
            tags = file.pages[0].tags
            assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("micron", 2)
            assert (tags["YResolution"].value, tags["XResolution"].value) == ((50, 19), (4, 1))
            assert notices == ""
        else:
            assert file.is_ome
            assert "written as OME-TIFF" in notices


def test_writing_ome_metadata(voxkiln):
    names = ['<a & "b">', "Größe 細胞"]
    escaped = ["&lt;a &amp; &quot;b&quot;&gt;", names[1]]
    channels = "".join(f'<ome:Channel Name="{name}"/>' for name in escaped)
    description = (
        '<ome:OME xmlns:ome="x"><ome:Image><ome:Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="3" SizeT="1" '
        f'PhysicalSizeX="0.25" PhysicalSizeZ="2">{channels}</ome:Pixels></ome:Image></ome:OME>'
    )
    write_pages("in.tif", noise((6, 9, 11)), description=description.encode())
    voxkiln("run", "in.tif", "out.ome.tif", "--crop", "0:2,1:5,2:9")
    with tifffile.TiffFile("out.ome.tif") as file:
        root = ElementTree.fromstring(file.ome_metadata)
    pixels = root.find(".//{*}Pixels")
    assert [channel.get("Name") for channel in pixels.findall("{*}Channel")] == names
    assert [pixels.get("PhysicalSize" + axis) for axis in "ZYX"] == ["2", None, "0.25"]
    assert json.loads(root.find(".//{*}Value").text)["box"] == [[0, 1], [0, 2], [0, 2], [1, 5], [2, 9]]


@pytest.mark.parametrize("name", ["Größe 5µm/細胞.TIF", "Größe 5µm/細胞.OME.TIFF"])
@pytest.mark.parametrize("options", [[], ["--compress"]], ids=["raw", "compressed"])
def test_channels_survive_an_export(voxkiln, name, options):
    channels = {"Name": ["Größe 🔬", "b"], "Color": [0x0080FFFF, -0x00FFFF01]}
    voxels = write_stack("in.tif", noise((2, 2, 3, 400, 401)) // 4096, metadata={"Channel": channels})
    Path(name).parent.mkdir()
    assert voxkiln("run", "in.tif", name, *options).stderr == ""
    assert_same(read_tiff(name), voxels)
    with tifffile.TiffFile(name) as file:
        assert (file.is_ome, file.is_imagej) == ("OME" in name, "OME" not in name)
        assert (file.filehandle.size < voxels.nbytes / 2) == bool(options)
    assert_same(voxkiln.result(name), voxels)
    assert channels_of("result.ome.tif") == [("Größe 🔬", (0, 128, 255)), ("b", (255, 0, 0))]


@pytest.mark.parametrize(("planes", "bigtiff"), [(269, False), (525, True)], ids=["2.1 GiB", "4.1 GiB"])
def test_files_past_the_32_bit_limits(voxkiln, tmp_path, planes, bigtiff):
    if shutil.disk_usage(tmp_path).free < 10 << 30:
        pytest.skip("needs 10 GiB of free disk")
    marks = np.arange(1, planes + 1)
    try:
        # The input is nearly all holes, so it costs no disk.
        source = tifffile.memmap("in.tif", shape=(planes, 2048, 2048), dtype="uint16", bigtiff=True)
        source[:, -1, -1] = marks
        source.flush()
        voxkiln("run", "in.tif", "out.tif")
        with tifffile.TiffFile("out.tif") as file:
            assert (file.is_bigtiff, file.series[0].shape) == (bigtiff, source.shape)
            assert_same(file.pages[planes - 1].asarray(), source[-1])
        assert (tifffile.memmap("out.tif", mode="r")[:, -1, -1] == marks).all()
        assert (voxkiln.result("out.tif", "--crop", ":,2047:,2047:").ravel() == marks).all()
    finally:
        for path in tmp_path.glob("*.tif"):
            path.unlink()
