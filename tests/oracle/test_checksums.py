"""A damaged byte in data that has a checksum gives an error, and never a wrong voxel."""

import lzma
import struct
import subprocess
import zlib
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import samples
import tifffile
import zarr
from support import FAILED, PYPI_PYTHON, assert_same, noise, read_tiff, write_stack
from tiff_support import directory

FLIPS = 40
SPECKLE = np.random.default_rng(0).poisson(30, (3, 40, 50)).astype("uint16")


def flipped(data, places):
    random = np.random.default_rng(1)
    for place in places:
        damaged = bytearray(data)
        damaged[place] ^= 1 << int(random.integers(8))
        yield bytes(damaged)


def spread(begin, end):
    return np.linspace(begin, end - 1, FLIPS).astype(int)


def assert_refused_or_right(voxkiln, stack, file, places, voxels):
    assert_same(voxkiln.result(stack).squeeze(), voxels)
    refused = 0
    for damaged in flipped(Path(file).read_bytes(), places):
        Path(file).write_bytes(damaged)
        result = voxkiln.call("run", stack, "result.ome.tif", "--overwrite")
        if result.returncode == 0:
            assert_same(read_tiff("result.ome.tif").squeeze(), voxels)
        else:
            assert result.returncode == FAILED, result.stderr
            refused += 1
    assert refused > len(places) / 2


def first_strip(path):
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        return page.dataoffsets[0], page.dataoffsets[0] + page.databytecounts[0]


def write_one_strip(compression, packed, rows_per_strip=40):
    fields = {256: 50, 257: 40, 258: 16, 259: compression, 262: 1, 273: 8, 278: rows_per_strip}
    described = directory({**fields, 279: len(packed)}, 0)
    Path("a.tif").write_bytes(b"II*\0" + struct.pack("<I", 8 + len(packed)) + packed + described)


def test_our_compressed_tiff(voxkiln):
    write_stack("in.tif", SPECKLE)
    voxkiln("run", "in.tif", "a.tif", "--compress")
    assert_refused_or_right(voxkiln, "a.tif", "a.tif", spread(*first_strip("a.tif")), SPECKLE)


@pytest.mark.parametrize("options", [{"predictor": True}, {"byteorder": ">"}, {"tile": (16, 32)}], ids=str)
def test_deflated_tiffs_of_others(voxkiln, options):
    write_stack("a.tif", SPECKLE, compression=8, **options)
    assert_refused_or_right(voxkiln, "a.tif", "a.tif", spread(*first_strip("a.tif")), SPECKLE)


def test_a_tiff_with_lzma(voxkiln):
    voxels = noise((40, 50))  # which xz stores as it is, so that only the checksum can tell
    write_one_strip(34925, lzma.compress(voxels.tobytes()))
    assert_refused_or_right(voxkiln, "a.tif", "a.tif", spread(*first_strip("a.tif")), voxels)


@pytest.mark.parametrize(("compression", "pack"), [(8, zlib.compress), (50000, numcodecs.Zstd().encode)])
def test_a_strip_that_is_filled_up_is_no_damage(voxkiln, compression, pack):
    write_one_strip(compression, pack(SPECKLE[0].tobytes() + bytes(2400)), rows_per_strip=64)
    assert_same(voxkiln.result("a.tif").squeeze(), SPECKLE[0])


@pytest.mark.parametrize("voxels", [SPECKLE, noise((3, 40, 50))], ids=["speckle", "incompressible"])
def test_our_zarr(voxkiln, voxels):
    write_stack("in.tif", voxels)
    voxkiln("run", "in.tif", "a.ome.zarr")
    chunk = Path("a.ome.zarr/0/0/0/0/0/0")
    sound = chunk.read_bytes()
    assert_refused_or_right(voxkiln, "a.ome.zarr", chunk, [*range(24), *spread(24, len(sound))], voxels)
    for damaged in flipped(sound, spread(40, len(sound) - 40)):
        chunk.write_bytes(damaged)
        with pytest.raises(RuntimeError):
            zarr.open_group("a.ome.zarr", mode="r")["0"][...]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
def test_zarr_python_reads_chunks_of_many_blocks(voxkiln, dtype):
    voxels = write_stack("in.tif", noise((9, 250, 243), dtype))
    voxkiln("run", "in.tif", "a.ome.zarr")
    assert_same(zarr.open_group("a.ome.zarr", mode="r")["0"][...], voxels)
    if PYPI_PYTHON:
        script = "import numpy, zarr; numpy.save('a.npy', zarr.open_group('a.ome.zarr', mode='r')['0'][...])"
        subprocess.run([PYPI_PYTHON, "-c", script], check=True)
        assert_same(np.load("a.npy"), voxels)


@pytest.mark.parametrize(
    "kind", sorted({"gzip NRRD", "gzip NIfTI", "zlib MetaImage"} & samples.WRITERS.keys())
)
def test_compressed_arrays(voxkiln, kind):
    file, _ = samples.write(kind, Path("stack"), SPECKLE)
    size = file.stat().st_size
    assert_refused_or_right(voxkiln, file, file, spread(size // 2, size), SPECKLE)


def test_an_imagej_tiff_whose_second_half_is_zeros(voxkiln):
    tifffile.imwrite("a.tif", SPECKLE, imagej=True, metadata={"axes": "ZYX"})
    data = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    voxkiln.fails(FAILED, "info", "a.tif", saying="interrupted copy")
