"""Files that are not what their names say, and formats that Voxkiln does not read."""

from pathlib import Path

import h5py
import pytest
from czi_writer import planes, write_czi
from nd2_writer import write_nd2, z_loop
from support import FAILED, HAS_ITK, assert_same, noise, write_stack

VOXELS = noise((1, 1, 3, 5, 7))
LIF = b"\x70\0\0\0\x25\0\0\0\x2a\x10\0\0\0" + "<LMSDataContainer".encode("utf-16-le")


@pytest.mark.parametrize(
    "extension", [".tif", ".h5", ".czi", ".nd2"] + HAS_ITK * [".nrrd", ".mha", ".nii", ".mrc"]
)
def test_the_contents_outrank_the_name(voxkiln, extension):
    path = Path("a" + extension)
    if extension == ".h5":
        with h5py.File(path, "w") as file:
            file["data"] = VOXELS
    elif extension == ".czi":
        write_czi(path, planes(VOXELS))
    elif extension == ".nd2":
        write_nd2(path, VOXELS[0, 0, ..., None], [z_loop(3)])
    else:
        write_stack("in.tif", VOXELS)
        voxkiln("run", "in.tif", path)
    assert not any("its contents" in notice for notice in voxkiln.info(path)["notices"])
    for name in ("no extension", "wrong.czi" if extension == ".tif" else "wrong.tif"):
        path = path.rename(name)
        assert_same(voxkiln.result(path), VOXELS)
        assert any("its contents" in notice for notice in voxkiln.info(path)["notices"])


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("a.LIF", b"anything", "not a Leica file"),
        ("a.tif", LIF, "not a Leica file"),
        ("a.oib", b"\xd0\xcf\x11\xe0", "not an OIB"),
        ("a.dat", b"OLYMPUSRAWFORMAT", "Olympus OIR"),
        ("a_R3D", bytes(96) + b"\xa0\xc0", "cut short"),
        ("a.tif", b"GIF89a", ["GIF", "Fiji"]),
        ("a.tif.gz", b"\x1f\x8b\x08\0", "unpack"),
        ("a.czi", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.czi", b"some text", "not a CZI"),
        ("a.nd2", b"some text", "not an ND2"),
        ("a.h5", b"some text", "not an HDF5"),
        ("a.xyz", b"some text", ["Voxkiln reads", ".czi"]),
    ],
    ids=range(12),
)
def test_what_is_not_read_is_named(voxkiln, name, contents, words):
    Path(name).write_bytes(contents)
    voxkiln.fails(FAILED, "info", name, saying=words)


@pytest.mark.parametrize(("name", "words"), [("a.vsi", "Olympus VSI"), ("a.ims", "before Imaris 5.5")])
def test_a_format_that_only_looks_like_tiff(voxkiln, name, words):
    write_stack("a.tif", VOXELS)
    voxkiln.fails(FAILED, "info", Path("a.tif").rename(name), saying=words)
