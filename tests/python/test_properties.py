"""Place, time, content, optics and the recorded region, from files and arrays through steps into files."""

import pickle

import numpy as np
import pytest
import tifffile
import voxkiln
from module_support import SPACING, assert_same, noise, write_stack
from voxkiln import Optics, Pipeline, Stack

LAPSE = noise((3, 2, 4, 9, 11))
TURN = [[-1, 0, 0], [0, 0, 1], [0, 1, 0]]
GIVEN = {
    "spacing": SPACING,
    "origin": (10, -20, 30),
    "direction": TURN,
    "interval": "1.5min",
    "content": {1: "labels"},
    "modality": "confocal",
    "na": 1.25,
    "emission": [0.5, "625nm"],
}


def assert_as_given(stack, corner=(0, 0, 0)):
    """`corner` is where its first voxel lay in the stack that GIVEN describes."""
    assert stack.spacing == SPACING
    np.testing.assert_allclose(stack.origin, GIVEN["origin"] + TURN @ np.multiply(corner, SPACING))
    np.testing.assert_allclose(stack.direction, TURN)
    np.testing.assert_allclose(stack.affine[:3, :3], np.multiply(TURN, SPACING))
    assert (stack.interval, stack.times) == (90, (0, 90, 180))
    assert (stack.content, stack.labels) == (("intensity", "labels"), False)
    assert stack.optics == tuple(Optics("confocal", 1.25, emission=each) for each in (0.5, 0.625))


def test_a_plain_array_knows_nothing():
    stack = Stack(LAPSE)
    assert (stack.origin, stack.direction, stack.interval, stack.times) == ((None,) * 3, None, None, None)
    assert (stack.content, stack.optics) == (("intensity",) * 2, (Optics(),) * 2)
    assert (stack.recorded, stack.recorded_mask().all()) == ("all", True)
    assert [Stack(LAPSE > 9).content[0], Stack(LAPSE, labels=True).content[0]] == ["mask", "labels"]
    assert Stack(LAPSE > 9).labels
    assert Stack(LAPSE[0, 0, 0], spacing=1, origin=(2, 3)).origin[1:] == (2, 3)


def test_properties_of_an_array_survive_steps_devices_and_pickling():
    stack = Stack(LAPSE, **GIVEN)
    assert_as_given(stack)
    assert_as_given(pickle.loads(pickle.dumps(stack)))
    assert_as_given(Stack(LAPSE // 2, like=stack))
    assert_as_given(voxkiln.to_device(Stack(LAPSE, **GIVEN)).to_stack())
    cropped = voxkiln.crop(stack, np.s_[1:, 2:, 3:], as_stack=True)
    assert_same(cropped.array, LAPSE[..., 1:, 2:, 3:])
    assert_as_given(cropped, (1, 2, 3))
    assert_as_given(voxkiln.crop(cropped, np.s_[1:, :, :], as_stack=True), (2, 2, 3))
    assert_as_given(voxkiln.crop(voxkiln.to_device(stack), np.s_[1:, 2:, 3:]), (1, 2, 3))
    assert_as_given(Pipeline().run(voxkiln.to_device(stack), crop=np.s_[1:, 2:, 3:]), (1, 2, 3))
    assert type(voxkiln.crop(stack, np.s_[1:, 2:, 3:])) is np.ndarray


def test_other_voxels_of_the_same_stack_keep_only_what_still_holds():
    labels = Stack(LAPSE[:, 0], axes="TZYX", labels=True, significant_bits=16, na=1)
    other = Stack(labels.array * 0.5, like=labels)
    assert (other.axes, other.content, other.optics) == ("TZYX", ("intensity",), (Optics(na=1),))
    assert Stack(labels.array > 0, like=labels).content == ("mask",)
    assert Stack(labels.array, like=labels, na="unknown").optics == (Optics(significant_bits=16),)


def test_the_labels_of_an_earlier_call_are_not_blended():
    boxes = np.zeros((4, 9, 11), "uint8")
    boxes[:, 1:3, 1:4] = boxes[:, 5:8, 6:9] = 200
    mask = voxkiln.threshold(boxes, value=100, as_stack=True)
    labels = voxkiln.label(mask, as_stack=True)
    assert (mask.content, mask.labels, labels.content) == (("mask",), True, ("labels",))
    for stack in [labels, Stack(labels.array.astype("int64"), like=labels)]:
        assert np.unique(voxkiln.zoom(stack, 1.7)).tolist() == [0, 1, 2]


def test_a_plain_array_may_join_a_stack_that_has_a_place():
    part = voxkiln.crop(Stack(LAPSE[0, 0], spacing=SPACING, origin=(1, 2, 3)), "1:,2:,3:", as_stack=True)
    for stack in [part, voxkiln.to_device(part)]:
        assert not np.asarray(voxkiln.subtract(stack, part.array)).any()


def test_what_a_file_says_is_shown_and_can_be_corrected():
    planes = [{"DeltaT": t, "PositionX": 7.0, "PositionY": 8.0} for t in (0.0, 2.0, 7.0) for _ in range(8)]
    planes = {key: [plane[key] for plane in planes] for key in planes[0]}
    planes |= {f"Position{axis}Unit": ["µm"] * 24 for axis in "XY"}
    write_stack("in.ome.tif", LAPSE, Plane=planes, Channel={"EmissionWavelength": [500.0, 625.0]})
    stack = voxkiln.open("in.ome.tif")
    assert (stack.times, stack.origin[1:]) == ((0, 2, 7), (8, 7))
    assert [each.emission for each in stack.optics] == [0.5, 0.625]
    assert voxkiln.median(pickle.loads(pickle.dumps(stack.to_stack())), as_stack=True).times == (0, 2, 7)
    corrected = voxkiln.open("in.ome.tif", **GIVEN)
    assert_as_given(corrected)
    assert_as_given(pickle.loads(pickle.dumps(corrected)))


@pytest.mark.parametrize("name", ["out.ome.tif", "out.ome.zarr"])
def test_a_saved_stack_opens_as_it_was(name):
    voxkiln.save(name, Stack(LAPSE, **GIVEN))
    assert_as_given(voxkiln.open(name))


def test_other_programs_read_the_saved_place_and_time():
    voxkiln.save("out.ome.tif", Stack(LAPSE, spacing=SPACING, origin=(10, -20, 30), interval=90))
    with tifffile.TiffFile("out.ome.tif") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    first = pixels["Plane"][0]
    assert (pixels["TimeIncrement"], first["PositionY"], first["PositionX"]) == (90, -20, 30)


def test_a_coarser_level_lies_on_the_finest():
    voxkiln.save("in.ome.zarr", Stack(noise((2, 300, 310)), spacing=SPACING, origin=(10, -20, 30)))
    assert voxkiln.open("in.ome.zarr").levels[1].origin == (10, -20 + 0.25, 30 + 0.125)


def test_the_corners_of_a_deskewed_stack_are_not_recorded():
    slab = Stack(np.full((6, 5, 12), 100, "uint16"), spacing=(1, 0.25, 0.25))
    result = pickle.loads(pickle.dumps(voxkiln.deskew(slab, angle=31.8, as_stack=True)))
    mask = result.recorded_mask()
    assert (result.recorded, mask.shape) == ("part", result.shape)
    assert mask[result.array == 100].all()
    assert not mask[result.array == 0].any()
    assert_same(voxkiln.to_device(result).recorded_mask(), mask)
    assert Stack(result.array, like=result, recorded="all").recorded_mask().all()


def test_unnamed_pages_are_split():
    voxels = noise((5, 2, 6, 7))
    with tifffile.TiffWriter("pages.tif") as file:
        for page in voxels.reshape(-1, 6, 7):
            file.write(page, metadata=None)
    for pages in [{"Z": 5, "C": 2}, "Z=5,C=2"]:
        assert_same(np.asarray(voxkiln.open("pages.tif", pages=pages)), voxels.swapaxes(0, 1))


def test_steps_may_change_the_channels_and_time_points():
    lapse = Stack(LAPSE, spacing=SPACING, emission=[0.5, 0.625])
    for stack in [lapse, voxkiln.to_device(lapse)]:
        second = voxkiln.select_channels(stack, keep=1, as_stack=True)
        assert_same(np.asarray(second), LAPSE[:, 1:])
        assert second.optics == (Optics(emission=0.625),)
        assert_same(np.asarray(voxkiln.merge_channels(second, stack)), LAPSE[:, [1, 0, 1]])
        assert_same(np.asarray(voxkiln.project(stack, axis="t")), LAPSE.max(0, keepdims=True))
    for first in [LAPSE[0, 0], voxkiln.to_device(LAPSE[0, 0])]:
        merged = voxkiln.merge_channels(first, LAPSE[0, 1], as_stack=True)
        assert merged.axes == "CZYX"
        assert_same(np.asarray(merged), LAPSE[0])


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "did you mean 'emission'", lambda: Stack(LAPSE, emision=0.5)),
        (ValueError, "one for each channel", lambda: Stack(LAPSE, emission=[0.5] * 3)),
        (ValueError, "channel that the stack lacks", lambda: Stack(LAPSE, na={2: 1})),
        (ValueError, "three positions", lambda: Stack(LAPSE, origin=(1, 2))),
        (ValueError, "three positions", lambda: Stack(LAPSE, origin=(1, 2, np.nan))),
        (ValueError, "flattens nothing", lambda: Stack(LAPSE, direction=np.ones((3, 3)))),
        (ValueError, "a time above 0", lambda: Stack(LAPSE, interval=0)),
        (ValueError, "shapes differ", lambda: Stack(LAPSE[1:], like=Stack(LAPSE))),
        (ValueError, "either spacing= or like=", lambda: Stack(LAPSE, like=Stack(LAPSE), spacing=1)),
        (ValueError, "c=2 from 0 to 1", lambda: Stack(LAPSE).recorded_mask(c=2)),
        (TypeError, "na= takes numbers", lambda: Stack(LAPSE, na=True)),
        (TypeError, "like= must be", lambda: Stack(LAPSE, like=LAPSE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(error, words, call):
    with pytest.raises(error, match=words):
        call()
