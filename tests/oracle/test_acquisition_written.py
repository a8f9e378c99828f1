"""Place, time, content and optics in our TIFFs and stores, as other programs and we read them."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import test_imagej
import tifffile
from acquisition_support import (
    DOWNWARDS,
    ORIGIN,
    STAMPS,
    UPRIGHT,
    assert_same_acquisition,
    near,
    write_placed,
)
from support import DATA, PYPI_PYTHON, SPACING, assert_same, noise, write_stack
from test_zarr_reading import edit, write_image, zarr

OUTPUTS = ["out.tif", "out.ome.tif", "out.ome.zarr"]
CROP = ["--crop", "1:3,2:8,4:11"]
CROPPED = np.add(ORIGIN, np.multiply([1, 2, 4], SPACING)).tolist()
OBJECTIVE = ["--set", "na=1.2", "--set", "immersion_index=1.33", "--set", "pinhole=1.5"]


def stated(name):
    """The steps, origin and interval in a file's standard fields. They are None where it has none."""
    if name.endswith(".zarr"):
        (image,) = zarr.open(name, mode="r").attrs["multiscales"]
        scale, shift = image["datasets"][0]["coordinateTransformations"]
        interval = scale["scale"][0] if image["axes"][0].get("unit") == "second" else None
        return scale["scale"][2:], shift["translation"][2:], interval
    with tifffile.TiffFile(name) as file:
        if file.is_ome:
            pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
            plane = pixels.find("{*}Plane")
            origin = [0 if plane is None else float(plane.get(f"Position{axis}", 0)) for axis in "ZYX"]
            steps = [float(pixels.get(f"PhysicalSize{axis}", 1)) for axis in "ZYX"]
            return steps, origin, pixels.get("TimeIncrement") and float(pixels.get("TimeIncrement"))
        header = file.imagej_metadata
        ratios = [file.pages[0].tags[axis + "Resolution"].value for axis in "YX"]
    steps = [header.get("spacing", 1), *(length / pixels for pixels, length in ratios)]
    origin = [-header.get(axis + "origin", 0) * step for axis, step in zip("zyx", steps, strict=True)]
    return steps, origin, header.get("finterval")


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("source", ["generated", "golgi_timelapse.tif"])
def test_the_interval_is_kept(voxkiln, source, name):
    if source == "generated":
        tifffile.imwrite(
            "in.tif", noise((3, 9, 11)), imagej=True, metadata={"axes": "TYX", "finterval": 59.86}
        )
    elif DATA is None:
        pytest.skip("VOXKILN_TEST_DATA is not set")
    voxkiln("run", "in.tif" if source == "generated" else DATA / source, name)
    assert stated(name)[2] == voxkiln.info(name)["frame_interval_s"] == 59.86
    assert "59.86" in voxkiln("info", name).stdout


@pytest.mark.parametrize("name", OUTPUTS)
def test_what_is_unknown_stays_unknown(voxkiln, name):
    write_stack("in.tif", noise((4, 2, 3, 9, 11)))
    voxkiln("run", "in.tif", name)
    assert stated(name) == ([1, 1, 1], [0, 0, 0], None)
    assert_same_acquisition(voxkiln.info(name), voxkiln.info("in.tif"))
    assert voxkiln.info(name)["frame_interval_s"] is None


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("unit", ["micrometer", None])
def test_a_translation_is_kept(voxkiln, name, unit):
    write_image("in.zarr", noise((2, 3, 9, 11)), "tzyx", [30, 2, 0.5, 0.5], unit)
    shift = {"type": "translation", "translation": [0, 100, 200, 300]}
    edit(
        "in.zarr/.zattrs",
        lambda a: a["multiscales"][0]["datasets"][0]["coordinateTransformations"].append(shift),
    )
    voxkiln("run", "in.zarr", name)
    assert stated(name) == ([2, 0.5, 0.5], [100, 200, 300], None)
    info = voxkiln.info(name)
    assert info["origin_um" if unit else "origin_without_unit"] == [100, 200, 300]
    assert_same_acquisition(info, voxkiln.info("in.zarr"))


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("z_step", [2, -2])
def test_all_comes_back_after_a_crop(voxkiln, name, z_step):
    write_placed("in.tif", z_step=z_step)
    corrections = [*OBJECTIVE, "--set", "content=intensity,mask"]
    voxkiln("run", "in.tif", name, *CROP, *corrections)
    origin = [ORIGIN[0] + z_step, *CROPPED[1:]]
    assert_same_acquisition(voxkiln.info(name), voxkiln.info("in.tif", *corrections) | {"origin_um": origin})
    # Only OME-XML can say that z runs down. Elsewhere the crop lies on an export of the whole.
    assert stated(name) == (list(SPACING), origin if name == "out.ome.tif" else CROPPED, 2)


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize(
    ("spacing", "origin"), [((None, None, None), [1, 2, 4]), ((None, 0.5, 0.25), [1, 1, 1])]
)
def test_a_crop_counts_voxels_where_their_size_is_unknown(voxkiln, name, spacing, origin):
    write_stack("in.tif", noise((3, 9, 11)), spacing)
    voxkiln("run", "in.tif", name, *CROP)
    assert stated(name)[1] == origin
    info = voxkiln.info(name)
    assert info["spacing_um"] == list(spacing)
    assert info["origin_um"][1:] == [step and 1 for step in spacing[1:]]


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_turned_stack_is_shown_over_its_source(voxkiln, name):
    write_placed("in.tif")
    voxkiln("run", "in.tif", "mirrored." + name, "--step", "affine matrix=1,0,0,0,0,1,0,0,0,0,-1,10")
    assert stated("mirrored." + name)[1] == list(ORIGIN)

    voxkiln("run", "in.tif", name, *CROP, "--set", "direction=1,0,0,0,0,-1,0,1,0")
    assert stated(name)[1] == CROPPED
    info = voxkiln.info(name)
    assert info["direction"] == [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    assert info["origin_um"] == [CROPPED[0], ORIGIN[1] - 4 * SPACING[2], ORIGIN[2] + 2 * SPACING[1]]


READ_WITH_OME_TYPES = """
import sys, ome_types
ome_types.validate_xml(sys.argv[1])
print(ome_types.from_xml(sys.argv[1]).model_dump_json())
"""


def test_ome_types_reads_and_validates_our_xml(voxkiln):
    if not PYPI_PYTHON or subprocess.run([PYPI_PYTHON, "-c", "import ome_types"], check=False).returncode:
        pytest.skip("VOXKILN_PYPI_PYTHON does not name an interpreter with ome-types")
    write_placed("in.tif")
    voxkiln("run", "in.tif", "out.ome.tif", *CROP, *OBJECTIVE)
    Path("out.xml").write_text(tifffile.tiffcomment("out.ome.tif"), "utf-8")
    ome = json.loads(subprocess.check_output([PYPI_PYTHON, "-c", READ_WITH_OME_TYPES, "out.xml"]))
    (image,) = ome["images"]
    pixels = image["pixels"]
    assert ome["instruments"][0]["objectives"][0]["lens_na"] == 1.2
    assert image["objective_settings"]["refractive_index"] == 1.33
    assert (pixels["significant_bits"], pixels["time_increment"], pixels["time_increment_unit"]) == (
        12,
        2,
        "s",
    )
    keys = ["acquisition_mode", "excitation_wavelength", "emission_wavelength", "emission_wavelength_unit"]
    assert [[channel[key] for key in keys] for channel in pixels["channels"]] == [
        ["LaserScanningConfocalMicroscopy", 488, 520, "nm"],
        ["MultiPhotonMicroscopy", 920, 610, "nm"],
    ]
    assert len(pixels["planes"]) == 4 * 2 * 2
    for plane in pixels["planes"]:
        assert [plane["position_" + axis] for axis in "zyx"] == [
            CROPPED[0] + 2 * plane["the_z"],
            *CROPPED[1:],
        ]
        assert (plane["delta_t"], plane["position_x_unit"]) == (near(STAMPS[plane["the_t"]]), "µm")


def test_very_many_planes_keep_their_place_and_times_in_a_short_xml(voxkiln):
    write_placed("in.tif", (4, 2, 1300, 2, 2), z_step=-2)
    voxkiln("run", "in.tif", "out.ome.tif")
    assert tifffile.tiffcomment("out.ome.tif").count("<Plane ") == 5
    change_text("out.ome.tif", "voxkiln/stack", "other")
    info = voxkiln.info("out.ome.tif")
    assert (info["origin_um"], info["direction"], info["time_stamps_s"]) == (
        list(ORIGIN),
        DOWNWARDS,
        near(STAMPS),
    )


@test_imagej.pytestmark
def test_imagej_itself_agrees_on_origin_and_interval(voxkiln):
    write_placed("in.tif")
    voxkiln("run", "in.tif", "out.tif", *CROP)
    for name, zero in [("up.tif", 3), ("up0.tif", 0)]:
        metadata = {"axes": "ZYX", "unit": "um", "spacing": 2, "yorigin": zero, "zorigin": 1, "inverty": True}
        tifffile.imwrite(name, noise((2, 9, 11)), imagej=True, resolution=(4, 2), metadata=metadata)
    names = ["up.tif", "up0.tif", "out.tif"]
    for name, (facts, _) in zip(names, test_imagej.read_with_imagej(names), strict=True):
        origin = [float(number) for number in facts["origin"].split()]
        assert voxkiln.info(name)["origin_um"] == near(origin), name
    assert (origin, facts["interval"]) == (near(CROPPED), "2.0 sec")


def change_text(path, old, new):
    text = tifffile.tiffcomment(path)
    assert old in text
    tifffile.tiffcomment(path, text.replace(old, new).encode())


def change_store(key, index, value):
    def change(attributes):
        transforms = attributes["multiscales"][0]["datasets"][0]["coordinateTransformations"]
        transforms[key == "translation"][key][index] = value

    edit("out.ome.zarr/.zattrs", change)


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("out.tif", ("xorigin=-224002", "xorigin=-4"), {"origin_um": [*ORIGIN[:2], 1], "direction": UPRIGHT}),
        ("out.tif", ("origin=", "other="), {"origin_um": [None] * 3}),
        ("out.tif", ("finterval=2", "finterval=7"), {"frame_interval_s": 7, "time_stamps_s": None}),
        ("out.tif", ("finterval=2\n", ""), {"frame_interval_s": None, "time_stamps_s": None}),
        ("out.tif", ("spacing=2", "spacing=3"), {"spacing_um": [3, 0.5, 0.25], "direction": UPRIGHT}),
        ("out.tif", ("voxkiln={", "voxkiln={{"), {"origin_um": list(ORIGIN), "emission_um": [None, None]}),
        ("out.ome.tif", ('PositionX="56000.5"', 'PositionX="1"'), {"origin_um": [*ORIGIN[:2], 1]}),
        ("out.ome.tif", ('Wavelength="520"', 'Wavelength="530"'), {"emission_um": [0.53, 0.61]}),
        ("out.ome.zarr", ("translation", slice(2, 5), [0, 0, 0]), {"origin_um": [None] * 3}),
        ("out.ome.zarr", ("scale", 0, 7), {"frame_interval_s": 7, "time_stamps_s": None}),
        ("out.ome.zarr", ("scale", 4, 1), {"spacing_um": [2, 0.5, 1], "direction": UPRIGHT}),
    ],
    ids=str,
)
def test_what_another_program_has_changed_goes_before_our_note(voxkiln, name, change, expected):
    write_placed("in.tif", z_step=-2)
    voxkiln("run", "in.tif", name)
    if name.endswith(".zarr"):
        change_store(*change)
    else:
        change_text(name, *change)
    info = voxkiln.info(name)
    assert {key: info[key] for key in expected} == expected


def test_a_note_for_another_size_is_ignored(voxkiln):
    voxels = write_placed("in.tif")
    voxkiln("run", "in.tif", "out.tif", "--set", "content=labels")
    with tifffile.TiffFile("out.tif") as file:
        header = file.pages[0].description
    halved = voxels.swapaxes(1, 2)[..., ::2, ::2].reshape(24, 5, 6)
    tifffile.imwrite("half.tif", halved, description=header, resolution=(2, 1), metadata=None)
    info = voxkiln.info("half.tif")
    assert (info["spacing_um"], info["content"]) == ([2, 1, 0.5], ["intensity"] * 2)


@pytest.mark.parametrize("content", ["intensity,mask", "labels,intensity", "mask,labels"])
def test_a_pyramid_blends_only_intensities_and_lies_in_place(voxkiln, content):
    voxels = write_placed("in.tif", (1, 2, 1, 8, 600))
    voxkiln("run", "in.tif", "out.ome.zarr", "--set", f"content={content}")
    store = zarr.open("out.ome.zarr", mode="r")
    for c, kind in enumerate(content.split(",")):
        plane = voxels[0, c, 0]
        means = (plane.reshape(4, 2, 300, 2).sum((1, 3)) + 2) // 4
        assert_same(store["1"][0, c, 0], means.astype("uint16") if kind == "intensity" else plane[::2, ::2])
    assert ("image-label" in store.attrs) == ("intensity" not in content)
    levels = store.attrs["multiscales"][0]["datasets"]
    assert len(levels) == 3
    for level, dataset in enumerate(levels):
        middle = (2**level - 1) / 2 if "intensity" in content else 0
        expected = np.add(ORIGIN, np.multiply([0, middle, middle], SPACING)).tolist()
        assert dataset["coordinateTransformations"][1]["translation"] == [0, 0, *expected]
    assert voxkiln.info("out.ome.zarr")["content"] == content.split(",")
