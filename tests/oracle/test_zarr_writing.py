"""Our stores as zarr-python reads them; resuming, and writing in parts."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.measure import block_reduce
from support import BAD_USAGE, FAILED, PYPI_PYTHON, SPACING, assert_same, noise, write_stack

zarr = pytest.importorskip("zarr")

OUT = "out.ome.zarr"
MEDIAN = ["--step", "median size=3"]


def level(number=0, path=OUT):
    return zarr.open_group(path, mode="r")[str(number)][...]


def attributes(path=OUT):
    return zarr.open_group(path, mode="r").attrs.asdict()


def contents(store):
    return {path.relative_to(store): path.read_bytes() for path in Path(store).rglob("*") if path.is_file()}


def test_voxels_axes_scale_and_channels(voxkiln):
    names = ['<a & "b">', "細胞\\"]
    voxels = noise((2, 2, 3, 5, 300))
    source = zarr.open_group("in.zarr")
    source.array("0", voxels)
    source.attrs["multiscales"] = [{"axes": list("tczyx"), "datasets": [{"path": "0"}]}]
    source.attrs["omero"] = {"channels": [{"label": names[0]}, {"label": names[1], "color": "12AB34"}]}
    Path("Größe 5µm").mkdir()
    name = "Größe 5µm/細胞.OME.ZARR"
    voxkiln("run", "in.zarr", name + "/", "--spacing", "?,0.38,0.25")
    assert os.listdir("Größe 5µm") == ["細胞.OME.ZARR"]
    assert_same(level(0, name), voxels)
    (image,) = attributes(name)["multiscales"]
    assert image["version"] == "0.4"
    assert [(axis["name"], axis["type"], axis.get("unit")) for axis in image["axes"]] == [
        ("t", "time", None),
        ("c", "channel", None),
        ("z", "space", None),
        ("y", "space", "micrometer"),
        ("x", "space", "micrometer"),
    ]
    assert image["datasets"][0]["coordinateTransformations"][0] == {
        "type": "scale",
        "scale": [1, 1, 1, 0.38, 0.25],
    }
    channels = attributes(name)["omero"]["channels"]
    assert [channel["label"] for channel in channels] == names
    assert all(
        len(bytes.fromhex(c["color"])) == 3 and c["window"]["start"] < c["window"]["end"] for c in channels
    )
    assert channels[1]["color"] == "12AB34"


@pytest.mark.skipif(PYPI_PYTHON is None, reason="VOXKILN_PYPI_PYTHON is not set")
def test_zarr_python_3_reads_it(voxkiln):
    voxels = write_stack("in.tif", noise((3, 5, 7), "float32"))
    voxkiln("run", "in.tif", OUT, "--compress")
    script = f"import numpy, zarr; numpy.save('read.npy', zarr.open_group('{OUT}', mode='r')['0'][...])"
    subprocess.run([PYPI_PYTHON, "-c", script], check=True)
    assert_same(np.load("read.npy"), voxels)


@pytest.mark.parametrize("dtype", ["int16", "uint32", "float32"])
def test_coarser_levels_are_means(voxkiln, dtype):
    finer = write_stack("in.tif", noise((19, 7, 1031), dtype), (1, 0.5, 0.5))
    voxkiln("run", "in.tif", OUT)
    datasets = attributes()["multiscales"][0]["datasets"]
    # Planes are merged from the second step on, when the voxels have become cubes.
    scales = [(1, 0.5, 0.5), (1, 1, 1), (2, 2, 2), (4, 4, 4)]
    assert len(datasets) == len(scales)
    for number in range(1, len(scales)):
        step = np.divide(scales[number], scales[number - 1]).astype(int)
        mean = block_reduce(finer.astype(float), (1, 1, *step), np.nanmean, np.nan)
        finer = level(number)
        assert_same(finer, (mean if dtype == "float32" else np.floor(mean + 0.5)).astype(dtype))
        scale, shift = datasets[number]["coordinateTransformations"]
        assert scale["scale"] == [1, 1, *scales[number]]
        assert shift["translation"] == [0, 0, *(np.subtract(scales[number], scales[0]) / 2)]


def test_labels_are_not_averaged(voxkiln):
    voxels = write_stack("in.tif", noise((3, 6, 300)), SPACING)
    voxkiln("run", "in.tif", OUT, "--step", "threshold value=30000")
    voxkiln("run", OUT, "copy.zarr")
    for path in [OUT, "copy.zarr"]:
        assert "image-label" in attributes(path)
        assert_same(level(1, path), (voxels > 30000).astype("uint8")[..., ::2, ::2])


def test_a_crop_in_small_tiles_with_its_provenance(voxkiln):
    voxels = write_stack("in.tif", noise((2, 21, 24, 300)))
    voxkiln("run", "in.tif", OUT, *MEDIAN, "--crop", "1:20,2:23,5:290", "--memory", "256K")
    expected = ndimage.median_filter(voxels, (1, 1, 3, 3, 3))
    assert_same(level(), expected[..., 1:20, 2:23, 5:290])
    assert_same(voxkiln.result("in.tif", "--pipeline", OUT + "/"), expected)


def test_measured_values_are_recorded_for_every_frame(voxkiln):
    voxels = write_stack(
        "in.tif", noise((3, 1, 4, 9, 11)) >> np.arange(8, 11, dtype="uint16").reshape(3, 1, 1, 1, 1)
    )
    voxkiln("run", "in.tif", OUT, "--step", "threshold method=otsu scope=frame")
    measured = attributes()["voxkiln"]["provenance"]["measured"]
    assert [(entry["over"][0], entry["value"]) for entry in measured] == [
        ([t, t + 1], threshold_otsu(voxels[t].ravel())) for t in range(3)
    ]


def test_our_own_store_promises_every_chunk(voxkiln):
    write_stack("in.tif", np.zeros((3, 5, 7), "uint8"))
    voxkiln("run", "in.tif", OUT)
    os.remove(f"{OUT}/0/0/0/0/0/0")
    voxkiln.fails(FAILED, "run", OUT, "out.tif", saying="chunk is missing")


def test_only_a_store_is_replaced(voxkiln):
    voxels = write_stack("in.tif", noise((3, 5, 7)))
    zarr.save_group(OUT, earlier=np.ones((2, 2)))
    voxkiln.fails(FAILED, "run", "in.tif", OUT, saying="--overwrite")
    voxkiln("run", "in.tif", OUT, "--overwrite")
    assert sorted(os.listdir(OUT)) == [".zattrs", ".zgroup", "0"]
    assert_same(level(), voxels)
    for folder in ["thesis.zarr", "new.zarr.unfinished"]:
        Path(folder).mkdir()
        Path(folder, "chapter.txt").write_text("precious")
    voxkiln.fails(FAILED, "run", "in.tif", "thesis.zarr", "--overwrite", saying="not a Zarr store")
    voxkiln.fails(FAILED, "run", "in.tif", "new.zarr", "--overwrite", saying="in the way")


def test_an_input_store_is_never_changed(voxkiln):
    write_stack("in.tif", noise((3, 5, 7)))
    voxkiln("run", "in.tif", OUT)
    os.symlink(OUT, "link.zarr")
    for arguments, words in [
        ([OUT, OUT + "/"], "is an input"),
        (["link.zarr", OUT], "is an input"),
        ([OUT, "link.zarr/0/x.tif"], "inside the input"),
        ([OUT, OUT + "/x.zarr"], "inside the input"),
        ([OUT + "/0", OUT], "holds the input"),
        (["in.tif", OUT, "--step", f"subtract other={OUT}"], "is an input"),
        ([OUT, "x.tif", "--save-pipeline", OUT + "/.zattrs"], "input"),
    ]:
        voxkiln.fails(FAILED, "run", *arguments, "--overwrite", saying=words)


def test_a_failed_write_keeps_the_earlier_store(voxkiln):
    write_stack("in.tif", noise((6, 20, 22)))
    zarr.save_group(OUT, earlier=np.ones((2, 2)))
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))}
    voxkiln.fails(FAILED, "run", "in.tif", OUT, "--overwrite", saying=f"cannot write '{OUT}'", **small)
    assert sorted(os.listdir()) == ["in.tif", OUT]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_export_resumes(voxkiln, stop):
    # So many frames that the signal comes long before the end.
    voxels = noise((400, 1, 2, 16, 16))
    tifffile.imwrite("in.tif", voxels[:, 0], imagej=True, metadata={"axes": "TZYX"})
    first = f"{OUT}.unfinished/*/result/0/0/0/0/0/0"
    with voxkiln.start(
        "run", "in.tif", OUT, *MEDIAN, preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not list(Path().glob(first)):
            time.sleep(0.001)
        process.send_signal(stop)
        message = process.stderr.read()
    if process.returncode == 0:
        pytest.skip("the export ended before the signal came")
    assert stop == signal.SIGKILL or "resumes" in message
    assert not Path(OUT).exists()
    assert not list(Path().rglob(".z*"))
    for name in [OUT, OUT + ".unfinished"]:
        voxkiln.fails(FAILED, "info", name, saying="is unfinished")

    written = next(Path().glob(first)).stat()
    assert "were kept" in voxkiln("run", "./in.tif", OUT, *MEDIAN).stderr
    assert Path(OUT, "0/0/0/0/0/0").stat().st_mtime_ns == written.st_mtime_ns
    assert_same(level(), ndimage.median_filter(voxels, (1, 1, 3, 3, 3)))
    assert sorted(os.listdir()) == ["in.tif", OUT]


def test_parts_in_any_order_make_the_same_store(voxkiln):
    voxels = write_stack("in.tif", noise((2, 18, 5, 300)))
    for number in [3, 1, 1]:
        assert "once all parts are" in voxkiln("run", "in.tif", OUT, *MEDIAN, "--part", f"{number}/3").stderr
        assert not Path(OUT).exists()
    voxkiln.fails(FAILED, "run", "in.tif", OUT, "--part", "2/3", saying="other inputs or steps")
    voxkiln("run", "in.tif", OUT, *MEDIAN, "--part", "2/3")
    assert_same(level(), ndimage.median_filter(voxels, (1, 1, 3, 3, 3)))
    assert "complete already" in voxkiln("run", "in.tif", OUT, *MEDIAN, "--part", "3/3").stderr
    assert sorted(os.listdir()) == ["in.tif", OUT]
    voxkiln.fails(FAILED, "run", "in.tif", OUT, "--part", "2/3", saying="--overwrite")
    voxkiln("run", "in.tif", "whole.zarr", *MEDIAN)
    assert contents(OUT) == contents("whole.zarr")


@pytest.mark.parametrize("count", [3, 10])
def test_parts_all_at_once(voxkiln, count):
    voxels = write_stack("in.tif", noise((2, 18, 5, 300)))
    zarr.save_group(OUT, earlier=np.ones((2, 2)))
    parts = [
        voxkiln.start("run", "in.tif", OUT, "--overwrite", "--part", f"{k + 1}/{count}") for k in range(count)
    ]
    messages = [part.communicate()[1] for part in parts]
    assert [part.returncode for part in parts] == [0] * count, messages
    assert_same(level(), voxels)
    assert sorted(os.listdir()) == ["in.tif", OUT]


def test_work_from_a_changed_input_is_not_resumed(voxkiln):
    array = zarr.open_array("in.zarr", shape=(2, 3, 4, 5), dtype="uint8", dimension_separator="/")
    array[...] = 1
    voxkiln("run", "in.zarr", OUT, "--part", "1/2")
    array[...] = 2  # changes no file but the chunk
    assert "discarded" in voxkiln("run", "in.zarr", OUT, "--overwrite").stderr
    assert (level() == 2).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([OUT, "--part", "0/2"], "K/N"),
        ([OUT, "--part", "3/2"], "K/N"),
        ([OUT, "--part", "2"], "K/N"),
        (["out.tif", "--part", "1/2"], ".ome.zarr"),
        ([OUT, "--part", "1/2", "--step", "threshold method=otsu"], "fixed values"),
        ([OUT, "--part", "1/2", "--step", "integral"], "whole input"),
    ],
    ids=str,
)
def test_what_cannot_be_done_in_parts(voxkiln, arguments, words):
    write_stack("in.tif", noise((3, 5, 7)))
    voxkiln.fails(BAD_USAGE, "run", "in.tif", *arguments, saying=words)
