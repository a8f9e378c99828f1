"""Plain HDF5 and Imaris, as h5py writes them."""

import json
import struct
from pathlib import Path

import h5py
import numcodecs
import numpy as np
import pytest
from support import (
    BAD_USAGE,
    DATA,
    DTYPES,
    FAILED,
    as_tczyx,
    assert_same,
    assert_spacing,
    cut,
    noise,
    read_tiff,
)


def write(voxels, attributes=(), path="a.h5", **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=voxels, **options).attrs.update(attributes)


def smooth(shape, dtype="uint16"):
    """Noise that compresses, for a filter that fails to is skipped."""
    return noise(shape, "uint8").astype(dtype) // 64 * 300


@pytest.mark.parametrize("dtype", [*DTYPES, "int64", ">u2", ">f8"])
def test_types(voxkiln, dtype):
    voxels = noise((3, 5, 7), np.dtype(dtype).name)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("whole", data=voxels, dtype=dtype)
        file.create_dataset(
            "chunked", data=voxels, dtype=dtype, chunks=(2, 3, 4), compression=1, shuffle=True
        )
    for name in ("whole", "chunked"):
        assert_same(voxkiln.result(f"a.h5/{name}")[0, 0], voxels)


@pytest.mark.parametrize(("stored", "read"), [("float16", "float32"), ("bool", "uint8")])
@pytest.mark.parametrize("options", [{}, {"compression": 1}], ids=str)
def test_types_that_are_widened(voxkiln, stored, read, options):
    voxels = (noise((3, 5, 7), "uint8") % 3 / 7).astype(stored)
    write(voxels, **options)
    assert_same(voxkiln.result("a.h5")[0, 0], voxels.astype(read))


@pytest.mark.parametrize(
    "options",
    [
        {"chunks": None},
        {},
        {"compression": "lzf"},
        {"compression": "lzf", "shuffle": True, "fletcher32": True},
        {"compression": "gzip", "fletcher32": True},
        {"scaleoffset": 0, "compression": "gzip"},
        {"chunks": (1, 1, 8, 32, 32), "maxshape": (None,) * 5},
    ],
    ids=str,
)
def test_storage_and_a_box(voxkiln, options):
    voxels = smooth((3, 2, 5, 21, 19))
    voxels[0] = noise(voxels.shape[1:]) // 2
    write(voxels, **{"chunks": (2, 2, 2, 16, 9), **options})
    assert_same(voxkiln.result("a.h5"), voxels)
    assert_same(voxkiln.result("a.h5", "--crop", "1:4,15:18,8:19"), voxels[..., 1:4, 15:18, 8:19])


def lz4_blocks(raw, size=512):
    packed = struct.pack(">QI", len(raw), size)
    for start in range(0, len(raw), size):
        block = raw[start : start + size]
        block = min(block, numcodecs.LZ4().encode(block)[4:], key=len)
        packed += struct.pack(">I", len(block)) + block
    return packed


def write_filtered(voxels, number, encode):
    with h5py.File("a.h5", "w") as file:
        options = {"chunks": (1, *voxels.shape[1:]), "compression": number, "allow_unknown_filter": True}
        data = file.create_dataset("data", voxels.shape, voxels.dtype, **options)
        for z, plane in enumerate(voxels):
            data.id.write_direct_chunk((z, 0, 0), encode(plane.tobytes()))


@pytest.mark.parametrize(
    ("number", "encode"),
    [(32001, numcodecs.Blosc().encode), (32004, lz4_blocks), (32015, numcodecs.Zstd().encode)],
    ids=["blosc", "lz4", "zstd"],
)
def test_filters_that_hdf5_itself_lacks(voxkiln, number, encode):
    voxels = smooth((2, 21, 19))
    voxels[1] = noise((21, 19))
    write_filtered(voxels, number, encode)
    assert_same(voxkiln.result("a.h5")[0, 0], voxels)
    write_filtered(voxels, number, lambda raw: encode(raw)[:-3])
    voxkiln.fails(FAILED, "run", "a.h5", "out.tif", saying="damaged")


def test_an_unknown_filter_is_named(voxkiln):
    write_filtered(noise((2, 5, 7)), 40123, bytes)
    voxkiln.fails(FAILED, "info", "a.h5", saying=["filter 40123", "gzip"])


@pytest.mark.parametrize("options", [{"fletcher32": True}, {"compression": 1}], ids=str)
def test_a_damaged_chunk_is_refused(voxkiln, options):
    write(smooth((2, 21, 19)), **options)
    with h5py.File("a.h5") as file:
        place = file["data"].id.get_chunk_info(0).byte_offset + 20
    damaged = bytearray(Path("a.h5").read_bytes())
    damaged[place] ^= 1
    Path("a.h5").write_bytes(damaged)
    voxkiln.fails(FAILED, "run", "a.h5", "out.tif", saying="damaged")


def test_unwritten_chunks(voxkiln):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("part", (4, 5, 7), "uint8", chunks=(1, 5, 7), compression="lzf", fillvalue=9)[
            2
        ] = 1
        file.create_dataset("none", (4, 5, 7), "uint8")
        expected = file["part"][:]
    assert_same(voxkiln.result("a.h5/part")[0, 0], expected)
    assert "75%" in voxkiln.info("a.h5/part")["notices"][0]
    voxkiln.fails(FAILED, "info", "a.h5/none", saying="ever written")


@pytest.mark.parametrize("chunks", [None, (2, 3, 2, 4)])
@pytest.mark.parametrize(
    ("axes", "attributes"),
    [
        ("ZYXC", {"axistags": json.dumps({"axes": [{"key": key, "typeFlags": 2} for key in "zyxc"]})}),
        ("XYZT", {"DIMENSION_LABELS": ["x", "y", "z", "time"]}),
        ("ZCYX", {"axes": np.bytes_("ZCYX")}),
    ],
    ids=["ilastik", "labels", "letters"],
)
def test_named_axes(voxkiln, axes, attributes, chunks):
    voxels = noise((3, 4, 5, 6))
    write(voxels, attributes, chunks=chunks)
    assert_same(voxkiln.result("a.h5", "--crop", "1:,1:,1:"), as_tczyx(voxels, axes)[..., 1:, 1:, 1:])
    assert voxkiln.info("a.h5")["notices"] == []


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((3, 5, 4), "ZYX"),
        ((16, 17, 3), "YXC"),
        ((2, 3, 5, 7), "CZYX"),
        ((2, 16, 17, 3), "ZYXC"),
        ((2, 3, 4, 5, 6), "TCZYX"),
    ],
)
def test_assumed_axes_are_told(voxkiln, shape, axes):
    voxels = noise(shape)
    write(voxels)
    assert_same(voxkiln.result("a.h5"), as_tczyx(voxels, axes))
    assert f"is read as {axes}." in voxkiln.info("a.h5")["notices"][0]


@pytest.mark.parametrize("axes", ["TZYX", "XYZC", "CZYX"])
def test_the_user_names_the_dimensions(voxkiln, axes):
    voxels = noise((2, 16, 17, 3))
    write(voxels)
    assert_same(voxkiln.result("a.h5", "--axes", axes), as_tczyx(voxels, axes))
    assert voxkiln.info("a.h5", "--axes", axes)["notices"] == []
    voxkiln.fails(BAD_USAGE, "info", "a.h5", "--axes", axes.replace("Z", ""), saying="do not fit")


@pytest.mark.parametrize(
    ("attributes", "spacing"),
    [
        ({"element_size_um": np.float32([2, 0.15, 0.25])}, [2, 0.15, 0.25]),
        ({"voxel_size_um": [0.25, 0.5, 2], "axes": "xyz"}, [2, 0.5, 0.25]),
        ({"element_size_um": [0, np.nan, 1]}, [None, None, 1]),
        ({"resolution": [40, 4, 5], "unit": "nm"}, [0.04, 0.004, 0.005]),
        ({"resolution": [40, 4, 4]}, [None] * 3),
    ],
    ids=str,
)
def test_voxel_size(voxkiln, attributes, spacing):
    write(noise((3, 5, 7)), attributes)
    assert_spacing(voxkiln.info("a.h5")["spacing_um"], spacing)


def test_data_sets_are_series(voxkiln):
    raw = noise((3, 15, 17))
    with h5py.File("a.h5", "w", userblock_size=512) as file:
        file.update(
            {
                "a table": np.eye(3),
                "labels": noise((3, 15, 17), "int32"),
                "times": np.arange(5),
                "note": "text",
            }
        )
        file["細胞 1/raw"] = raw
        file["細胞 1"].attrs["element_size_um"] = [3, 2, 1]
        file["細胞 1/circle"] = file["/"]
        file["short cut"] = h5py.SoftLink("/細胞 1/raw")
        file["loop"] = h5py.SoftLink("/loop")
    assert voxkiln.info("a.h5")["series"] == ["/細胞 1/raw", "/labels", "/a table"]
    assert voxkiln.info("a.h5")["spacing_um"] == [3, 2, 1]
    assert voxkiln.info("a.h5", "--series", 1)["dtype"] == "int32"
    for path in ("a.h5", "a.h5/細胞 1/raw", "a.h5/short cut", "a.h5/細胞 1/"):
        assert_same(voxkiln.result(path)[0, 0], raw)
    for name, words in {"rwa": "has no '/rwa'", "times": "not an image", "loop": "circle"}.items():
        voxkiln.fails(FAILED, "info", f"a.h5/{name}", saying=words)


def test_other_files_are_opened_only_inside_the_folder(voxkiln):
    voxels = noise((3, 5, 7))
    Path("in").mkdir()
    write(voxels, path="outside.h5")
    write(voxels, path="in/beside.h5")
    layout = h5py.VirtualLayout(voxels.shape, voxels.dtype)
    layout[:] = h5py.VirtualSource("gone.h5", "data", voxels.shape)
    with h5py.File("in/a.h5", "w") as file:
        links = {"near": "beside.h5", "moved": "D:\\old\\beside.h5", "up": "../outside.h5", "gone": "gone.h5"}
        for name, target in {**links, "full": str(Path("outside.h5").resolve())}.items():
            file[name] = h5py.ExternalLink(target, "/data")
        file["round"] = h5py.SoftLink("/up")
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("raw", (2, 2), "uint8", external="outside.h5")
    for name in ("near", "moved"):
        assert_same(voxkiln.result(f"in/a.h5/{name}")[0, 0], voxels)
    causes = {
        "up": "outside its folder",
        "round": "outside its folder",
        "gone": "'gone.h5', which is missing",
        "full": "outside its folder",
        "virtual": "virtual",
        "raw": "raw files",
    }
    for name, words in causes.items():
        voxkiln.fails(FAILED, "info", f"in/a.h5/{name}", saying=words)


@pytest.mark.parametrize("options", [{}, {"userblock_size": 512}, {"libver": "latest"}], ids=str)
def test_texts_of_variable_length(voxkiln, options):
    names = ["Größe", "", "x" * 5000]
    with h5py.File("a.h5", "w", **options) as file:
        file.create_dataset("data", data=noise((3, 5, 7))).attrs.update(axes="cyx", channel_names=names)
    assert voxkiln.info("a.h5")["channel_names"] == names


@pytest.mark.parametrize(("offset", "damage"), [(8, b"\0\0"), (10, b"\x7f"), (16, b"\0" * 16), (27, b"\x7f")])
def test_a_damaged_heap_of_texts_is_refused(voxkiln, offset, damage):
    """Such a file makes HDF5 1.10 crash or hang."""
    write(noise((3, 5, 7)), {"axes": "zyx"})
    data = bytearray(Path("a.h5").read_bytes())
    start = data.index(b"GCOL") + offset
    data[start : start + len(damage)] = damage
    Path("a.h5").write_bytes(data)
    voxkiln.fails(FAILED, "info", "a.h5", saying="damaged")


@pytest.mark.parametrize("kind", ["built", "real"])
def test_a_file_that_crashes_hdf5_does_not_end_a_batch(voxkiln, kind):
    if kind == "built":
        write(noise((3, 5, 7)), {"axes": "zyx"})
        data = bytearray(Path("a.h5").read_bytes())
        data[data.index(b"GCOL") + 27] = 0x7F
    elif DATA is None:
        pytest.skip("VOXKILN_TEST_DATA is not set")
    else:
        for file in (DATA / "imaris_linked").iterdir():
            Path(file.name).write_bytes(file.read_bytes())
        data = bytearray(Path("image.ims").read_bytes())
        data[13121] = 0
    Path("bad.ims").write_bytes(data)
    voxels = noise((3, 5, 7), seed=1)
    write(voxels, path="good.h5")
    result = voxkiln.call("batch", "bad.ims", "good.h5", "out")
    assert result.returncode == FAILED
    assert "'bad.ims': it is damaged" in result.stderr
    assert_same(read_tiff("out/good.ome.tif")[0, 0], voxels)


def test_chunks_that_have_lost_their_filter_are_refused(voxkiln):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("data", (5, 7), "uint16", chunks=(5, 7)).id.write_direct_chunk(
            (0, 0), bytes(5000)
        )
    voxkiln.fails(FAILED, "run", "a.h5", "out.tif", saying="damaged")


def test_a_number_whose_bits_lie_outside_it_is_refused(voxkiln):
    write(noise((3, 5, 7)))
    sound, damaged = (b"\x10\0\0\0\2\0\0\0" + struct.pack("<HH", first, 16) for first in (0, 60000))
    Path("a.h5").write_bytes(Path("a.h5").read_bytes().replace(sound, damaged))
    voxkiln.fails(FAILED, "info", "a.h5", saying="damaged")


def test_a_file_that_another_program_has_locked(voxkiln):
    voxels = noise((3, 5, 7))
    write(voxels)
    with h5py.File("a.h5", "r+"):
        assert_same(voxkiln.result("a.h5")[0, 0], voxels)


def set_text(group, **attributes):
    for name, value in attributes.items():
        group.attrs[name] = np.frombuffer(str(value).encode(), "S1")


def write_imaris(voxels):
    """With two levels, padded to whole chunks. One frame has chunks of its own size."""
    with h5py.File("a.ims", "w") as file:
        for level, stack in enumerate([voxels, voxels[..., ::2, ::2]]):
            for t, c in np.ndindex(stack.shape[:2]):
                group = file.create_group(f"DataSet/ResolutionLevel {level}/TimePoint {t}/Channel {c}")
                depth, height, width = stack.shape[2:]
                set_text(group, ImageSizeX=width, ImageSizeY=height, ImageSizeZ=depth)
                padded = np.full((8, 32, 64), 77, stack.dtype)
                padded[:depth, :height, :width] = stack[t, c]
                group.create_dataset(
                    "Data", data=padded, chunks=(8, 8, 8) if t == c == 1 else (4, 16, 32), compression=2
                )
        extents = {
            "ExtMin0": -100,
            "ExtMax0": 8150,
            "ExtMin1": 0,
            "ExtMax1": "15000,0",
            "ExtMin2": 5,
            "ExtMax2": 10005,
        }
        set_text(file.create_group("DataSetInfo/Image"), X=33, Y=30, Z=5, Unit="nm", **extents)
        set_text(file.create_group("DataSetInfo/TimeInfo"), FileTimePoints=len(voxels))
        set_text(file.create_group("DataSetInfo/Channel 0"), Name="Größe", Color="1.000 0.502 0.000")
        set_text(file.create_group("DataSetInfo/Channel 1"), Name="GFP", Color="0 1 0")


def test_imaris(voxkiln):
    voxels = noise((11, 2, 5, 30, 33))
    write_imaris(voxels)
    info = voxkiln.info("a.ims")
    assert_spacing(info["spacing_um"], [2, 0.5, 0.25])
    assert info["levels"] == [[11, 2, 5, 30, 33], [11, 2, 5, 15, 17]]
    assert info["channel_names"] == ["Größe", "GFP"]
    assert info["channel_colours"] == ["#FF8000", "#00FF00"]
    assert_same(voxkiln.result("a.ims"), voxels)
    assert_same(voxkiln.result("a.ims", "--crop", "3:5,15:17,30:33"), voxels[..., 3:5, 15:17, 30:33])
    assert voxkiln.info("a.ims", "--axes", "CTZYX")["shape"] == [2, 11, 5, 30, 33]


@pytest.mark.parametrize(
    "lost", ["TimePoint 2", "TimePoint 1/Channel 1", "TimePoint 0/Channel 1", "TimePoint 2/Channel 0/Data"]
)
def test_imaris_without_a_frame(voxkiln, lost):
    write_imaris(noise((3, 2, 5, 30, 33)))
    with h5py.File("a.ims", "r+") as file:
        del file[f"DataSet/ResolutionLevel 1/{lost}"]
    assert "level 1 is left out" in voxkiln.info("a.ims")["notices"][0]
    with h5py.File("a.ims", "r+") as file:
        del file[f"DataSet/ResolutionLevel 0/{lost}"]
    voxkiln.fails(FAILED, "info", "a.ims", saying=lost)


def test_imaris_whose_writer_was_interrupted(voxkiln):
    write_imaris(noise((2, 2, 5, 30, 33)))
    path = "DataSet/ResolutionLevel 0/TimePoint 1/Channel 1/Data"
    with h5py.File("a.ims", "r+") as file:
        del file[path]
        file.create_dataset(path, (8, 32, 64), "uint16", chunks=(4, 16, 32))
    voxkiln.fails(FAILED, "info", "a.ims", saying="never written")
    with h5py.File("a.ims", "r+") as file:
        file[path][0] = 1
    assert "may be incomplete" in voxkiln.info("a.ims")["notices"][0]


def test_imaris_that_describes_more_than_it_has(voxkiln):
    write_imaris(noise((1, 1, 5, 30, 33)))
    assert "2 channels but has voxels for only 1" in voxkiln.info("a.ims")["notices"][0]
    with h5py.File("a.ims", "r+") as file:
        set_text(file["DataSet/ResolutionLevel 0/TimePoint 0/Channel 0"], ImageSizeZ=9)
    voxkiln.fails(FAILED, "info", "a.ims", saying="9 x 30 x 33")


@pytest.mark.parametrize("size", [4, 60, -1])
def test_a_truncated_file_is_refused(voxkiln, size):
    write(noise((3, 5, 7)))
    cut(Path("a.h5"), size)
    voxkiln.fails(FAILED, "info", "a.h5", saying="cut short")
