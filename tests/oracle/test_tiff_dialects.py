"""How microscopes' programs and tifffile say what a TIFF's pages are."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import BAD_USAGE, FAILED, as_tczyx, assert_same, cut, noise
from tiff_support import channels_of, directory, write_pages

STACK = noise((5, 9, 11))


def lzw(plane):
    """One strip, as libtiff compresses it."""
    Image.fromarray(plane).save("strip.tif", compression="tiff_lzw")
    with tifffile.TiffFile("strip.tif") as file:
        (offset,), (size,) = file.pages[0].dataoffsets, file.pages[0].databytecounts
    return Path("strip.tif").read_bytes()[offset : offset + size]


def write_lsm(voxels, compressed=False, gap=0):
    """Two uint8 channels, PTZCYX, with the habits of Zeiss's writer. `gap` bytes lie before each plane."""
    positions, times, depth, _, height, width = voxels.shape
    record = bytearray(464)
    struct.pack_into(
        "<10I3d", record, 0, 0x0400494C, 464, width, height, depth, 2, times, 1, 2, 2, 1e-7, 2e-7, 3e-7
    )
    struct.pack_into("<H", record, 88, 6)
    struct.pack_into("<I", record, 108, 500)
    struct.pack_into("<2I", record, 264, positions, 1)
    names = struct.pack("<I", 4) + b"Ch1\0" + struct.pack("<I", 7) + b"ChS1-\xb5\0"
    colours = struct.pack("<6I16x8B", 48 + len(names), 2, 2, 40, 48, 0, 0, 255, 0, 0, 255, 0, 128, 0) + names
    with open("in.lsm", "wb") as file:
        file.write(b"II*\0" + struct.pack("<I", 1000) + struct.pack("<2H", 8, 8) + record)
        file.seek(500)
        file.write(colours)
        file.seek(20000)
        offsets = {}
        for t, p, z in np.ndindex(times, positions, depth):
            file.seek(gap, 1)
            strips = [lzw(plane) if compressed else plane.tobytes() for plane in voxels[p, t, z]]
            offsets[p, t, z] = [file.tell() + size for size in (0, len(strips[0]), sum(map(len, strips)))]
            file.write(b"".join(strips) + bytes(4))
        for number, place in enumerate(np.ndindex(positions, times, depth)):
            *strips, thumbnail = (offset % 2**32 for offset in offsets[place])
            at = 1000 + 400 * number
            image = {254: 0, 256: width, 257: height, 258: (3, 2, 8), 259: 5 if compressed else 1, 262: 2}
            image |= {273: (4, 2, at + 180), 277: 2, 279: (4, 2, at + 188), 284: 2, 34412: (1, 464, 12)}
            small = {254: 1, 256: 2, 257: 2, 258: 8, 262: 1, 273: thumbnail, 279: 4}
            file.seek(at)
            file.write(directory(image, at + 200).ljust(180, b"\0"))
            file.write(struct.pack("<4I4x", *strips, height * width, height * width))
            file.write(directory(small, 0 if number == len(offsets) - 1 else at + 400))


@pytest.mark.parametrize(
    "options", [{}, {"compressed": True}, {"gap": 900 << 20}], ids=["plain", "LZW", "10 GiB of holes"]
)
def test_lsm_positions(voxkiln, options):
    voxels = noise((2, 2, 3, 2, 9, 11), "uint8")
    write_lsm(voxels, **options)
    if "compressed" not in options:
        assert_same(tifffile.imread("in.lsm").ravel(), voxels.ravel())
    for position in (1, 0):
        assert_same(voxkiln.result("in.lsm", "--series", position), as_tczyx(voxels[position], "TZCYX"))
    assert channels_of("result.ome.tif") == [("Ch1", (0, 255, 0)), ("ChS1-µ", (255, 0, 128))]
    assert voxkiln.info("in.lsm")["spacing_um"] == [0.3, 0.2, 0.1]
    Path("in.lsm").unlink()


def test_lsm_that_is_cut_short(voxkiln):
    write_lsm(noise((1, 1, 3, 2, 9, 11), "uint8"))
    cut(Path("in.lsm"), -10)
    voxkiln.fails(FAILED, "info", "in.lsm", saying="2 of 3 planes")


@pytest.mark.parametrize(("distance", "axes", "step"), [(3, "ZYX", 1.5), (0, "TYX", None)])
def test_stk_planes_follow_one_directory(voxkiln, distance, axes, step):
    records = [n for plane in range(5) for n in (distance, 2, 2455000, 1000 * plane, 2455000, 0)]
    write_pages("in.stk", STACK[0], extratags=[(33629, "2I", 15, records, True)])
    # MetaMorph counts planes in that tag, not ratios.
    counts = [struct.pack("<HHI", 33629, 5, count) for count in (15, 5)]
    Path("in.stk").write_bytes(Path("in.stk").read_bytes().replace(*counts) + STACK[1:].tobytes())
    assert_same(voxkiln.result("in.stk"), as_tczyx(STACK, axes))
    assert voxkiln.info("in.stk")["spacing_um"] == [step, None, None]


def write_metaseries(heights, state="on", x="0.65", planes=5):
    with tifffile.TiffWriter("in.tif") as file:
        for plane, height in zip(STACK, heights, strict=True):
            values = {"state": state, "x": x, "y": "0.5", "units": "\xb5m"}
            props = {f"spatial-calibration-{key}": value for key, value in values.items()}
            props |= {"z-position": height, "_IllumSetting_": "GFP", "number-of-planes": planes}
            lines = "".join(
                f'<prop id="{key}" type="string" value="{value}"/>\r\n' for key, value in props.items()
            )
            description = f"<MetaData>\r\n<PlaneInfo>{lines}</PlaneInfo></MetaData>".encode("latin-1")
            file.write(
                plane, description=description, software="MetaSeries", metadata=None, resolution=(72, 72)
            )


@pytest.mark.parametrize(
    ("heights", "options", "axes", "spacing"),
    [
        ([1710.45, 1710.34, 1710.25, 1710.15, 1710.05], {}, "ZYX", [0.1, 0.5, 0.65]),
        ([7] * 5, {"x": "0,65"}, "TYX", [None, 0.5, 0.65]),
        ([0, 5, 6, 7, 8], {"state": "off"}, "ZYX", [None, None, None]),
    ],
)
def test_metaseries(voxkiln, heights, options, axes, spacing):
    write_metaseries(heights, **options)
    assert_same(voxkiln.result("in.tif"), as_tczyx(STACK, axes))
    assert voxkiln.info("in.tif")["spacing_um"] == spacing
    assert channels_of("result.ome.tif") == [("GFP", None)]


def test_metaseries_planes_that_are_promised_and_missing(voxkiln):
    write_metaseries(range(5), planes=8)
    voxkiln.fails(FAILED, "info", "in.tif", saying="5 of 8 planes")


def write_micro_manager(path, voxels, places):
    """The planes of PTZCYX `voxels` at `places`, with a summary and an index but no OME-XML."""
    summary = dict(zip(["Positions", "Frames", "Slices", "Channels"], voxels.shape, strict=False))
    summary |= {
        "z-step_um": -1.5,
        "PixelSize_um": 0.25,
        "ChNames": ["DAPI", "Cy5"],
        "ChColors": [-16776961, -65536],
    }
    text = json.dumps(summary | {"InitialPositionList": [{"Label": "left"}, {"Label": "right"}]}).encode()
    index = struct.pack("<2I", 3453623, len(places) + 1)
    pages = b""
    for number, (p, t, z, c) in enumerate(places):
        at = 2000 + 400 * number
        index += struct.pack("<5I", c, z, t, p, at)
        fields = {256: 11, 257: 9, 258: 16, 262: 1, 273: at + 200, 279: 198}
        pages += directory(fields, 0 if number == len(places) - 1 else at + 400).ljust(200, b"\0")
        pages += voxels[p, t, z, c].tobytes() + bytes(2)
    header = b"II*\0" + struct.pack("<3I16x2I", 2000, 54773648, 1000, 2355492, len(text)) + text
    Path(path).write_bytes(header.ljust(1000, b"\0") + index.ljust(1000, b"\0") + pages)


def test_micro_manager_without_ome_xml(voxkiln):
    voxels = noise((2, 2, 3, 2, 9, 11))
    places = list(np.ndindex(voxels.shape[:4]))
    write_micro_manager("a_MMStack_left.ome.tif", voxels, places[:7][::-1])
    write_micro_manager("a_MMStack_left_1.ome.tif", voxels, places[7:12])
    write_micro_manager("a_MMStack_right.ome.tif", voxels, places[12:])
    write_micro_manager("b_MMStack_left.ome.tif", voxels[::-1], places)
    with tifffile.TiffFile("a_MMStack_right.ome.tif") as file:
        assert tifffile.read_micromanager_metadata(file.filehandle)["Summary"]["Slices"] == 3
    for name, series, position in [("left", 0, 0), ("left_1", 1, 1), ("right", 0, 1)]:
        result = voxkiln.result(f"a_MMStack_{name}.ome.tif", "--series", series)
        assert_same(result, as_tczyx(voxels[position], "TZCYX"))
    assert channels_of("result.ome.tif") == [("DAPI", (0, 0, 255)), ("Cy5", (255, 0, 0))]
    info = voxkiln.info("a_MMStack_right.ome.tif")
    assert (info["spacing_um"], "'right'" in info["notices"][0]) == ([1.5, 0.25, 0.25], True)
    Path("a_MMStack_left_1.ome.tif").unlink()
    voxkiln.fails(FAILED, "info", "a_MMStack_left.ome.tif", saying="7 of 12 planes")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("axes", "shape", "options"),
    [
        ("TZCYX", (2, 5, 2, 6, 7), {}),
        ("CTZYX", (2, 5, 6, 6, 7), {"compression": "zlib"}),
        ("TYX", (5, 6, 7), {"truncate": True}),
        ("TZYXS", (2, 5, 6, 7, 3), {}),
        # tifffile stores these planes as the colours of a page.
        ("CZYX", (2, 3, 6, 7), {"photometric": "rgb", "planarconfig": "separate"}),
        ("TYX", (4, 6, 7), {"photometric": "rgb", "planarconfig": "separate", "compression": "zlib"}),
        ("ZYXC", (5, 6, 7, 2), {"planarconfig": "contig"}),
        ("TZYXC", (2, 5, 6, 7, 1), {}),
    ],
)
def test_tifffile_axes(voxkiln, axes, shape, options):
    voxels = noise(shape)
    tifffile.imwrite("in.tif", voxels, metadata={"axes": axes}, **options)
    assert_same(voxkiln.result("in.tif"), as_tczyx(voxels, axes.replace("S", "C")))
    assert voxkiln.info("in.tif")["notices"] == []


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((2, 6), "CZ"), ((6, 2), "ZC"), ((5, 6), "TZ"), ((2, 3, 5), "TCZ"), ((3, 5, 2), "TZC")],
)
def test_tifffile_shapes_without_axes(voxkiln, shape, axes):
    voxels = noise((*shape, 6, 7))
    tifffile.imwrite("in.tif", voxels)
    assert_same(voxkiln.result("in.tif"), as_tczyx(voxels, axes + "YX"))
    assert f"taken as {axes[0]} ({shape[0]})" in voxkiln.info("in.tif")["notices"][0]
    assert_same(voxkiln.result("in.tif", "--axes", axes[::-1] + "YX"), as_tczyx(voxels, axes[::-1] + "YX"))


def test_tifffile_series(voxkiln):
    first, second = noise((2, 5, 9, 11)), noise((5, 2, 9, 11), seed=1)
    with tifffile.TiffWriter("in.tif") as file:
        file.write(first, resolution=(4, 2), metadata={"axes": "CZYX", "spacing": 2, "unit": "um"})
        file.write(second, metadata={"axes": "ZRYX", "name": "tiles"})
    assert_same(voxkiln.result("in.tif")[0], first)
    assert voxkiln.info("in.tif")["spacing_um"] == [2, 0.5, 0.25]
    assert_same(voxkiln.result("in.tif", "--series", 2)[0, 0], second[:, 1])
    voxkiln.fails(BAD_USAGE, "info", "in.tif", "--series", 3, saying="series 0 to 2")


def test_planes_that_tifffile_appended_are_a_stack(voxkiln):
    for plane in STACK:
        tifffile.imwrite("in.tif", plane, append=True)
    assert_same(voxkiln.result("in.tif")[0, 0], STACK)


def test_tifffile_planes_that_are_promised_and_missing(voxkiln):
    write_pages("in.tif", STACK, description='{"shape": [2, 4, 9, 11]}')
    voxkiln.fails(FAILED, "info", "in.tif", saying="5 of 8 planes")


def ramp(colour):
    return (np.outer(colour, np.arange(256)) // 255).astype("uint8")


@pytest.mark.parametrize("order", "<>")
def test_imagej_labels_and_colour_tables(voxkiln, order):
    def channels(labels):
        metadata = {"axes": "ZCYX", "Labels": labels, "LUTs": [ramp((255, 0, 255)), noise((3, 256), "uint8")]}
        tifffile.imwrite("in.tif", noise((3, 2, 9, 11)), imagej=True, byteorder=order, metadata=metadata)
        voxkiln.result("in.tif")
        return channels_of("result.ome.tif")

    assert channels(["Größe 🔬", "b\nmore"] * 3) == [("Größe 🔬", (255, 0, 255)), ("b", None)]
    assert channels(list("abcdef")) == [(None, (255, 0, 255)), (None, None)]


def test_renamed_channels_lose_their_names_and_colours(voxkiln):
    write_pages("in.tif", noise((3, 9, 11, 3), "uint8"), photometric="rgb")
    voxkiln.result("in.tif", "--spacing", "1,1,1")
    assert channels_of("result.ome.tif") == [(None, (255, 0, 0)), (None, (0, 255, 0)), (None, (0, 0, 255))]
    voxkiln.result("in.tif", "--axes", "CYXZ")
    assert channels_of("result.ome.tif") == [(None, None)] * 3
