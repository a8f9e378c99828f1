"""What docs/reference/limits.md says of stacks. Every run has 1 GiB of address space."""

import gzip
import json
import resource
import struct
from pathlib import Path

import czi_writer
import h5py
import numpy as np
import pytest
import samples
import zarr
from nd2_writer import LOSSLESS, time_loop, write_nd2
from support import FAILED, HAS_ITK, assert_same, noise
from tiff_support import directory, write_pages

HUGE = (2**14, 2**18, 2**18)  # 2 PiB of uint16, and the most voxels that a stack may have
PLANE = noise((6, 8))


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def refused(voxkiln, *arguments, saying):
    voxkiln.fails(FAILED, *arguments, saying=saying, preexec_fn=cap)


def opened(voxkiln, *arguments):
    result = voxkiln.call("info", "--json", *arguments, preexec_fn=cap)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def write_tiff(pages, payload=bytes(64)):
    """The payload lies at offset 8. A page is a dictionary of fields, over those of one 8-bit pixel."""
    parts = [b"II*\0" + struct.pack("<I", 8 + len(payload)), payload]
    end = 8 + len(payload)
    for number, fields in enumerate(pages, 1):
        fields = {256: 1, 257: 1, 258: 8, 273: 8, 279: 1, **fields}
        end += 6 + 12 * len(fields)
        parts.append(directory(fields, end if number < len(pages) else 0))
    Path("a.tif").write_bytes(b"".join(parts))
    return "a.tif"


def described_tiff(description):
    write_pages("a.tif", PLANE, description=description)
    return "a.tif"


def ome(sizes, blocks=""):
    return f'<OME><Image><Pixels DimensionOrder="XYZCT" {sizes}>{blocks}</Pixels></Image></OME>'


def huge_czi(compression, part=0):
    block = czi_writer.Block(PLANE, compression=compression, part=part)
    czi_writer.write_czi("a.czi", [block])
    data = Path("a.czi").read_bytes()
    for axis, length in zip((b"Y", b"X"), PLANE.shape, strict=True):
        data = data.replace(*(struct.pack("<4siifi", axis, 0, size, 0, size) for size in (length, 2**25)))
    Path("a.czi").write_bytes(data)
    return "a.czi"


def huge_nd2(loops=(), **options):
    write_nd2("a.nd2", PLANE[None, :, :, None], loops, **options)
    return "a.nd2"


def huge_hdf5(shape=HUGE, **options):
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset("data", shape, "uint16", **options)
        if options:
            data[-1, -6:, -8:] = PLANE
    return "a.h5"


def huge_imaris():
    samples.imaris(Path(), samples.VOXELS)
    with h5py.File("a.ims", "a") as file:
        file["DataSet/ResolutionLevel 0/TimePoint 0/Channel 0"].attrs.update(
            ImageSizeZ=HUGE[0], ImageSizeY=HUGE[1], ImageSizeX=HUGE[2]
        )
    return "a.ims"


def sparse_zarr(shape=HUGE):
    array = zarr.open_array(
        "a.zarr", "w", shape=shape, chunks=(1,) * (len(shape) - 2) + (64, 64), dtype="uint16"
    )
    array[(*[-1] * (len(shape) - 2), slice(-6, None), slice(-8, None))] = PLANE
    return "a.zarr"


def with_header(name, header):
    Path(name).write_bytes(header.encode() + gzip.compress(bytes(1000)))
    return name


def patched(writer, offset, layout, *numbers, pack=bytes):
    name, _ = writer(Path(), samples.VOXELS)
    data = bytearray(Path(name).read_bytes())
    struct.pack_into(layout, data, offset, *numbers)
    name += "" if pack is bytes else ".gz"
    Path(name).write_bytes(pack(data))
    return name


WIDE = {"uiWidth": 2**25, "uiHeight": 2**25, "uiWidthBytes": 2**26}
PETABYTES = {
    "TIFF": (lambda: write_tiff([{256: 2**25, 257: 2**25}]), "cut short"),
    "TIFF in tiles": (lambda: write_tiff([{256: 2**25, 257: 2**25, 322: 16, 323: 16}]), "cut short"),
    "deflated TIFF": (lambda: write_tiff([{256: 2**25, 257: 2**25, 259: 8}]), "2 GiB"),
    "ImageJ": (lambda: described_tiff("ImageJ=1\nslices=1000000000\nframes=100000"), "1048576"),
    "OME-TIFF": (lambda: described_tiff(ome('SizeZ="1000000000" SizeT="100000"')), "1048576"),
    "tifffile": (lambda: described_tiff('{"shape": [1000000000, 100000, 6, 8]}'), "1048576"),
    "STK": (lambda: write_tiff([{33629: (5, 2**32 - 1, 8)}]), "1048576"),
    "LSM": (
        lambda: write_tiff([{34412: (1, 64, 8)}], struct.pack("<7I36x", 0, 64, 1, 1, 2**30, 1, 2**20)),
        "1048576",
    ),
    "CZI": (lambda: huge_czi(czi_writer.PLAIN), "cut short"),
    "zstd CZI": (lambda: huge_czi(czi_writer.ZSTD0), "cut short"),
    "CZI in parts": (lambda: huge_czi(czi_writer.ZSTD0, part=1), "cut short"),
    "ND2": (lambda: huge_nd2(attributes=WIDE), "cut short"),
    "zlib ND2": (lambda: huge_nd2(attributes=WIDE, compression=LOSSLESS), "cut short"),
    "ND2 loops": (
        lambda: huge_nd2([time_loop(2**30)], attributes={"uiSequenceCount": 2**30}),
        "1 of 1073741824",
    ),
    "HDF5": (huge_hdf5, "no voxels were ever written"),
    "chunked HDF5": (lambda: huge_hdf5((2**15, *HUGE[1:]), chunks=(1, 64, 64)), "impossible size"),
    "Imaris": (huge_imaris, "does not hold"),
    "Zarr": (lambda: sparse_zarr((2**15, *HUGE[1:])), "impossible size"),
    "Zarr with a long axis": (lambda: sparse_zarr((2**30 + 1, 64, 64)), "impossible size"),
}
if HAS_ITK:
    LOCAL = "ElementDataFile = LOCAL"
    PETABYTES |= {
        "NRRD": (lambda: with_header("a.nrrd", samples.nrrd_header(HUGE, "encoding: raw", "")), "cut short"),
        "gzip NRRD": (
            lambda: with_header("a.nrrd", samples.nrrd_header(HUGE, "encoding: gz", "")),
            "cut short",
        ),
        "text NRRD": (
            lambda: with_header("a.nrrd", samples.nrrd_header(HUGE, "encoding: txt", "")),
            "cut short",
        ),
        "MetaImage": (lambda: with_header("a.mha", samples.metaimage_header(HUGE, LOCAL)), "cut short"),
        "zlib MetaImage": (
            lambda: with_header("a.mha", samples.metaimage_header(HUGE, "CompressedData = True", LOCAL)),
            "cut short",
        ),
        "NIfTI": (lambda: patched(samples.nifti, 40, "<5h", 4, 32767, 32767, 32767, 32), "cut short"),
        "gzip NIfTI": (
            lambda: patched(samples.nifti, 40, "<5h", 4, 32767, 32767, 32767, 32, pack=gzip.compress),
            "cut short",
        ),
        "MRC": (lambda: patched(samples.mrc, 0, "<3i", 65535, 65535, 65535), "cut short"),
        "MRC with a long header": (lambda: patched(samples.mrc, 92, "<i", 2**31 - 1), "cut short"),
    }


@pytest.mark.parametrize("kind", PETABYTES)
def test_a_header_that_claims_petabytes(voxkiln, kind):
    write, words = PETABYTES[kind]
    refused(voxkiln, "info", write(), saying=words)


@pytest.mark.parametrize("write", [sparse_zarr, lambda: huge_hdf5(chunks=(1, 64, 64))], ids=["Zarr", "HDF5"])
def test_a_sparse_stack_of_petabytes_opens(voxkiln, write):
    name = write()
    assert opened(voxkiln, name)["shape"] == [1, 1, *HUGE]
    corner = f"{HUGE[0] - 1}:,{HUGE[1] - 6}:,{HUGE[2] - 8}:"
    assert_same(voxkiln.result(name, "--crop", corner)[0, 0, 0], PLANE)


def test_channels(voxkiln):
    assert opened(voxkiln, sparse_zarr((65536, 2, 64, 64)))["shape"][1] == 65536
    refused(voxkiln, "info", sparse_zarr((65537, 2, 64, 64)), saying=["65537 channels", "--axes"])
    assert opened(voxkiln, "a.zarr", "--axes", "TZYX")["shape"][0] == 65537


def test_a_block_of_metadata(voxkiln):
    with open(write_tiff([{270: (2, 257 << 20, 8)}]), "ab") as file:
        file.truncate(258 << 20)
    refused(voxkiln, "info", "a.tif", saying="256 MiB")
    with open("a.companion.ome", "wb") as file:
        file.truncate(257 << 20)
    refused(voxkiln, "info", "a.companion.ome", saying="256 MiB")
    with open(sparse_zarr() + "/.zattrs", "wb") as file:
        file.truncate(65 << 20)
    refused(voxkiln, "info", "a.zarr", saying="64 MiB")


def test_nesting(voxkiln):
    attributes = Path(sparse_zarr(), ".zattrs")
    attributes.write_text('{"a":' * 200 + "1" + "}" * 200)
    opened(voxkiln, "a.zarr")
    attributes.write_text('{"a":' * 201 + "1" + "}" * 201)
    refused(voxkiln, "info", "a.zarr", saying=".zattrs")
    tree = 1
    for _ in range(101):
        tree = {"a": tree}
    refused(voxkiln, "info", huge_nd2(picture=tree), saying="levels")
    assert opened(voxkiln, described_tiff(ome("", "<a>" * 100_000 + "</a>" * 100_000)))["shape"][-2:] == [
        6,
        8,
    ]


def test_a_strip_gets_no_memory_on_the_headers_word(voxkiln):
    refused(
        voxkiln,
        "run",
        write_tiff([{256: 2**15, 257: 2**15 + 2**14, 259: 8}]),
        "b.tif",
        "--crop",
        ":,:1,:1",
        saying="impossible size",
    )


def test_pages_that_share_a_large_field(voxkiln):
    strips = {257: 50_000, 278: 1, 273: (4, 50_000, 8), 279: (4, 50_000, 8)}
    refused(voxkiln, "info", write_tiff([strips] * 5000, struct.pack("<I", 8) * 50_000), saying="damaged")


def test_ome_planes_that_are_placed_over_and_over(voxkiln):
    text = ome('SizeZ="5000"', "<TiffData/>" * 1000).encode()
    refused(
        voxkiln, "info", write_tiff([{270: (2, len(text), 8)}] + [{}] * 4999, text), saying="over and over"
    )


def test_ome_planes_with_a_uuid_each_open_their_file_once(voxkiln):
    block = '<TiffData FirstZ="{0}" IFD="{0}"><UUID FileName="a.tif">{0}</UUID></TiffData>'
    text = ome('SizeZ="5000"', "".join(block.format(z) for z in range(5000))).encode()
    assert opened(voxkiln, write_tiff([{270: (2, len(text), 8)}] + [{}] * 4999, text))["shape"][2] == 5000


def test_a_long_name_is_not_repeated_for_each_series(voxkiln):
    text = json.dumps({"shape": [5000, 1, 1], "axes": "RYX", "name": "ß" * 200_000}).encode()
    series = opened(voxkiln, write_tiff([{270: (2, len(text), 8)}] + [{}] * 4999, text))["series"]
    assert series == ["ß" * 100] * 5000


def test_a_mosaic_of_many_tiles(voxkiln):
    tiles = noise((60, 60, 3, 4))
    expected = np.zeros((121, 181), "uint16")
    blocks = []
    for row, column in np.random.default_rng(0).permutation(list(np.ndindex(60, 60))):
        expected[2 * row : 2 * row + 3, 3 * column : 3 * column + 4] = tiles[row, column]
        blocks.append(czi_writer.Block(tiles[row, column], {"Y": 2 * row, "X": 3 * column, "M": len(blocks)}))
    czi_writer.write_czi("a.czi", blocks)
    assert_same(voxkiln.result("a.czi")[0, 0, 0], expected)


def test_resolution_levels(voxkiln):
    samples.zarr_image(Path(), samples.VOXELS)
    Path(".zattrs").write_text(json.dumps({"multiscales": [{"datasets": [{"path": "a.zarr"}] * 100_000}]}))
    assert any("more than 32" in notice for notice in opened(voxkiln, ".zattrs")["notices"])
