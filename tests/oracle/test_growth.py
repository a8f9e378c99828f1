"""Many objects, many channels and compressed input give the right result within the memory limit."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import samples
import tifffile
import zarr
from scipy import ndimage
from support import BINARY, HAS_ITK, assert_same, noise, read_tiff, write_stack

MIB = 1 << 20
# In a small process of its own, because a child's peak starts at the size of its parent.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
)


def peak(voxkiln, *arguments):
    command = [sys.executable, "-S", "-c", PEAK, BINARY, "run", *arguments, "--overwrite"]
    return int(subprocess.run(command, env=voxkiln.env, stdout=subprocess.PIPE, check=True).stdout)


def extra_memory(voxkiln, small, large, *arguments):
    """Beyond what the program and the driver take for a small stack."""
    peak(voxkiln, small, *arguments)  # compiles the kernels
    least = peak(voxkiln, small, *arguments)
    return peak(voxkiln, large, *arguments) - least


def dots(shape):
    mask = np.zeros(shape, "uint8")
    mask[::2, ::2, ::2] = 200
    return mask


def columns(path, *names):
    with open(path) as file:
        header = file.readline().strip().split(",")
        return np.loadtxt(file, delimiter=",", usecols=[header.index(name) for name in names], ndmin=2)


@pytest.mark.parametrize(
    ("steps", "number"), [(["label", "measure"], "label"), (["spots sigma=0.5 threshold=1"], "spot")], ids=str
)
def test_a_million_objects(voxkiln, steps, number):
    write_stack("few.tif", dots((10, 40, 40)), (1, 1, 1))
    mask = write_stack("many.tif", dots((50, 400, 400)), (1, 1, 1))[0, 0]
    options = ["--memory", "32M", *(word for step in steps for word in ("--step", step))]
    assert extra_memory(voxkiln, "few.tif", "many.tif", "out.csv", *options) < 64 * MIB
    table = columns("out.csv", number, "z", "y", "x")
    assert_same(table[:, 0], np.arange(1.0, 1e6 + 1))
    np.testing.assert_allclose(table[:, 1:], np.argwhere(mask), atol=0.5 if number == "spot" else 0)


def test_many_histograms(voxkiln):
    for name, count in [("few.tif", 1), ("many.tif", 30)]:
        voxels = write_stack(name, noise((count, 1, 2, 8, 8)))
    options = ["--memory", "32M", "--step", "histogram bins=65536"]
    assert extra_memory(voxkiln, "few.tif", "many.tif", "out.csv", *options) < 32 * MIB
    t, count = columns("out.csv", "t", "count").T
    assert_same(np.bincount(t.astype(int), count), np.full(30, float(voxels[0].size)))


@pytest.mark.parametrize("order", ["raster", "shuffled"])
def test_more_objects_than_the_memory_holds(voxkiln, order):
    """Each has two voxels, far apart, so that none is complete when the memory is full."""
    count = 120_000
    numbers = np.arange(1, count + 1, dtype="uint32") * 30_000
    if order == "shuffled":
        np.random.default_rng(0).shuffle(numbers)
    labels = write_stack("a.tif", np.concatenate([numbers, numbers[::-1]]).reshape(24, 100, 100))[0, 0]
    intensity = write_stack("b.tif", noise(labels.shape))[0, 0]
    voxkiln("run", "a.tif", "out.csv", "--memory", "2M", "--step", "measure intensity=./b.tif")
    label, voxels, total, z = columns("out.csv", "label", "voxels", "sum", "z").T
    place = labels.ravel() // 30_000
    assert_same(label, np.sort(numbers).astype(float))
    assert (voxels == 2).all()
    assert_same(total, np.bincount(place, intensity.ravel())[1:])
    assert_same(z, np.bincount(place, np.indices(labels.shape)[0].ravel())[1:] / 2)


def test_splitting_many_objects_in_little_memory(voxkiln):
    mask = dots((20, 200, 200))
    mask[5:15, 50:60, 50:60] = 1
    write_stack("a.tif", mask, (1, 1, 1))
    expected, _ = ndimage.label(mask, np.ones((3, 3, 3)), "uint32")
    assert_same(voxkiln.result("a.tif", "--memory", "2M", steps=["split"])[0, 0], expected)


@pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
@pytest.mark.parametrize("extension", [".nrrd", ".mha"])
@pytest.mark.parametrize("shape", [(2, 3, 2, 301, 403), (2, 256, 3, 47, 181), (1, 40, 1, 300, 301)], ids=str)
def test_interleaved_channels(voxkiln, extension, shape):
    voxels = write_stack("in.tif", noise(shape))
    voxkiln("run", "in.tif", "a" + extension)
    stored = np.frombuffer(Path("a" + extension).read_bytes()[-voxels.nbytes :], "uint16")
    assert_same(stored, np.moveaxis(voxels, 1, -1).ravel())
    assert_same(voxkiln.result("a" + extension), voxels)
    assert_same(voxkiln.result("a" + extension, "--crop", ":,7:45,9:100"), voxels[..., 7:45, 9:100])


def write_compressed(kind, name, voxels):
    if kind == "tif":
        tifffile.imwrite(name, voxels, compression=8, tile=(256, 256), metadata={"axes": "ZYX"})
    elif kind == "zarr":
        zarr.save_array(name, voxels, chunks=(8, 128, 128))
    else:
        header = samples.nrrd_header(voxels.shape, "encoding: gzip", "")
        Path(name).write_bytes(header.encode() + gzip.compress(voxels.tobytes(), 1))


@pytest.mark.parametrize("kind", ["tif", "zarr", *(["nrrd"] if HAS_ITK else [])])
@pytest.mark.parametrize("steps", [[], ["--step", "flip axes=x"]], ids=["copy", "step"])
def test_what_is_unpacked_counts(voxkiln, kind, steps):
    voxels = np.resize(noise(251), (48, 1024, 1024))
    write_compressed(kind, f"small.{kind}", voxels[:2, :64, :64])
    write_compressed(kind, f"large.{kind}", voxels)
    extra = extra_memory(voxkiln, f"small.{kind}", f"large.{kind}", "out.tif", "--memory", "24M", *steps)
    assert extra < 48 * MIB  # the stack has 96
    assert_same(read_tiff("out.tif")[0, 0], voxels[..., ::-1] if steps else voxels)
