"""64-bit integers and complex voxels, through files and conversions."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
from support import BAD_USAGE, HAS_ITK, assert_same, noise

SHAPE = (5, 7, 9)
STACKS = {
    "int64": noise(SHAPE, "int64"),
    "uint64": noise(SHAPE, "uint64"),
    "complex64": (noise(SHAPE, "float32") + 1j * noise(SHAPE, "float32", seed=1)).astype("complex64"),
}
needs_itk = pytest.mark.skipif(not HAS_ITK, reason="built without ITK")


def write(voxels, **options):
    tifffile.imwrite("in.tif", voxels, photometric="minisblack", metadata=None, **options)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("dtype", STACKS)
def test_tiff(voxkiln, dtype, byteorder, compression):
    write(STACKS[dtype], byteorder=byteorder, compression=compression)
    assert_same(voxkiln.result("in.tif")[0, 0], STACKS[dtype])
    assert voxkiln.info("result.ome.tif")["dtype"] == dtype


@needs_itk
@pytest.mark.parametrize("name", ["out.nrrd", "out.mha", "out.nii"])
@pytest.mark.parametrize("dtype", STACKS)
def test_other_formats(voxkiln, dtype, name):
    write(STACKS[dtype])
    if (dtype, name) == ("complex64", "out.mha"):
        voxkiln.fails(BAD_USAGE, "run", "in.tif", name, saying=["complex64", ".nrrd"])
        return
    voxkiln("run", "in.tif", name, "--spacing", "2,0.5,0.25")
    assert Path(name).read_bytes().endswith(STACKS[dtype].tobytes())
    if name == "out.nii":
        assert_same(np.asarray(nibabel.load(name).dataobj).T, STACKS[dtype])
    assert voxkiln.info(name)["spacing_um"] == [2, 0.5, 0.25]
    assert_same(voxkiln.result(name)[0, 0], STACKS[dtype])


@needs_itk
def test_formats_that_lack_a_type_refuse_it(voxkiln):
    for dtype, voxels in STACKS.items():
        write(voxels)
        voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.mrc", saying=dtype)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.nrrd", "--axes", "CYX", saying="complex channels")


@pytest.mark.parametrize(
    ("dtype", "remedy"), [("uint64", "convert dtype=float64"), ("complex64", "complex part=magnitude")]
)
def test_filters_refuse_them_and_name_the_remedy(voxkiln, dtype, remedy):
    write(STACKS[dtype])
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", "median", saying=[dtype, remedy])
    assert voxkiln.result("in.tif", steps=[remedy, "maximum"]).shape == (1, 1, *SHAPE)


def test_an_imaginary_part_is_never_dropped_in_silence(voxkiln):
    write(STACKS["complex64"])
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--dtype", "float32", saying="choose a part")


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("uint64", "int64"),
        ("int64", "uint64"),
        ("uint64", "uint16"),
        ("float64", "int64"),
        ("float64", "uint64"),
    ],
)
def test_conversion_saturates(voxkiln, source, target):
    values = [
        0,
        3,
        2**53 + 2,
        2**62 + 2**20,
        2**63 - 1024,
        2**63,
        2**64 - 2048,
        2**64,
        -5,
        -(2**63),
        -(2**64),
    ]
    if source != "float64":
        values = [value for value in values if np.iinfo(source).min <= value <= np.iinfo(source).max]
    write(np.array([values], source))
    expected = [min(max(value, np.iinfo(target).min), np.iinfo(target).max) for value in values]
    assert_same(voxkiln.result("in.tif", "--dtype", target).ravel(), np.array(expected, target))


@pytest.mark.parametrize(
    ("source", "target"), [("uint64", "float64"), ("int64", "float64"), ("int64", "complex64")]
)
def test_conversion_rounds(voxkiln, source, target):
    write(STACKS[source])
    assert_same(voxkiln.result("in.tif", "--dtype", target)[0, 0], STACKS[source].astype(target))
