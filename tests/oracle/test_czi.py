"""Zeiss CZI."""

import struct
from pathlib import Path

import numpy as np
import pytest
from czi_writer import JPEG_XR, PLAIN, ZSTD0, ZSTD1, Block, planes, write_czi
from support import BAD_USAGE, FAILED, as_tczyx, assert_same, assert_spacing, from_pypi, noise

SCALING = "".join(
    f'<Distance Id="{axis}"><Value>{metres}</Value></Distance>'
    for axis, metres in {"X": "2.5e-007", "Y": "5E-07", "Z": "2e-6"}.items()
)
XML = f"""<Scaling><Items>{SCALING}</Items></Scaling>
<Information><Image><Dimensions>
  <Channels><Channel Name="&lt;a &amp; µ&gt;"/>
    <Channel Name="GFP"><Color>#FF00FF5B</Color></Channel></Channels>
  <S><Scenes><Scene Index="0" Name="A1"/><Scene Index="1" Name="B2"/></Scenes></S>
</Dimensions></Image></Information>
<DisplaySetting>
  <Channels><Channel Name="other"><Color>#0080FF</Color></Channel></Channels>
</DisplaySetting>"""
CODINGS = [{"compression": PLAIN}, {"compression": ZSTD0}, {"compression": ZSTD1}]
PACKED = {"compression": ZSTD1, "low_bytes_first": True}


@pytest.mark.parametrize("coding", [*CODINGS, PACKED], ids=str)
def test_five_axes_and_a_box(voxkiln, coding):
    voxels = noise((2, 2, 3, 9, 11))
    write_czi("a.czi", planes(voxels, {"X": -40, "Y": 7}, **coding), XML)
    assert_same(voxkiln.result("a.czi"), voxels)
    assert_same(voxkiln.result("a.czi", "--crop", "1:3,2:7,3:8"), voxels[..., 1:3, 2:7, 3:8])


def test_metadata(voxkiln):
    write_czi("a.czi", planes(noise((1, 2, 3, 4, 5))), XML)
    info = voxkiln.info("a.czi")
    assert_spacing(info["spacing_um"], [2, 0.5, 0.25])
    assert info["channel_names"] == ["<a & µ>", "GFP"]
    assert info["channel_colours"] == ["#0080FF", "#00FF5B"]
    assert info["notices"] == []


def test_damaged_xml_costs_only_the_metadata(voxkiln):
    write_czi("a.czi", planes(noise((1, 1, 1, 4, 5))), XML + "<")
    info = voxkiln.info("a.czi")
    assert info["spacing_um"] == [None] * 3
    assert "XML is damaged" in info["notices"][0]


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int32"])
def test_grey_types(voxkiln, dtype):
    voxels = noise((1, 1, 2, 4, 5), dtype)
    write_czi("a.czi", planes(voxels))
    assert_same(voxkiln.result("a.czi"), voxels)


@pytest.mark.parametrize(
    ("dtype", "order", "coding"),
    [
        ("uint8", [2, 1, 0], {}),
        ("uint16", [2, 1, 0], PACKED),
        ("float32", [2, 1, 0], {}),
        ("uint8", [2, 1, 0, 3], {}),
    ],
)
def test_colour_comes_red_first(voxkiln, dtype, order, coding):
    stored = noise((1, 1, 2, 4, 5, len(order)), dtype)
    write_czi("a.czi", planes(stored, **coding))
    assert_same(voxkiln.result("a.czi"), np.moveaxis(stored[:, 0][..., order], -1, 1))
    assert voxkiln.info("a.czi")["channel_names"][:3] == ["red", "green", "blue"]


def test_scenes_and_views_are_series(voxkiln):
    stacks = [noise((1, 1, 2, 4 + number, 5), seed=number) for number in range(4)]
    places = [{"S": number // 2, "V": number % 2, "X": 100 * number} for number in range(4)]
    write_czi("a.czi", [b for n in (2, 0, 3, 1) for b in planes(stacks[n], places[n])], XML)
    assert voxkiln.info("a.czi")["series"] == ["A1, view 0", "A1, view 1", "B2, view 0", "B2, view 1"]
    for number, voxels in enumerate(stacks):
        assert_same(voxkiln.result("a.czi", "--series", number), voxels)
    voxkiln.fails(BAD_USAGE, "info", "a.czi", "--series", 4, saying="0 to 3")


def test_channels_of_another_type_are_another_series(voxkiln):
    first, second = noise((4, 5)), noise((4, 5), "uint8")
    write_czi("a.czi", [Block(first, {"C": 0}), Block(second, {"C": 1})], XML)
    assert_same(voxkiln.result("a.czi").squeeze(), first)
    assert_same(voxkiln.result("a.czi", "--series", 1).squeeze(), second)
    assert voxkiln.info("a.czi", "--series", 1)["channel_names"] == ["GFP"]


def mosaic(**coding):
    """Overlapping tiles with a gap, listed in another order than they lie."""
    expected = np.zeros((1, 1, 2, 19, 25), "uint16")
    blocks = []
    for number, (y, x) in enumerate([(0, 0), (1, 13), (9, 2), (4, 7)]):
        tile = noise((1, 1, 2, 10, 12), seed=number)
        expected[..., y : y + 10, x : x + 12] = tile
        blocks = planes(tile, {"M": number, "Y": y - 5, "X": x + 100}, **coding) + blocks
    return blocks, expected


@pytest.mark.parametrize("coding", CODINGS[:2], ids=str)
@pytest.mark.parametrize("marked", [True, False])
def test_a_mosaic_without_its_pyramid(voxkiln, coding, marked):
    blocks, expected = mosaic(**coding)
    coarse = planes(noise((1, 1, 2, 10, 13)), {"Y": -5, "X": 100}, covers=(20, 26), pyramid=marked)
    write_czi("a.czi", blocks + coarse)
    assert_same(voxkiln.result("a.czi"), expected)
    assert_same(voxkiln.result("a.czi", "--crop", "1:2,3:17,5:21"), expected[..., 1:2, 3:17, 5:21])
    assert "mosaic" in voxkiln.info("a.czi")["notices"][0]


def test_tiles_in_one_place_are_series(voxkiln):
    tiles = noise((2, 4, 5))
    write_czi("a.czi", [Block(tile, {"M": number}) for number, tile in enumerate(tiles)])
    for number, tile in enumerate(tiles):
        assert_same(voxkiln.result("a.czi", "--series", number).squeeze(), tile)


def test_an_image_that_is_only_stored_reduced(voxkiln):
    voxels = noise((1, 1, 2, 4, 6))
    write_czi("a.czi", planes(voxels, covers=(8, 6)), XML)
    assert_same(voxkiln.result("a.czi"), voxels)
    assert_spacing(voxkiln.info("a.czi")["spacing_um"], [2, 1, 0.25])


@pytest.mark.parametrize("coding", CODINGS[:2], ids=str)
def test_many_planes_in_one_block(voxkiln, coding):
    voxels = noise((4, 1, 3, 2, 5))
    write_czi("a.czi", [Block(voxels[t : t + 2, 0], {"T": t}, along="TZ", **coding) for t in (0, 2)])
    assert_same(voxkiln.result("a.czi"), voxels)


def test_several_files(voxkiln):
    voxels = noise((2, 1, 1, 4, 5))
    write_czi("a.czi", [Block(voxels[t, 0, 0], {"T": t}, part=t) for t in range(2)])
    assert_same(voxkiln.result("a.czi"), voxels)
    Path("a(1).czi").unlink()
    voxkiln.fails(FAILED, "info", "a.czi", saying=["a(1).czi", "missing"])


def test_what_is_missing_is_never_zeros(voxkiln):
    write_czi("plane.czi", planes(noise((2, 1, 3, 4, 5)))[:-1])
    voxkiln.fails(FAILED, "info", "plane.czi", saying="5 of 6 planes")
    write_czi("tile.czi", mosaic()[0][1:])
    voxkiln.fails(FAILED, "info", "tile.czi", saying="3 of 4 tiles")


def test_a_false_position_is_refused(voxkiln):
    write_czi("a.czi", [Block(noise((4, 5)), {"M": number, "X": number << 29}) for number in range(2)])
    voxkiln.fails(FAILED, "info", "a.czi", saying="far apart")


@pytest.mark.parametrize(
    ("samples", "dtype"), [((), "uint8"), ((), "uint16"), ((3,), "uint8"), ((3,), "uint16")]
)
def test_jpeg_xr(voxkiln, samples, dtype):
    pixels = noise((20, 35, *samples), dtype)
    np.save("a.npy", pixels)
    packed = from_pypi(
        "import imagecodecs; result = bytearray(imagecodecs.jpegxr_encode(np.load('a.npy')))"
    ).tobytes()
    write_czi("a.czi", [Block(pixels, compression=JPEG_XR, packed=packed)])
    assert_same(voxkiln.result("a.czi"), as_tczyx(pixels, "YXC"[: pixels.ndim]))
    for damaged in (packed[:-100], pixels.tobytes()):
        write_czi("a.czi", [Block(pixels, compression=JPEG_XR, packed=damaged)])
        voxkiln.fails(FAILED, "run", "a.czi", "out.tif", saying="JPEG XR")


def test_other_compressions_are_named(voxkiln):
    write_czi("a.czi", planes(noise((1, 1, 1, 4, 5)), compression=2))
    voxkiln.fails(FAILED, "info", "a.czi", saying=["LZW", "ZEN", "Fiji"])


@pytest.mark.parametrize("compression", [PLAIN, ZSTD0])
@pytest.mark.parametrize("width", [4000, 2**30, -1])
def test_a_false_size_is_refused(voxkiln, compression, width):
    write_czi("a.czi", [Block(noise((4, 5)), compression=compression)])
    true, false = (struct.pack("<4siifi", b"X", 0, size, 0, size) for size in (5, width))
    Path("a.czi").write_bytes(Path("a.czi").read_bytes().replace(true, false))
    voxkiln.fails(FAILED, "run", "a.czi", "out.tif", "--crop", ":,:,0:5", saying="damaged")
