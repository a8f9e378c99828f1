"""Olympus, DeltaVision, ICS, PIC, MetaMorph ND, NDTiff, ScanImage, BigDataViewer and plate readers."""

import csv
import re
import shutil
from pathlib import Path

import h5py
import microscope_writers as writers
import numpy as np
import pytest
import tifffile
from support import FAILED, as_tczyx, assert_same, assert_spacing, cut, from_pypi, noise

VOXELS = noise((3, 2, 4, 6, 9))
OTHER = noise(VOXELS.shape, seed=1)


def assert_read(voxkiln, path, voxels, spacing, *options):
    assert_same(voxkiln.result(path, *options), voxels)
    assert_same(voxkiln.result(path, "--crop", "1:,2:5,3:", *options), voxels[..., 1:, 2:5, 3:])
    info = voxkiln.info(path, *options)
    assert_spacing(info["spacing_um"], spacing)
    return info


def tells(info, words):
    return any(words in notice for notice in info["notices"])


@pytest.mark.parametrize("kind", ["oib", "oif"])
def test_olympus(voxkiln, kind):
    path = Path("a." + kind).absolute()
    getattr(writers, "write_" + kind)(path, VOXELS)
    info = assert_read(voxkiln, path, VOXELS, [0.84, 0.3, 0.2])
    assert (info["channel_names"], info["frame_interval_s"]) == (["Dye 0", "Dye 1"], 1.5)
    assert info["optics"][1]["emission_um"] == 0.521
    assert_same(as_tczyx(from_pypi(f"import oiffile; result = oiffile.imread('{path}')"), "CZTYX"), VOXELS)


def test_olympus_stopped_or_with_a_lost_plane(voxkiln):
    writers.write_oif(Path("a.oif"), VOXELS, left_out=[(2, 1, 3)])
    assert tells(assert_read(voxkiln, "a.oif", VOXELS[:2], [0.84, 0.3, 0.2]), "2 of 3 time points")
    Path("a.oif.files/s_C001Z004T003.tif").unlink()
    voxkiln.fails(FAILED, "info", "a.oif", saying="s_C001Z004T003.tif")


@pytest.mark.parametrize(
    ("sequence", "order", "axes"), [(0, "<", "CTZYX"), (1, ">", "TZCYX"), (2, "<", "TCZYX")]
)
def test_deltavision(voxkiln, sequence, order, axes):
    writers.write_deltavision(Path("a.dv"), VOXELS, sequence, order)
    info = assert_read(voxkiln, "a.dv", VOXELS, [0.5, 0.1, 0.1])
    assert (info["channel_names"], info["frame_interval_s"]) == (["525 nm", "605 nm"], 4)
    assert [info["optics"][1][key] for key in ("na", "excitation_um", "emission_um")] == [1.42, 0.57, 0.605]
    assert info["origin_um"] == pytest.approx([30, 200 - 0.25, 100 - 0.4])
    assert_same(as_tczyx(from_pypi("import mrc; result = mrc.imread('a.dv').astype('u2')"), axes), VOXELS)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("ch t z y x", {}),
        ("t z y x ch", {"compression": "gzip"}),
        ("t ch z y x", {"version": 1, "order": ">"}),
        ("t ch z y x", {"version": 1, "compression": "gzip"}),
    ],
)
def test_ics(voxkiln, axes, options):
    order = [["t", "ch", "z", "y", "x"].index(name) for name in axes.split()]
    sensor = [
        "type IncohConfMicr IncohConfMicr",
        "s_params Channels 2",
        "s_params PinholeRadius 0.305 0.305",
        "s_params LambdaEm 500 600",
        "s_params NumAperture 1.2",
    ]
    writers.write_ics(
        Path("a.ics"), VOXELS.transpose(order), axes, lines=["sensor " + line for line in sensor], **options
    )
    info = assert_read(voxkiln, "a.ids" if options.get("version") else "a.ics", VOXELS, [0.4, 0.1, 0.1])
    assert info["frame_interval_s"] == 3
    assert [(each["modality"], each["pinhole_airy"]) for each in info["optics"]] == [
        ("confocal", pytest.approx(1.2)),
        ("confocal", pytest.approx(1)),
    ]


def test_ics_cannot_name_files_outside_its_folder(voxkiln):
    Path("inner").mkdir()
    Path("secret").write_bytes(VOXELS.tobytes())
    writers.write_ics(Path("inner/a.ics"), VOXELS, lines=["source file ../secret", "source offset 0"])
    voxkiln.fails(FAILED, "info", "inner/a.ics", saying="outside its folder")


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_bio_rad(voxkiln, dtype):
    voxels = noise((3, 6, 7), dtype)
    writers.write_pic(Path("a.pic"), voxels)
    assert_same(
        voxkiln.result("a.pic"),
        as_tczyx(
            from_pypi("import SimpleITK as s; result = s.GetArrayFromImage(s.ReadImage('a.pic'))"), "ZYX"
        ),
    )
    assert voxkiln.info("a.pic")["spacing_um"] == [None] * 3
    writers.write_pic(
        Path("a.pic"),
        voxels,
        ["AXIS_2 001 0 0.2 microns", "AXIS_3 001 0 0.3 microns", "AXIS_4 011 0 1 RGB channel"],
    )
    assert_same(voxkiln.result("a.pic"), as_tczyx(voxels, "CYX"))
    assert_spacing(voxkiln.info("a.pic")["spacing_um"], [None, 0.3, 0.2])


def test_metamorph(voxkiln):
    writers.write_nd(Path("run 1.nd"), [OTHER, VOXELS])
    shutil.copy("run 1_w1488-laser_s1_t1.TIF", "run 1_w1488-laser_s2_t1_thumb_3.tif")
    shutil.copy("run 1_w1488-laser_s1_t1.TIF", "run 10_w1488-laser_s2_t1.TIF")
    info = assert_read(voxkiln, "run 1.nd", VOXELS, [0.75, None, None], "--series", 1)
    assert (info["series"], info["channel_names"]) == (["Well 0", "Well 1"], ["488 laser", "489 laser"])
    Path("run 1_w2489-laser_s1_t3.TIF").unlink()
    assert tells(assert_read(voxkiln, "run 1.nd", OTHER[:2], [0.75, None, None]), "2 of 3 time points")
    Path("run 1_w1488-laser_s2_t1.TIF").unlink()
    voxkiln.fails(FAILED, "info", "run 1.nd", "--series", 1, saying="incomplete")


def test_a_channel_at_one_plane_is_not_data_elsewhere(voxkiln):
    writers.write_nd(Path("a.nd"), [VOXELS], single_plane=[1])
    expected = VOXELS.copy()
    expected[:, 1, [0, 1, 3]] = 0
    assert tells(assert_read(voxkiln, "a.nd", expected, [0.75, None, None]), "only at plane 2")
    voxkiln("run", "a.nd", "a.csv", "--step", "statistics")
    assert np.genfromtxt("a.csv", delimiter=",", names=True)["mean"][1] == pytest.approx(
        VOXELS[0, 1, 2].mean()
    )


def ndtiff_planes(is_taken=lambda *_: True):
    return [
        ({"position": name, "time": t, "z": z - 2, "channel": ("GFP", "DAPI")[c]}, voxels[t, c, z])
        for t, c, z in writers.planes_of(VOXELS)
        for name, voxels in [("left", OTHER), ("right", VOXELS)]
        if is_taken(t, c, z)
    ]


def test_ndtiff_in_two_files(voxkiln):
    folder = Path("run")
    folder.mkdir()
    writers.write_ndtiff(folder, ndtiff_planes()[:21])
    writers.write_ndtiff(folder, ndtiff_planes()[21:], "a_NDTiffStack_1.tif")
    for path in (folder, folder / "a_NDTiffStack_1.tif"):
        info = assert_read(voxkiln, path, VOXELS, [2, 0.5, 0.5], "--series", 1)
        assert (info["series"], info["channel_names"]) == (
            ["position left", "position right"],
            ["GFP", "DAPI"],
        )
    cut(folder / "a_NDTiffStack_1.tif", -20)
    voxkiln.fails(FAILED, "info", folder, "--series", 1, saying="cut short")


def test_a_channel_at_every_other_time_point(voxkiln):
    writers.write_ndtiff(Path(), ndtiff_planes(lambda t, c, _: (t, c) != (1, 1)))
    expected = OTHER.copy()
    expected[1, 1] = 0
    assert tells(assert_read(voxkiln, "a_NDTiffStack.tif", expected, [2, 0.5, 0.5]), "one time point in 2")


def test_a_plane_in_the_middle_is_lost_and_not_left_out(voxkiln):
    writers.write_ndtiff(Path(), ndtiff_planes(lambda *plane: plane != (1, 0, 2)))
    voxkiln.fails(FAILED, "info", "a_NDTiffStack.tif", saying="23 of 24 planes")


SCAN = {
    "hChannels.channelSave": "[1;3]",
    "hStackManager.actualNumSlices": 4,
    "hStackManager.zs": "[10 13 16 19]",
    "hRoiManager.imagingFovUm": "[-9 -9;9 -9;9 9;-9 9]",
}


def test_scanimage_volumes_with_flyback_in_several_files(voxkiln):
    settings = {
        **SCAN,
        "hStackManager.stackMode": "'fast'",
        "hStackManager.numFramesPerVolume": 4,
        "hStackManager.numFramesPerVolumeWithFlyback": 5,
    }
    pages = np.concatenate([VOXELS, OTHER[:, :, :1]], axis=2).transpose(0, 2, 1, 3, 4).reshape(-1, 6, 9)
    writers.write_scanimage("a_00001_00001.tif", pages[:14], settings)
    writers.write_scanimage("a_00001_00002.tif", pages[14:], settings, first=7)
    info = assert_read(voxkiln, "a_00001_00002.tif", VOXELS, [3, 3, 2])
    assert (info["channel_names"], info["frame_interval_s"]) == (
        ["Channel 1", "Channel 3"],
        pytest.approx(0.5),
    )
    Path("a_00001_00001.tif").unlink()
    assert tells(assert_read(voxkiln, "a_00001_00002.tif", VOXELS[2:], [3, 3, 2]), "a part of it is missing")


def test_scanimage_repeats_each_slice_of_a_slow_stack(voxkiln):
    settings = {**SCAN, "hStackManager.framesPerSlice": 6, "hScan2D.logAverageFactor": 2}
    writers.write_scanimage("a.tif", VOXELS.transpose(2, 0, 1, 3, 4).reshape(-1, 6, 9), settings)
    assert_read(voxkiln, "a.tif", VOXELS, [3, 3, 2])


@pytest.mark.parametrize("n5", [None, "gzip", "raw"])
def test_bigdataviewer(voxkiln, n5):
    writers.write_bdv(Path("a.xml"), [OTHER, VOXELS], n5)
    info = assert_read(voxkiln, "a.xml" if n5 else "a.h5", VOXELS, [2, 0.5, 0.5], "--series", 1)
    assert (info["series"], info["channel_names"]) == (["tile 0", "tile 1"], ["488", "489"])
    assert info["origin_um"] == [0, 0, 50]
    assert len(info["levels"]) == 2


def test_the_n5_that_the_tests_write_is_what_zarr_reads(tmp_path):
    zarr = pytest.importorskip("zarr")
    writers.write_n5_array(tmp_path / "a.n5/cells", VOXELS[0, 0], (2, 4, 5), "raw")
    assert_same(
        zarr.open_array(zarr.N5Store(str(tmp_path / "a.n5")), mode="r", path="cells")[...], VOXELS[0, 0]
    )


def test_bigdataviewer_without_its_xml_is_unsigned_unless_it_names_a_type(voxkiln):
    writers.write_bdv(Path("a.xml"), [VOXELS])
    Path("a.xml").unlink()
    assert_same(voxkiln.result("a.h5", "--series", 1), VOXELS[:, 1:])
    with h5py.File("a.h5", "a") as file:
        file["s00"].attrs["dataType"] = "int16"
    assert_same(voxkiln.result("a.h5"), VOXELS[:, :1].view("int16"))


@pytest.mark.parametrize("part", [np.s_[:], np.s_[:1, :1, :1], np.s_[:1, :, :1], np.s_[:, :1]])
def test_opera(voxkiln, part):
    Path("plate/Images").mkdir(parents=True)
    writers.write_harmony_plate(
        Path("plate/Images"), {(2, 3, 1): OTHER[part], (2, 4, 1): VOXELS[part], (2, 4, 2): OTHER[part]}
    )
    assert_same(voxkiln.result("plate", "--series", 1), VOXELS[part])
    info = voxkiln.info("plate")
    times, _, depth = VOXELS[part].shape[:3]
    assert info["series"] == ["B03 field 1", "B04 field 1", "B04 field 2"]
    assert_spacing(info["spacing_um"], [2 if depth > 1 else None, 0.3, 0.3])
    assert (info["channel_names"][0], info["optics"][0]["na"], info["frame_interval_s"]) == (
        "Dye 0",
        0.8,
        60 if times > 1 else None,
    )


@pytest.mark.parametrize("maker", ["ImageXpress", "CellVoyager"])
def test_other_plate_readers(voxkiln, maker):
    for well, voxels in [("A01", OTHER), ("C01", VOXELS)]:
        for number, (t, c, z) in enumerate(writers.planes_of(voxels)):
            guid = f"{number * 99991:08X}-1A2B-4C3D-9E8F-{number:012X}"
            names = {
                "ImageXpress": f"TimePoint_{t + 1}/ZStep_{z + 1}/My plate_{well}_s2_w{c + 1}{guid}.tif",
                "CellVoyager": f"My plate_{well}_T{t + 1:04}F002L01A{c + 3:02}Z{z + 1:02}C{c + 1:02}.tif",
            }
            path = Path("plate", names[maker])
            path.parent.mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(path, voxels[t, c, z])
            tifffile.imwrite(path.with_name(f"My plate_{well}_s2_w1_thumb{guid}.tif"), voxels[t, c, z, :2])
    assert_same(voxkiln.result("plate", "--series", 1), VOXELS)
    assert voxkiln.info("plate")["series"] == ["A01 field 2", "C01 field 2"]


def test_a_field_that_has_lost_a_channel_does_not_renumber_the_others(voxkiln):
    Path("plate").mkdir()
    for well, channel, value in [
        ("B03", 1, 10),
        ("B03", 2, 20),
        ("B04", 2, 30),
        ("B05", 1, 40),
        ("B05", 2, 50),
    ]:
        tifffile.imwrite(f"plate/p_{well}_s1_w{channel}.tif", np.full((4, 5), value, "uint16"))
    done = voxkiln.call("batch", "plate", "out", "--step", "statistics", "--table", "all.csv")
    assert done.returncode == FAILED
    assert "p_B04_s1_w1.tif" in done.stderr
    with Path("all.csv").open(newline="") as table:
        found = [(row["series_name"], row["c"], float(row["mean"])) for row in csv.DictReader(table)]
    assert found == [
        ("B03 field 1", "0", 10),
        ("B03 field 1", "1", 20),
        ("B05 field 1", "0", 40),
        ("B05 field 1", "1", 50),
    ]
    assert tells(voxkiln.info("plate", "--series", 1, "--allow-gaps"), "1 of the 2 files")


def test_assumed_optics_are_named(voxkiln):
    writers.write_oif(Path("a.oif"), VOXELS)
    told = voxkiln("run", "a.oif", "out.tif", "--step", "wiener na=0.75 weight=0.1").stderr
    assert re.search("assumes.* immersion_index=1.515", told)
