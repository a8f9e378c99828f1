"""Files and pipelines."""

import json
import pickle
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import tifffile
import voxkiln
import zarr
from module_support import SPACING, assert_same, command, contents, documented, noise, write_stack
from scipy import ndimage
from voxkiln import Pipeline


def test_a_file_is_indexed_like_an_array():
    voxels = write_stack("in.ome.tif", noise((3, 2, 5, 6, 7)), Channel={"Name": ["DAPI", "µ"]})
    stack = voxkiln.open(Path("in.ome.tif"))
    assert (stack.axes, stack.shape, stack.dtype) == ("TCZYX", voxels.shape, voxels.dtype)
    assert (stack.spacing, stack.channel_names) == (SPACING, ["DAPI", "µ"])
    s = np.s_
    for key in [
        1,
        s[...],
        s[-1, :, 2],
        s[..., 3],
        s[::2, ::-1, 4:0:-3, 1::2, ::-1],
        s[1:1],
        s[0, 1, 2, 3, 4],
    ]:
        assert_same(stack[key], voxels[key])
    assert_same(np.asarray(pickle.loads(pickle.dumps(stack))), voxels)
    for key in [3, [0, 1], s[0, 0, 0, 0, 0, 0], None, True]:
        with pytest.raises(IndexError):
            stack[key]


def test_files_outside_the_folder_need_consent():
    Path("inner").mkdir()
    voxels = write_stack("inner/a.ome.tif", noise((1, 1, 3, 6, 7)))[0, 0]
    with tifffile.TiffFile("inner/a.ome.tif") as file:
        described = file.ome_metadata
    Path("inner/a.ome.tif").rename("a.ome.tif")
    pointing = '<TiffData IFD="0" PlaneCount="3"><UUID FileName="../a.ome.tif">urn:uuid:0</UUID></TiffData>'
    Path("inner/a.companion.ome").write_text(re.sub("<TiffData[^>]*/>", pointing, described), "utf-8")
    with pytest.raises(voxkiln.FileError, match="allow_outside_files=True"):
        voxkiln.open("inner/a.companion.ome")
    stack = voxkiln.open("inner/a.companion.ome", allow_outside_files=True)
    assert_same(np.asarray(pickle.loads(pickle.dumps(stack))), voxels)


def test_a_gap_among_planes_needs_consent():
    Path("planes").mkdir()
    voxels = noise((3, 6, 7))
    for z, plane in zip([0, 1, 3], voxels, strict=True):
        tifffile.imwrite(f"planes/z{z}.tif", plane)
    with pytest.raises(voxkiln.FileError, match=r"z2\.tif.*allow_gaps=True"):
        voxkiln.open("planes")
    with pytest.warns(UserWarning, match="files"):
        assert_same(np.asarray(voxkiln.open("planes", allow_gaps=True)), voxels)


def test_guessed_axes_are_told_in_pythons_words():
    zarr.open_array("in.zarr", mode="w", shape=(2, 3, 4, 5), dtype="uint8")
    with pytest.warns(voxkiln.Notice, match=r"[^.]\. If that is wrong, name the axes with axes=\.$"):
        voxkiln.open("in.zarr")


def test_the_names_of_files_are_not_taken_for_causes_or_options():
    Path("no such file --overwrite .tif").write_bytes(b"damaged")
    with pytest.raises(voxkiln.FileError, match="no such file --overwrite ") as caught:
        voxkiln.open("no such file --overwrite .tif")
    assert not isinstance(caught.value, FileNotFoundError)
    for name in ["a.tif", "a.ome.zarr", "a.h5", "a.h5/raw", "a.nii", "a.nrrd", "a.czi", "a", "a/b.tif"]:
        with pytest.raises(FileNotFoundError):
            voxkiln.open(name)
    with pytest.raises(FileNotFoundError):
        Pipeline.load("a.json")
    with pytest.raises(FileNotFoundError):
        voxkiln.subtract(noise((3, 4)), "a.tif")


def test_only_what_is_indexed_is_read():
    voxels = noise((2, 3, 300, 310))
    voxkiln.save("in.ome.zarr", voxkiln.Stack(voxels, axes="TZYX", spacing=SPACING))
    assert_same(zarr.open("in.ome.zarr", mode="r")["0"][:, 0], voxels)
    Path("in.ome.zarr/0/1/0/0/0/0").write_bytes(b"damaged")
    stack = voxkiln.open("in.ome.zarr")
    assert (stack.axes, stack.spacing) == ("TZYX", SPACING)
    assert_same(stack[0], voxels[0])
    with pytest.raises(OSError, match="0/1/0/0/0/0"):
        stack[1]
    coarse = stack.levels[1]
    assert coarse.spacing == (2, 1, 0.5)
    assert_same(np.asarray(coarse), zarr.open("in.ome.zarr", mode="r")["1"][:, 0])


def test_a_changed_store_is_measured_anew():
    array = zarr.open_array("in.zarr", mode="w", shape=(1, 4), dtype="uint16")
    for level in [0, 100]:
        array[...] = np.array([[1, 1, 9, 9]]) + level
        assert voxkiln.threshold("in.zarr").tolist() == [[0, 0, 1, 1]]


def test_pipelines_pass_to_and_from_the_command_line():
    voxels = write_stack("in.tif", noise((2, 6, 9, 11)))
    pipeline = Pipeline(["median size=3 id=clean"]).then("maximum", size={1: (1, 2, 5)}, input="clean")
    expected = ndimage.median_filter(voxels, (1, 3, 3, 3))
    expected = np.stack(
        [ndimage.maximum_filter(expected[0], 3), ndimage.maximum_filter(expected[1], (1, 2, 5))]
    )
    assert_same(pipeline.run(voxels), expected)
    assert_same(pipeline.run("in.tif", crop=np.s_[1:3, :, 4:]), expected[:, 1:3, :, 4:])
    pipeline.save("steps.json")
    command("run", "in.tif", "theirs.ome.zarr", "--pipeline", "steps.json", "--save-pipeline", "again.json")
    assert pipeline.export("in.tif", "ours.ome.zarr")
    assert contents("ours.ome.zarr") == contents("theirs.ome.zarr")
    assert Pipeline.load("again.json") == Pipeline.load("ours.ome.zarr") == pipeline != Pipeline("median")
    assert pickle.loads(pickle.dumps(pipeline)) == pipeline


def test_nothing_is_overwritten_unasked():
    voxels = write_stack("in.tif", noise((3, 4, 5)))
    voxkiln.save("out.tif", voxels // 2)
    with pytest.raises(OSError, match="exists already.*overwrite=True"):
        voxkiln.save("out.tif", voxels)
    with pytest.raises(voxkiln.FileError, match="is an input"):
        Pipeline("median").export("in.tif", "in.tif", overwrite=True)
    assert_same(tifffile.imread("out.tif"), voxels // 2)
    voxkiln.save("out.tif", voxkiln.to_device(voxels), overwrite=True)
    assert_same(tifffile.imread("out.tif"), voxels)


def test_names_that_are_not_plain():
    voxels = noise((3, 4, 5))
    name = Path("a b='µ', \udcff.tif")
    voxkiln.save(name, voxels)
    assert not voxkiln.subtract(voxels, other=name).any()


def test_custom_code_in_a_file_needs_trust():
    Pipeline().then("custom").save("custom.json")
    with pytest.raises(ValueError, match="allow_custom_kernels=True"):
        Pipeline.load("custom.json")
    assert len(Pipeline.load("custom.json", allow_custom_kernels=True)) == 1


def test_presets_and_mistakes():
    write_stack("in.tif", noise((6, 9, 11)))
    with pytest.raises(ValueError, match="no preset 'x'; choose from") as caught:
        Pipeline.preset("x", "in.tif")
    assert len(Pipeline.preset(str(caught.value).rpartition(" ")[2], "in.tif")) > 0
    with pytest.raises(ValueError, match="did you mean 'median'"):
        Pipeline().then("mediann")
    with pytest.raises(ValueError, match="did you mean 'size'"):
        Pipeline().then("median", sise=3)
    with pytest.raises(ValueError, match="takes an array"):
        Pipeline().then("subtract", other=np.ones(3)).save("steps.json")
    Path("newer.json").write_text(json.dumps({"format": "voxkiln-pipeline", "version": 99, "steps": []}))
    with pytest.raises(ValueError, match="newer.json"):
        Pipeline.load("newer.json")


def test_the_examples_of_the_manual_run():
    write_stack("cells.ome.tif", noise((2, 12, 40, 40)))
    names = {}
    for example in documented("python.md", "python"):
        exec(example, names)
    assert Path("clean.ome.zarr").is_dir()
    assert Path("nuclei.csv").exists()


def test_a_sharded_export_opens_by_its_address(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    voxels = noise((5, 6, 7))
    Pipeline([]).export(voxels, "a.ome.zarr", sharded=True)
    assert json.loads(Path("a.ome.zarr/zarr.json").read_text())["attributes"]["ome"]["version"] == "0.5"
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack = voxkiln.open(f"http://127.0.0.1:{server.server_port}/a.ome.zarr")
        assert_same(stack[1:3], voxels[1:3])
        assert_same(pickle.loads(pickle.dumps(stack))[...], voxels)
        server.shutdown()
