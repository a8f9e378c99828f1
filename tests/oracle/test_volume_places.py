"""Place and time in NIfTI, NRRD, MetaImage and MRC, against nibabel, SimpleITK, pynrrd and mrcfile.

Matrices here are 4 x 4, from x, y, z indices to a space that leads left, back and up, unless they are RAS.
"""

import io
import itertools
import json
import subprocess
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import BAD_USAGE, DATA, HAS_ITK, PYPI_PYTHON, assert_same, noise, write_stack
from test_volume_formats import STACK, write_metaimage, write_nrrd

pytestmark = pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
needs_pypi = pytest.mark.skipif(PYPI_PYTHON is None, reason="VOXKILN_PYPI_PYTHON is not set")
needs_data = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")

TO_RAS = np.diag([-1, -1, 1, 1])
STEPS = [0.2, 0.3, 1.5]
CROP = ["--crop", "1:4,2:,3:8"]
CORNER = nibabel.affines.from_matvec(np.eye(3), [3, 2, 1])
MASK = ["--step", "threshold value=30000"]
WITH_ANY_PLACE = [".nii", ".nrrd", ".mha"]


def placed(turn, origin=(10, -20.5, 30)):
    return nibabel.affines.from_matvec(np.asarray(turn) * STEPS, origin)


OBLIQUE = placed(Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix() * [1, -1, 1])


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-6)


def scaled(matrix, factor):
    return np.diag([factor, factor, factor, 1]) @ matrix


def our_matrix(info, unit="um"):
    suffix = "um" if unit else "without_unit"
    vectors = np.array(info["direction"]) * info[f"spacing_{suffix}"]
    return nibabel.affines.from_matvec(vectors[::-1, ::-1], info[f"origin_{suffix}"][::-1])


def found_by_others(*names):
    script = Path(__file__).with_name("read_places.py")
    return json.loads(subprocess.check_output([PYPI_PYTHON, script, *map(str, names)]))


def write_placed(name, matrix, unit="mm"):
    def numbers(values, separator):
        return separator.join(str(float(value)) for value in values)

    vectors, origin = matrix[:3, :3].T, matrix[:3, 3]
    steps = np.linalg.norm(vectors, axis=1)
    if name.endswith(".nii"):
        image = nibabel.Nifti1Image(STACK.T, TO_RAS @ matrix)
        image.set_qform(image.affine, "scanner")
        image.header.set_xyzt_units({"um": "micron", "m": "meter"}.get(unit, unit or "unknown"))
        image.to_filename(name)
    elif name.endswith(".nrrd"):
        directions = " ".join(f"({numbers(vector, ',')})" for vector in vectors)
        lines = ["space: LPS", f"space directions: {directions}", f"space origin: ({numbers(origin, ',')})"]
        write_nrrd(name, STACK.tobytes(), *lines, *(["space units:" + f' "{unit}"' * 3] if unit else []))
    else:
        lines = [
            f"TransformMatrix = {numbers((vectors / steps[:, None]).flat, ' ')}",
            f"Offset = {numbers(origin, ' ')}",
            f"ElementSpacing = {numbers(steps, ' ')}",
        ]
        write_metaimage(name, STACK.tobytes(), *lines, *([f"DistanceUnits = {unit}"] if unit else []))
    return name


def mrc_matrix(name):
    """In ångströms, as MRC2014 describes it, for a cell with right angles."""
    with mrcfile.open(name) as file:
        header = file.header
        along = np.eye(3)[:, [header.mapc - 1, header.mapr - 1, header.maps - 1]]
        vectors = np.diag(file.voxel_size.tolist()) @ along
        start = vectors @ [header.nxstart, header.nystart, header.nzstart]
        return nibabel.affines.from_matvec(vectors, start + header.origin.tolist())


def assert_valid_mrc(name):
    findings = io.StringIO()
    assert mrcfile.validate(name, findings), findings.getvalue()


@pytest.mark.parametrize("extension", WITH_ANY_PLACE)
@pytest.mark.parametrize(("unit", "size"), [("um", 1), ("mm", 1e3), ("m", 1e6), ("", 1)])
def test_reading_a_place(voxkiln, extension, unit, size):
    info = voxkiln.info(write_placed("in" + extension, OBLIQUE, unit))
    assert_near(scaled(our_matrix(info, unit), 1 / size), OBLIQUE)
    if not unit:
        assert info["spacing_um"] == info["origin_um"] == [None] * 3


@needs_pypi
@pytest.mark.parametrize("unit", ["mm", ""])
@pytest.mark.parametrize("source", WITH_ANY_PLACE)
def test_a_cropped_mask_lies_on_its_source(voxkiln, source, unit):
    name = write_placed("in" + source, OBLIQUE, unit)
    masks = ["mask" + extension for extension in WITH_ANY_PLACE]
    for mask in masks:
        voxkiln("run", name, mask, *MASK, *CROP)
    found = found_by_others(name, *masks)
    assert_near(found[name]["itk"], OBLIQUE)
    for mask in masks:
        assert_near(found[mask]["itk"], OBLIQUE @ CORNER)
    assert_near(found["mask.nrrd"]["pynrrd"], OBLIQUE @ CORNER)
    assert found["mask.nrrd"]["units"] == [unit] * 3
    image = nibabel.load("mask.nii")
    assert_near(image.affine, TO_RAS @ OBLIQUE @ CORNER)
    assert image.header.get_xyzt_units()[0] == (unit or "unknown")


def turns():
    """Every way to trade and mirror the axes."""
    for order, signs in itertools.product(
        itertools.permutations(range(3)), itertools.product([1, -1], repeat=3)
    ):
        yield np.eye(3)[:, order] * signs


def test_a_qform_holds_every_turn(voxkiln):
    for turn in [*turns(), *Rotation.random(8, random_state=1).as_matrix()]:
        image = nibabel.Nifti1Image(STACK.T, None)
        image.set_qform(placed(turn), "scanner")
        image.to_filename("in.nii")
        assert_near(our_matrix(voxkiln.info("in.nii"), ""), TO_RAS @ placed(turn))
        voxkiln("run", "in.nii", "out.nii", "--overwrite")
        header = nibabel.load("out.nii").header
        for field in "pixdim", "qoffset_x", "qoffset_y", "qoffset_z":
            assert_near(header[field], image.header[field])
        # A half turn has two quaternions, which differ in their sign.
        ours, theirs = (
            np.array([each[f"quatern_{part}"] for part in "bcd"]) for each in (header, image.header)
        )
        is_half_turn = np.isclose(theirs @ theirs, 1)
        assert_near(ours * (np.sign(ours @ theirs) if is_half_turn else 1), theirs)


@pytest.mark.parametrize("order", ["<", ">"])
def test_a_nifti_keeps_its_affine(voxkiln, order):
    image = nibabel.Nifti1Image(STACK.T, placed(np.eye(3)), nibabel.Nifti1Header(endianness=order))
    image.header.set_xyzt_units("mm")
    image.to_filename("in.nii")
    voxkiln("run", "in.nii", "out.nii")
    np.testing.assert_array_equal(nibabel.load("out.nii").affine, nibabel.load("in.nii").affine)
    assert nibabel.load("out.nii").header.get_xyzt_units()[0] == "mm"


@needs_pypi
def test_a_sheared_nifti_opens_in_itk(voxkiln):
    sheared = placed([[1, 0, 0], [0, 1, 0.6], [0, 0, 0.8]])
    voxkiln("run", write_placed("in.nrrd", sheared), "out.nii")
    assert_near(nibabel.load("out.nii").affine, TO_RAS @ sheared)
    assert_near(found_by_others("out.nii")["out.nii"]["origin"], sheared[:3, 3])


@needs_data
def test_a_real_nifti_keeps_its_affine(voxkiln):
    voxkiln("run", DATA / "anatomical.nii", "out.nii")
    source, result = nibabel.load(DATA / "anatomical.nii"), nibabel.load("out.nii")
    np.testing.assert_array_equal(result.get_sform(), source.get_sform())
    np.testing.assert_array_equal(result.get_qform(), source.get_qform())
    assert result.header.get_xyzt_units()[0] == "mm"


@needs_data
@needs_pypi
@pytest.mark.parametrize("name", ["anatomical.nii", "head_mr.nrrd", "lung_ct.mha"])
def test_real_files_stay_in_place(voxkiln, name):
    results = ["out" + extension for extension in WITH_ANY_PLACE]
    for result in results:
        voxkiln("run", DATA / name, result, *CROP)
        assert voxkiln.info(result)["spacing_um"] == voxkiln.info(DATA / name)["spacing_um"]
    found = found_by_others(DATA / name, *results)
    for result in results:
        assert_near(found[result]["itk"], found[str(DATA / name)]["itk"] @ CORNER)


@pytest.mark.parametrize("extension", [*WITH_ANY_PLACE, ".mrc"])
def test_a_spacing_without_a_unit_is_kept(voxkiln, extension):
    write_placed("in.nrrd", placed(np.eye(3), (0, 0, 0)), "")
    assert ("without a unit" in voxkiln("run", "in.nrrd", "out" + extension).stderr) == (extension == ".mrc")
    info = voxkiln.info("out" + extension)
    assert (info["spacing_um"], info["spacing_without_unit"]) == ([None] * 3, STEPS[::-1])
    assert "1.5 x 0.3 x 0.2 (z, y, x) without a unit" in voxkiln("info", "out" + extension).stdout


@pytest.mark.parametrize(
    ("space", "signs"),
    [("right-anterior-superior", [-1, -1, 1]), ("LAS", [1, -1, 1]), ("scanner-xyz", [1, 1, 1])],
)
def test_nrrd_spaces(voxkiln, space, signs):
    lines = ["space directions: (0.2,0,0) (0,0.3,0) (0,0,1.5)", "space origin: (10,-20.5,30)"]
    write_nrrd("in.nrrd", STACK.tobytes(), f"space: {space}", *lines)
    assert_near(our_matrix(voxkiln.info("in.nrrd"), ""), np.diag([*signs, 1]) @ placed(np.eye(3)))


@needs_pypi
@pytest.mark.parametrize("centre", ["cell", "node"])
def test_nrrd_axis_mins(voxkiln, centre):
    lines = ["spacings: 0.2 0.3 1.5", "axis mins: 10 -20.5 30", "centers:" + f" {centre}" * 3]
    write_nrrd("in.nrrd", STACK.tobytes(), *lines)
    assert_near(our_matrix(voxkiln.info("in.nrrd"), ""), found_by_others("in.nrrd")["in.nrrd"]["itk"])


def test_nrrd_with_time_and_a_unit_for_each_component(voxkiln):
    lines = [
        "dimension: 4",
        "sizes: 9 7 5 2",
        "space: right-anterior-superior-time",
        "kinds: space space space time",
        "space directions: (0,300,0,0) (0.2,0,0,0) (0,0,0.0015,0) (0,0,0,250)",
        "space origin: (1,2000,0.003,500)",
        'space units: "um" "nm" "mm" "ms"',
    ]
    write_nrrd("in.nrrd", STACK.tobytes() * 2, *lines)
    info = voxkiln.info("in.nrrd")
    assert (info["spacing_um"], info["origin_um"]) == ([1.5, 0.2, 0.3], [3, -2, -1])
    assert info["direction"] == [[1, 0, 0], [0, 0, -1], [0, -1, 0]]
    assert (info["frame_interval_s"], info["time_stamps_s"]) == (0.25, [0.5, 0.75])


@needs_pypi
def test_a_plane_stays_a_plane_and_a_slice_keeps_its_height(voxkiln):
    lines = ["space dimension: 2", "space directions: (0,0.2) (-0.3,0)", "space origin: (4,5)"]
    write_nrrd("plane.nrrd", STACK[0].tobytes(), "dimension: 2", "sizes: 9 7", *lines)
    write_placed("stack.nrrd", placed(np.eye(3)), "")
    for extension in WITH_ANY_PLACE:
        voxkiln("run", "plane.nrrd", "a" + extension)
        voxkiln("run", "stack.nrrd", "b" + extension, "--crop", "2:3,:,:")
    found = found_by_others(*(name + extension for name in "ab" for extension in WITH_ANY_PLACE))
    for extension in WITH_ANY_PLACE:
        assert_near(found["a" + extension]["origin"], [4, 5])
        assert_near(np.array(found["a" + extension]["itk"])[:2, :2], [[0, -0.3], [0.2, 0]])
        assert_near(found["b" + extension]["origin"], [10, -20.5, 33])


@pytest.mark.parametrize("order", itertools.permutations([1, 2, 3]))
@pytest.mark.parametrize("field", ["origin", "start"])
def test_an_mrc_keeps_its_axes_and_origin(voxkiln, order, field):
    with mrcfile.new("in.map", STACK) as file:
        header = file.header
        header.mapc, header.mapr, header.maps = order
        header.mx, header.my, header.mz = np.array(STACK.shape[::-1])[np.argsort(order)]
        file.voxel_size = (10, 20, 30)
        if field == "origin":
            header.origin = (100, -55.5, 7)
        else:
            header.nxstart, header.nystart, header.nzstart = 4, -2, 11
    source = mrc_matrix("in.map")
    assert_near(scaled(our_matrix(voxkiln.info("in.map")), 1e4), source)
    assert "place" not in voxkiln("run", "in.map", "mask.mrc", *MASK, *CROP).stderr
    assert_near(mrc_matrix("mask.mrc"), source @ CORNER)
    assert_valid_mrc("mask.mrc")
    with mrcfile.open("mask.mrc") as file:
        np.testing.assert_array_equal(file.data, STACK[1:4, 2:, 3:8] > 30000)
    voxkiln("run", "in.map", "out.nii")
    assert_near(scaled(TO_RAS @ nibabel.load("out.nii").affine, 1e4), source)


def test_an_mrc_keeps_the_angles_of_its_cell(voxkiln):
    with mrcfile.new("in.map", STACK) as file:
        file.voxel_size = 10
        file.header.cellb = (80, 100, 120)
    z, y, x = np.array(voxkiln.info("in.map")["direction"]).T
    assert_near(np.degrees(np.arccos([y @ z, x @ z, x @ y])), [80, 100, 120])
    assert_near([*x, y[0]], [0, 0, 1, 0])
    voxkiln("run", "in.map", "out.mrc")
    with mrcfile.open("out.mrc") as file:
        assert_near(file.header.cellb.tolist(), [80, 100, 120])


def test_a_turn_that_mrc_cannot_hold_is_named_and_comes_back(voxkiln):
    assert "mirrored or turned" in voxkiln("run", write_placed("in.nii", OBLIQUE), "out.mrc").stderr
    assert_valid_mrc("out.mrc")
    voxkiln("run", "out.mrc", "back.nii")
    assert_near(nibabel.load("back.nii").affine, TO_RAS @ OBLIQUE)


@pytest.mark.parametrize(
    ("unit", "seconds"), [("sec", 2.5), ("msec", 2.5e-3), ("usec", 2.5e-6), ("hz", None)]
)
def test_nifti_time_units(voxkiln, unit, seconds):
    image = nibabel.Nifti1Image(noise((4, 3, 2, 5)), np.eye(4))
    image.header.set_zooms((1, 1, 1, 2.5))
    image.header.set_xyzt_units("mm", unit)
    image.to_filename("in.nii")
    assert voxkiln.info("in.nii")["frame_interval_s"] == seconds


@needs_pypi
@pytest.mark.parametrize("source", ["made", pytest.param("golgi_timelapse.tif", marks=needs_data)])
def test_a_time_lapse_keeps_its_interval(voxkiln, source):
    write_stack("in.tif", noise((3, 1, 5, 7, 9)), STEPS[::-1])
    arguments = ["in.tif", "--set", "interval=59.86"] if source == "made" else [DATA / source]
    results = ["out" + extension for extension in WITH_ANY_PLACE]
    for result in results:
        voxkiln("run", arguments[0], result, *arguments[1:], "--crop", ":,2:6,3:8")
        info = voxkiln.info(result)
        assert (round(info["frame_interval_s"], 2), info["notices"]) == (59.86, [])
    header = nibabel.load("out.nii").header
    assert (round(float(header["pixdim"][4]), 2), header.get_xyzt_units()[1]) == (59.86, "sec")
    found = found_by_others("out.nrrd", "out.mha")
    assert [round(each["steps"][3], 2) for each in found.values()] == [59.86, 59.86]
    assert found["out.nrrd"]["units"][3] == "s"


@pytest.mark.parametrize("extension", [*WITH_ANY_PLACE, ".mrc"])
def test_a_crop_of_an_uncalibrated_stack_gains_no_unit(voxkiln, extension):
    write_stack("in.tif", STACK)
    voxkiln("run", "in.tif", "out" + extension, *CROP)
    info = voxkiln.info("out" + extension)
    assert info["spacing_um"] == info["origin_um"] == [None] * 3
    assert info["origin_without_unit"] == [1, 2, 3]


def test_a_crop_lies_on_the_whole_where_z_is_unknown(voxkiln):
    write_stack("in.tif", STACK, (None, 0.5, 0.25))
    voxkiln("run", "in.tif", "whole.nii")
    voxkiln("run", "whole.nii", "part.nii", *CROP)
    whole = nibabel.load("whole.nii").affine
    assert_near(whole, TO_RAS @ np.diag([0.25, 0.5, 1, 1]))
    voxkiln("run", "in.tif", "direct.nii", *CROP)
    assert_near(nibabel.load("direct.nii").affine, whole @ CORNER)
    assert_near(nibabel.load("part.nii").affine, whole @ CORNER)


@pytest.mark.parametrize("moved", [placed(np.eye(3), (0, 0, 0)), placed(np.eye(3))])
def test_another_programs_move_outranks_our_note(voxkiln, moved):
    voxkiln("run", write_placed("in.nii", OBLIQUE, "um"), "out.nii", "--set", "na=1.2")
    image = nibabel.load("out.nii")
    nibabel.Nifti1Image(image.dataobj, TO_RAS @ moved, image.header).to_filename("moved.nii")
    assert voxkiln.info("moved.nii")["na"] == 1.2
    voxkiln("run", "moved.nii", "again.nii")
    assert_near(nibabel.load("again.nii").affine, TO_RAS @ moved)


def test_an_mrc_whose_origin_was_reset(voxkiln):
    voxkiln("run", write_placed("in.nrrd", placed(np.eye(3))), "out.mrc")
    with mrcfile.open("out.mrc", "r+") as file:
        file.header.origin = (0, 0, 0)
    assert voxkiln.info("out.mrc")["origin_um"] == [None] * 3


@pytest.mark.parametrize(
    "line", ["Offset = nan 0 0", "Offset = 1e300 0 0", "Offset = 1", "TransformMatrix = 1 0 0 1 0 0 0 0 1"]
)
def test_a_damaged_place_costs_no_voxels(voxkiln, line):
    write_metaimage("in.mha", STACK.tobytes(), line, "ElementSpacing = 0.2 0.3 1.5", "DistanceUnits = um")
    assert_same(voxkiln.result("in.mha")[0, 0], STACK)
    info = voxkiln.info("in.mha")
    assert info["spacing_um"] == STEPS[::-1]
    assert (info["origin_um"], info["direction"]) == ([None] * 3, None)
    assert "damaged" in info["notices"][0]


def test_a_voxel_size_gives_the_origin_its_unit(voxkiln):
    name = write_placed("in.mha", OBLIQUE, "")
    assert_near(our_matrix(voxkiln.info(name, "--spacing", "1.5mm,0.3mm,0.2mm")), scaled(OBLIQUE, 1e3))
    other = voxkiln.info(name, "--spacing", "1,1,1")
    assert_near(other["direction"], voxkiln.info(name)["direction"])
    assert "origin is left out" in other["notices"][0]
    voxkiln.fails(BAD_USAGE, "info", name, "--set", "origin=1mm,2mm,3mm", saying="--spacing")


def test_a_corrected_voxel_size_leaves_the_origin(voxkiln):
    info = voxkiln.info(write_placed("in.nrrd", OBLIQUE, "um"), "--spacing", "1,2,3")
    assert_near(our_matrix(info), OBLIQUE @ np.diag([*np.divide([3, 2, 1], STEPS), 1]))
