"""Folders and patterns of planes."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from support import FAILED, as_tczyx, assert_same, noise, write_stack
from tiff_support import channels_of, write_pages

FOLDER = Path("Größe 5µm 細胞 [1]")
STACK = noise((12, 6, 7))


def write_files(names, voxels):
    for name, part in zip(names, voxels, strict=True):
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        write_pages(FOLDER / name, part)


def notices(voxkiln, path=FOLDER):
    return " ".join(voxkiln.info(path)["notices"])


@pytest.mark.parametrize("path", [FOLDER, f"{FOLDER}/", FOLDER / "*", FOLDER / "z*.tif"], ids=str)
def test_natural_order_among_stray_files(voxkiln, path):
    write_files([f"z{z}.tif" for z in range(1, 12)] + ["Z12.TIF"], STACK)
    write_files(["MAX_z.tif", "thumbnails/z13.tif"], noise((2, 3, 3)))
    for name in ["._z1.tif", ".DS_Store", "Thumbs.db", "z13.txt", "z3.tif.bak", "zero.tif"]:
        (FOLDER / name).write_text("not a plane")
    assert_same(voxkiln.result(path)[0, 0], STACK)
    assert "Left out" in notices(voxkiln, path)


@pytest.mark.parametrize(
    "names",
    [
        ["a.tif", "B.tif", "c.tif", "d2.tif", "d10.tif"],
        ["s1.tif", "s2.tif", "s3.tif"],
        ["cam 12.59.58.tif", "cam 12.59.59.tif", "cam 13.00.00.tif"],
        ["z0.tif", "z5.tif", "z10.tif"],
        [f"z_{z / 2:.1f}um.tif" for z in range(8)],
        [f"cell {z / 4:g}um.tif" for z in range(9)],
        [f"z{z * 0.333:.2f}.tif" for z in range(7)],
        [f"z{z}.tif" for z in range(-3, 4)],
        [f"a_z_{z / 2}.tif" for z in range(-3, 4)],
        [f"z-{z}.tif" for z in range(1, 4)],
        [f"{z}nm.tif" for z in (400, 500, 600)],
        ["z0.tif", "z2.tif", "z5.tif", "z7.tif"],
        ["at 1017_n1.tif", "at 1155_n2.tif", "at 1420_n3.tif"],
        ["day 1_007.tif", "day 1_008.tif", "day 2_009.tif"],
        ["t0_z1_88ms.tif", "t0_z2_7ms.tif", "t0_z3_1ms.tif"],
    ],
    ids=lambda names: names[0],
)
def test_other_names_are_z(voxkiln, names):
    write_files(names, STACK[: len(names)])
    assert_same(voxkiln.result(FOLDER)[0, 0], STACK[: len(names)])
    assert_same(voxkiln.result(FOLDER, "--axes", "TYX")[:, 0, 0], STACK[: len(names)])


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("Series003_t{t}_z{z:02}_ch{c:02}.tif", [None, None]),
        ("s_C{c:03}Z{z:03}T{t:03}.tif", [None, None]),
        ("cell_ch{c}_{t}_{z}.tiff", [None, None]),
        ("img_{t:09}_{name}_{z:03}.tif", ["Cy5 640", "DAPI"]),
        ("run_w{c}{name}_t{t}_z{z}.TIF", ["Cy5 640", "DAPI"]),
        ("time {t}/channel={c}/plane-{z}.tif", [None, None]),
    ],
)
def test_counters_in_the_names(voxkiln, form, names):
    voxels = STACK.reshape(2, 2, 3, 6, 7)
    places = np.ndindex(2, 2, 3)
    write_files([form.format(t=t, c=c, z=z + 9, name=["Cy5 640", "DAPI"][c]) for t, c, z in places], STACK)
    assert_same(voxkiln.result(FOLDER / "**" / "*" if "/" in form else FOLDER), voxels)
    assert [name for name, _ in channels_of("result.ome.tif")] == names


def test_a_stack_for_each_time_point(voxkiln):
    voxels = noise((3, 2, 5, 6, 7))
    FOLDER.mkdir()
    for t, frame in enumerate(voxels):
        write_stack(FOLDER / f"stack{t}.ome.tif", frame, (2, 0.5, 0.25), compression="zlib")
    assert_same(voxkiln.result(FOLDER, "--crop", "1:,2:,3:"), voxels[..., 1:, 2:, 3:])
    assert voxkiln.info(FOLDER)["spacing_um"] == [2, 0.5, 0.25]


def test_colour_planes(voxkiln):
    voxels = noise((2, 6, 7, 3), "uint8")
    FOLDER.mkdir()
    for z, plane in enumerate(voxels):
        tifffile.imwrite(FOLDER / f"{z}.tif", plane, photometric="rgb")
    assert_same(voxkiln.result(FOLDER), as_tczyx(voxels, "ZYXC"))


def test_stage_positions_and_other_acquisitions_are_series(voxkiln):
    write_files([f"b_pos{p}_z{z}.tif" for p in (1, 2) for z in range(4)], STACK[:8])
    write_files([f"a_z{z}.tif" for z in range(4)], STACK[8:])
    for series in range(3):
        assert_same(voxkiln.result(FOLDER, "--series", series)[0, 0], STACK[4 * series : 4 * series + 4])
    assert "3 series" in notices(voxkiln)


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        ([f"z{z}.tif" for z in (0, 1, 2, 4, 5, 6)], "'z3.tif'"),
        ([f"plane {z:03}.tif" for z in (5, 15, 20, 25)], "'plane 010.tif'"),
        ([f"{z}.tif" for z in (8, 9, 11)], "'10.tif'"),
        ([f"img_{t}_{z}.tif" for t in range(3) for z in range(3)][:-1], "'img_2_2.tif'"),
        ([f"img_{t}_{z}.tif" for t in range(2) for z in range(3) if z != t], "'img_0_0.tif'"),
        ([f"img_{t:09}_DAPI_000.tif" for t in (0, 1, 3)], "'img_000000002_DAPI_000.tif'"),
        ([f"z_{z:.1f}um.tif" for z in (0, 0.5, 1.5, 2)], "'z_1.0um.tif'"),
        ([f"z{z}.tif" for z in (-3, -1, 0, 1)], "'z-2.tif'"),
        (["at 1017_n1.tif", "at 1155_n2.tif", "at 1420_n4.tif"], "'at *_n3.tif'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_gap_in_the_numbers_is_refused_unless_allowed(voxkiln, names, missing):
    write_files(names, STACK[: len(names)])
    voxkiln.fails(FAILED, "info", FOLDER, saying=[missing + " is missing", "--allow-gaps"])
    assert_same(voxkiln.result(FOLDER, "--allow-gaps").squeeze(), STACK[: len(names)])
    assert missing in " ".join(voxkiln.info(FOLDER, "--allow-gaps")["notices"])


def test_wavelengths_are_channels(voxkiln):
    write_files([f"cell_{laser}nm_z{z}.tif" for laser in (405, 488, 561) for z in range(4)], STACK)
    assert_same(voxkiln.result(FOLDER)[0], STACK.reshape(3, 4, *STACK.shape[1:]))


def test_a_gap_does_not_put_another_series_first(voxkiln):
    write_files([f"{dye}_z{z}.tif" for dye in ("dapi", "gfp") for z in range(5)], STACK[:10])
    (FOLDER / "dapi_z2.tif").unlink()
    voxkiln.fails(FAILED, "info", FOLDER, saying="'dapi_z2.tif' is missing")


def test_a_missing_folder_is_a_gap(voxkiln):
    write_files([f"t{t}/z{z}.tif" for t in (0, 1, 3) for z in range(2)], STACK[:6])
    voxkiln.fails(FAILED, "info", FOLDER / "t*/*.tif", saying="t2/z*.tif' is missing")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["t1_z1.tif", "t1_z2.tif", "t2_z1.tif"], "'t2_z2.tif' is missing"),
        (["z1.tif", "z2.tif", "z02.tif"], ["z2.tif", "z02.tif", "same place"]),
    ],
)
def test_a_place_with_no_file_or_two(voxkiln, names, words):
    write_files(names, STACK[:3])
    voxkiln.fails(FAILED, "info", FOLDER, saying=words)


@pytest.mark.parametrize(
    "odd", [STACK[0, 1:], STACK[0].astype("int16"), STACK[:2]], ids=["size", "type", "pages"]
)
def test_a_plane_that_does_not_fit(voxkiln, odd):
    write_files(["z1.tif", "z2.tif", "z3.tif"], [STACK[0], odd, STACK[2]])
    voxkiln.fails(FAILED, "info", FOLDER, saying=["z2.tif", "differ"])


def test_a_plane_that_is_cut_short(voxkiln):
    write_files(["z1.tif", "z2.tif"], STACK[:2])
    (FOLDER / "z2.tif").write_bytes((FOLDER / "z2.tif").read_bytes()[:-1])
    voxkiln.fails(FAILED, "info", FOLDER, saying=["z2.tif", "cut short"])


def test_nothing_to_read(voxkiln):
    FOLDER.mkdir()
    voxkiln.fails(FAILED, "info", FOLDER, saying="without TIFF")
    voxkiln.fails(FAILED, "info", FOLDER / "*.tif", saying="no TIFF file, picture or DICOM slice matches")


def test_a_plane_is_never_overwritten(voxkiln):
    write_files(["z1.tif", "z2.tif"], STACK[:2])
    voxkiln.fails(FAILED, "run", FOLDER / "*.tif", FOLDER / "z2.tif", "--overwrite", saying="input")


def test_more_planes_than_a_process_may_have_open(voxkiln):
    resource = pytest.importorskip("resource")
    voxels = noise((150, 2, 3))
    write_files([f"{z}.tif" for z in range(150)], voxels)
    result = voxkiln.call(
        "run", FOLDER, "out.tif", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    assert result.returncode == 0, result.stderr
    assert_same(tifffile.imread("out.tif"), voxels)
