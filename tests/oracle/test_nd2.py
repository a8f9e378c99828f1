"""Nikon ND2."""

import zlib
from pathlib import Path

import numpy as np
import pytest
from nd2_writer import (
    LOSSLESS,
    LOSSY,
    PLAIN,
    phases_loop,
    position_loop,
    spectral_loop,
    time_loop,
    write_nd2,
    z_loop,
)
from support import FAILED, as_tczyx, assert_same, assert_spacing, noise

FORMS = ["binary", "zipped", "xml"]


def frames_of(stored):
    return stored.reshape(-1, *stored.shape[-3:])


@pytest.mark.parametrize("compression", [PLAIN, LOSSLESS])
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint16", 3), ("float32", 2)])
def test_five_axes_padded_rows_and_a_box(voxkiln, compression, dtype, channels):
    stored = noise((2, 3, 6, 7, channels), dtype)
    write_nd2("a.nd2", frames_of(stored), [time_loop(2), z_loop(3)], compression=compression)
    expected = as_tczyx(stored, "TZYXC")
    assert_same(voxkiln.result("a.nd2"), expected)
    assert_same(voxkiln.result("a.nd2", "--crop", "1:3,2:5,3:6"), expected[..., 1:3, 2:5, 3:6])


@pytest.mark.parametrize("form", FORMS)
def test_loops_and_metadata(voxkiln, form):
    stored = noise((3, 2, 2, 4, 5, 2))
    loops = [
        phases_loop([1, 5, 2], [1, 0, 1]),
        position_loop(["A1", "off", "細胞"], [1, 0, 1]),
        spectral_loop(2),
        z_loop(2, -1.5),
    ]
    channels = [('<a & "µ">', 0x0080FF, 1), ("GFP", 0x00FF00, 1)]
    write_nd2("a.nd2", frames_of(stored), loops, form=form, channels=channels)
    info = voxkiln.info("a.nd2")
    assert_spacing(info["spacing_um"], [1.5, 0.25, 0.25])
    assert info["series"] == ["A1", "細胞"]
    assert info["channel_names"] == ['<a & "µ">', "GFP"]
    assert info["channel_colours"] == ["#FF8000", "#00FF00"]
    for series in range(2):
        assert_same(voxkiln.result("a.nd2", "--series", series), as_tczyx(stored[:, series], "TZYXC"))


def test_time_inside_z(voxkiln):
    stored = noise((3, 2, 4, 5, 1))
    write_nd2("a.nd2", frames_of(stored), [z_loop(3, step=0.0, high=5.0), time_loop(2)])
    assert_same(voxkiln.result("a.nd2"), as_tczyx(stored, "ZTYXC"))
    assert_spacing(voxkiln.info("a.nd2")["spacing_um"], [2.5, 0.25, 0.25])


def test_colour_keeps_its_stored_order(voxkiln):
    stored = noise((1, 4, 5, 3), "uint8")
    write_nd2("a.nd2", stored, channels=[("", 0, 3)], picture={"bCalibrated": False})
    assert_same(voxkiln.result("a.nd2"), as_tczyx(stored, "TYXC"))
    info = voxkiln.info("a.nd2")
    assert info["channel_names"] == ["blue", "green", "red"]
    assert info["channel_colours"] == ["#0000FF", "#00FF00", "#FF0000"]
    assert info["spacing_um"] == [None] * 3


def test_frames_without_a_loop_are_time(voxkiln):
    stored = noise((3, 4, 5, 1))
    write_nd2("a.nd2", stored)
    assert_same(voxkiln.result("a.nd2"), as_tczyx(stored, "TYXC"))
    assert "taken as time points" in voxkiln.info("a.nd2")["notices"][0]
    assert_same(voxkiln.result("a.nd2", "--axes", "ZYX"), as_tczyx(stored, "ZYXC"))


def test_a_stopped_experiment_gives_its_complete_time_points(voxkiln):
    stored = noise((3, 3, 4, 5, 1))
    write_nd2("a.nd2", frames_of(stored)[:8], [time_loop(10), z_loop(3)])
    assert_same(voxkiln.result("a.nd2"), as_tczyx(stored[:2], "TZYXC"))
    assert "2 of its 10 time points" in voxkiln.info("a.nd2")["notices"][0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"omit": [5]}, "5 of 6 planes"),
        ({"compression": LOSSY}, ["lossy", "NIS-Elements"]),
        ({"attributes": {"uiHeight": 2**30}}, "cut short"),
        ({"attributes": {"uiHeight": 2**30}, "compression": LOSSLESS}, "cut short"),
        ({"attributes": {"uiWidth": 100}}, "damaged"),
        ({"loops": [z_loop(2**30)]}, "6 of 1073741824 planes"),
        ({"loops": [time_loop(2**31), z_loop(2**31)]}, "damaged"),
    ],
    ids=str,
)
def test_refusals(voxkiln, options, words):
    write_nd2("a.nd2", noise((6, 4, 5, 1)), **{"loops": [time_loop(2), z_loop(3)], **options})
    voxkiln.fails(FAILED, "info", "a.nd2", saying=words)


def test_a_damaged_frame_is_refused(voxkiln):
    frames = np.ones((1, 4, 6, 1), "uint16")
    write_nd2("a.nd2", frames, compression=LOSSLESS)
    packed = zlib.compress(frames.tobytes())
    Path("a.nd2").write_bytes(Path("a.nd2").read_bytes().replace(packed, packed[:-1] + b"\xff"))
    voxkiln.fails(FAILED, "run", "a.nd2", "out.tif", saying="damaged")


def test_the_old_jpeg_2000_form_is_named(voxkiln):
    Path("a.nd2").write_bytes(b"\0\0\0\x0cjP  \r\n\x87\n" + bytes(100))
    voxkiln.fails(FAILED, "info", "a.nd2", saying=["old ND2", "JPEG 2000", "Fiji"])
