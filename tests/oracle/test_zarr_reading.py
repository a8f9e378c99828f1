"""Stores that zarr-python wrote."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BAD_USAGE, DTYPES, FAILED, PYPI_PYTHON, as_tczyx, assert_same, cut, noise

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")

VOXELS = noise((3, 3, 5, 9, 19))
KINDS = {"t": "time", "c": "channel"}


def write_image(path, voxels, axes="tczyx", scale=None, unit="micrometer", attributes=None, **options):
    """OME-Zarr 0.4 with one level."""
    group = zarr.open_group(str(path), mode="w")
    group.array("0", voxels, **{"chunks": (2, 2, 2, 4, 8)[-voxels.ndim :], **options})
    listed = [
        {"name": a, "type": KINDS.get(a, "space"), **({} if a in KINDS else {"unit": unit})} for a in axes
    ]
    scaling = {"type": "scale", "scale": scale or [1] * len(axes)}
    image = {
        "version": "0.4",
        "axes": listed,
        "datasets": [{"path": "0", "coordinateTransformations": [scaling]}],
    }
    group.attrs.update(multiscales=[image], **(attributes or {}))
    return group


def edit(path, change):
    metadata = json.loads(Path(path).read_text())
    change(metadata)
    Path(path).write_text(json.dumps(metadata))


def copied(voxkiln, path, *options):
    """For the types that TIFF lacks too."""
    voxkiln("run", path, "copy.zarr", "--overwrite", *options)
    return zarr.open("copy.zarr", mode="r")["0"][...]


@pytest.mark.parametrize(
    "options",
    [
        {"compressor": None},
        {"compressor": numcodecs.Blosc("zstd", shuffle=numcodecs.Blosc.BITSHUFFLE)},
        {"compressor": numcodecs.Zstd()},
        {"compressor": numcodecs.Zlib()},
        {"compressor": numcodecs.GZip()},
        {"order": "F"},
        {"dtype": ">u2"},
        {"dimension_separator": "/"},
        {"chunks": (9, 9, 9, 32, 32)},
    ],
    ids=str,
)
def test_encodings_of_zarr_2(voxkiln, options):
    write_image("in.ome.zarr", VOXELS, **options)
    assert_same(voxkiln.result("in.ome.zarr"), VOXELS)
    assert_same(voxkiln.result("in.ome.zarr", "--crop", "1:4,3:9,7:18"), VOXELS[..., 1:4, 3:9, 7:18])


@pytest.mark.parametrize("dtype", [*DTYPES, "int64", "uint64", "complex64", "bool"])
def test_types_in_the_other_byte_order(voxkiln, dtype):
    real = noise((3, 5, 7), "float32" if dtype in ("complex64", "bool") else dtype)
    voxels = {"complex64": real + 2j * real[::-1], "bool": real > 0}.get(dtype, real).astype(dtype)
    write_image("in.zarr", voxels, "zyx", dtype=voxels.dtype.newbyteorder(">"))
    assert_same(copied(voxkiln, "in.zarr")[0, 0], voxels.view("uint8") if dtype == "bool" else voxels)


@pytest.mark.parametrize("axes", ["yx", "cyx", "tyx", "tcyx", "zyxc", "xyz", "czxty"])
def test_axes_in_any_order(voxkiln, axes):
    voxels = noise((2, 3, 4, 5, 6)[-len(axes) :])
    sizes = {"t": 60, "c": 1, "z": 2000, "y": 380, "x": 250}
    write_image("in.zarr", voxels, axes, [sizes[axis] for axis in axes], "nanometer")
    assert_same(voxkiln.result("in.zarr"), as_tczyx(voxels, axes.upper()))
    info = voxkiln.info("in.zarr")
    assert info["spacing_um"] == [2 if "z" in axes else None, 0.38, 0.25]
    assert info["stored_axes"].endswith(axes.upper())
    assert info["notices"] == []


def test_the_scale_of_the_image_multiplies_that_of_a_level(voxkiln):
    write_image("in.zarr", VOXELS[0, 0], "zyx", [4, 2, 1])
    whole = [{"type": "scale", "scale": [0.5, 0.25, 0.125]}]
    edit("in.zarr/.zattrs", lambda meta: meta["multiscales"][0].update(coordinateTransformations=whole))
    assert voxkiln.info("in.zarr")["spacing_um"] == [2, 0.5, 0.125]


def test_an_old_store_with_nested_chunks_that_it_does_not_declare(voxkiln):
    write_image("in.zarr", VOXELS, dimension_separator="/")
    edit("in.zarr/0/.zarray", lambda meta: meta.pop("dimension_separator"))
    edit(
        "in.zarr/.zattrs",
        lambda meta: meta.update(multiscales=[{"version": "0.2", "datasets": [{"path": "0"}]}]),
    )
    assert_same(voxkiln.result("in.zarr"), VOXELS)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((4, 5, 6), "ZYX"), ((2, 4, 5, 6), "CZYX"), ((2, 17, 18, 3), "ZYXC"), ((1, 2, 3, 4, 5, 6), "TCZYX")],
)
def test_a_plain_array_says_what_was_assumed(voxkiln, shape, axes):
    voxels = noise(shape)
    zarr.save_array("plain", voxels)
    assert_same(voxkiln.result("plain"), as_tczyx(voxels.reshape(shape[-5:]), axes))
    assert f"taken as {axes}" in voxkiln.info("plain")["notices"][0]


def test_axes_can_be_corrected(voxkiln):
    zarr.save_array("in.zarr", VOXELS[0, 0])
    assert_same(voxkiln.result("in.zarr", "--axes", "TYX"), as_tczyx(VOXELS[0, 0], "TYX"))
    zarr.open_array("in.zarr").attrs.update(_ARRAY_DIMENSIONS=["time", "y", "x"], odd=float("nan"))
    assert_same(voxkiln.result("in.zarr"), as_tczyx(VOXELS[0, 0], "TYX"))


def test_ways_to_name_a_store(voxkiln):
    write_image("Größe 5µm/細胞 [1].OME.ZARR", VOXELS, scale=[1, 1, 2, 0.5, 0.25])
    for ending in ["", "/", "/.zattrs", "/0", "/0/.zarray"]:
        info = voxkiln.info("Größe 5µm/細胞 [1].OME.ZARR" + ending)
        assert (info["shape"], info["spacing_um"]) == (list(VOXELS.shape), [2, 0.5, 0.25])


def test_series_of_bioformats2raw_with_labels(voxkiln):
    zarr.open_group("in.zarr").attrs["bioformats2raw.layout"] = 3
    for number in range(11):
        write_image(f"in.zarr/{number}", np.full((2, 3), number, "uint8"), "yx")
    zarr.open_group("in.zarr/2/labels").attrs["labels"] = ["cells"]
    write_image("in.zarr/2/labels/cells", np.full((2, 3), 99, "uint8"), "yx", attributes={"image-label": {}})
    assert voxkiln.info("in.zarr")["series"] == [*map(str, range(11)), "2/labels/cells"]
    assert [voxkiln.result("in.zarr", "--series", n).max() for n in (0, 2, 10, 11)] == [0, 2, 10, 99]
    voxkiln.fails(BAD_USAGE, "info", "in.zarr", "--series", 12, saying="0 to 11")
    assert "'2/labels/cells'" in voxkiln("info", "in.zarr").stdout
    zarr.open_group("in.zarr/OME").attrs["series"] = ["7", "3"]
    assert voxkiln.result("in.zarr").max() == 7


def test_a_plate(voxkiln):
    zarr.open_group("in.zarr").attrs["plate"] = {"wells": [{"path": path} for path in ["B/2", "A/1", "C/3"]]}
    for value, well in enumerate(["B/2", "A/1"]):
        zarr.open_group(f"in.zarr/{well}").attrs["well"] = {"images": [{"path": "0"}, {"path": "1"}]}
        for field in (0, 1):
            write_image(f"in.zarr/{well}/{field}", np.full((2, 3), 10 * value + field, "uint8"), "yx")
    assert voxkiln.info("in.zarr")["series"] == ["B/2/0", "B/2/1", "A/1/0", "A/1/1", "C/3"]
    assert voxkiln.result("in.zarr", "--series", 3).max() == 11
    voxkiln.fails(FAILED, "info", "in.zarr", "--series", 4, saying=["C/3", "missing"])


def test_a_group_of_plain_arrays_with_a_circular_link(voxkiln):
    zarr.save_group("in.zarr", raw=VOXELS, x=np.arange(3), **{"masks/a": VOXELS[0, 0]})
    os.symlink("..", "in.zarr/masks/up")
    assert voxkiln.info("in.zarr")["series"] == ["masks/a", "raw"]
    assert_same(voxkiln.result("in.zarr", "--series", 1), VOXELS)


def test_an_absent_chunk_holds_the_fill_value(voxkiln):
    array = write_image("in.zarr", VOXELS, fill_value=258, dtype=">u2")["0"]
    os.remove("in.zarr/0/0.1.1.0.2")
    assert (array[...] != VOXELS).any()
    assert_same(voxkiln.result("in.zarr"), array[...])
    zarr.open_array("empty.zarr", shape=(2, 3), dtype="float32", fill_value=-np.inf)
    assert "no chunks" in voxkiln.info("empty.zarr")["notices"][0]
    assert np.isneginf(voxkiln.result("empty.zarr")).all()


@pytest.mark.parametrize("compressor", [None, numcodecs.Blosc(), numcodecs.Zstd(), numcodecs.Zlib()], ids=str)
@pytest.mark.parametrize("size", [0, -5])
def test_a_chunk_that_is_cut_short(voxkiln, compressor, size):
    write_image("in.zarr", VOXELS, compressor=compressor)
    cut(Path("in.zarr/0/1.1.0.0.0"), size)
    voxkiln.fails(FAILED, "run", "in.zarr", "out.tif", saying="1.1.0.0.0")


@pytest.mark.parametrize("name", ["0/0/0/0/0", "1"])
def test_a_broken_link_is_no_absent_chunk(voxkiln, name):
    write_image("in.zarr", VOXELS, dimension_separator="/")
    os.rename(f"in.zarr/0/{name}", "moved")
    os.symlink("nowhere", f"in.zarr/0/{name}")
    voxkiln.fails(FAILED, "run", "in.zarr", "out.tif", saying=f"in.zarr/0/{name}")


def test_levels_that_are_promised_and_lacking(voxkiln):
    write_image("in.zarr", VOXELS)
    edit("in.zarr/.zattrs", lambda meta: meta["multiscales"][0]["datasets"].append({"path": "1"}))
    info = voxkiln.info("in.zarr")
    assert len(info["levels"]) == 1
    assert "in.zarr/1" in info["notices"][0]
    os.remove("in.zarr/0/.zarray")
    voxkiln.fails(FAILED, "info", "in.zarr", saying="hidden files")
    shutil.rmtree("in.zarr/0")
    voxkiln.fails(FAILED, "info", "in.zarr", saying="missing")
    edit("in.zarr/.zattrs", lambda meta: meta["multiscales"][0].update(datasets=[{"path": "../other"}]))
    voxkiln.fails(FAILED, "info", "in.zarr", saying="outside its folder")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"compressor": {"id": "bz2"}}, "'bz2'"),
        ({"filters": [{"id": "delta"}]}, "'delta'"),
        ({"dtype": "<c16"}, "'<c16'"),
        ({"shape": [3, 0, 5, 9, 19]}, "'shape'"),
        ({"shape": [1, 1, 2**40, 2**40, 2**40]}, "impossible"),
        ({"shape": [5, 9, 19], "chunks": [1, 1, 1]}, "3 dimensions"),
        ({"chunks": [1, 1, 2**20, 2**20, 2**20]}, "2 GiB"),
        ({"chunks": "auto"}, "'chunks'"),
        ({"fill_value": -1}, "fill value"),
    ],
    ids=str,
)
def test_metadata_that_cannot_be_used(voxkiln, change, words):
    write_image("in.zarr", VOXELS[:1, :1, :1])
    edit("in.zarr/0/.zarray", lambda meta: meta.update(change))
    voxkiln.fails(FAILED, "info", "in.zarr", saying=words)


def test_what_is_no_store(voxkiln):
    Path("folder.zarr").mkdir()
    Path("file.zarr").write_text("PK")
    zarr.open_group("empty.zarr")
    for name, text in {"short.zarr": '{"multiscales": [', "deep.zarr": "[" * 100000}.items():
        zarr.open_group(name)
        Path(name, ".zattrs").write_text(text)
    causes = {
        "folder": "metadata",
        "file": "ZIP",
        "empty": "no image",
        "short": "JSON",
        "deep": "JSON",
        "absent": "No such",
    }
    for name, cause in causes.items():
        voxkiln.fails(FAILED, "info", f"{name}.zarr", saying=[name, cause])


@pytest.fixture(scope="module")
def zarr3(tmp_path_factory):
    """A folder of stores, and the voxels in most of them."""
    if PYPI_PYTHON is None:
        pytest.skip("VOXKILN_PYPI_PYTHON is not set")
    folder = tmp_path_factory.mktemp("zarr3")
    voxels = VOXELS.copy()
    # Leaves out one chunk of a shard, and whole shards.
    voxels[0, :2, :2, :4, :8] = voxels[2, 2] = 0
    np.save(folder / "voxels.npy", voxels)
    subprocess.run([PYPI_PYTHON, "-B", Path(__file__).with_name("write_zarr3.py"), folder], check=True)
    return folder, voxels


@pytest.mark.parametrize(
    "name",
    [
        *[
            "default",
            "raw",
            "big_endian_gzip",
            "blosc_checksum",
            "checksum_then_two_codecs",
            "dots",
            "old_names",
        ],
        *["transposed", "transposed_twice", "sharded", "sharded_transposed", "transposed_shards"],
        *["index_first", "index_without_checksum"],
    ],
)
def test_encodings_of_zarr_3(voxkiln, zarr3, name):
    folder, voxels = zarr3
    assert_same(voxkiln.result(folder / f"{name}.zarr"), voxels)


@pytest.mark.parametrize(
    ("name", "fill"), [("nan", np.float32("nan")), ("complex", np.complex64(complex(1, -np.inf)))]
)
def test_fill_values_of_zarr_3(voxkiln, zarr3, name, fill):
    expected = np.full((8, 8), fill)
    expected[:2, :2] = 5
    assert_same(copied(voxkiln, zarr3[0] / f"{name}.zarr")[0, 0, 0], expected)


def test_ome_zarr_0_5(voxkiln, zarr3):
    folder, voxels = zarr3
    info = voxkiln.info(folder / "image.ome.zarr")
    assert info["levels"] == [[3, 3, 5, 9, 19], [3, 3, 5, 5, 10]]
    assert info["spacing_um"] == [2, 0.5, 0.25]
    assert info["channel_names"] == ["DAPI", "細胞", "c"]
    assert info["channel_colours"] == ["#0000FF", "#FF8000", None]
    assert "'DAPI' #0000FF" in voxkiln("info", folder / "image.ome.zarr").stdout
    assert_same(voxkiln.result(folder / "image.ome.zarr"), voxels)
    assert voxkiln.info(folder / "image.ome.zarr/s1")["spacing_um"] == [2, 1, 0.5]


@pytest.mark.parametrize("name", ["sharded", "index_first", "index_without_checksum", "blosc_checksum"])
@pytest.mark.parametrize("size", [0, -9])
def test_a_damaged_file_of_zarr_3(voxkiln, zarr3, name, size):
    shutil.copytree(zarr3[0] / f"{name}.zarr", "in.zarr")
    cut(Path("in.zarr/c/0/0/0/0/1"), size)
    voxkiln.fails(FAILED, "run", "in.zarr", "out.tif", saying="c/0/0/0/0/1")
