"""--pages and --set, against NumPy's reshaping and the arithmetic of the units."""

import numpy as np
import pytest
import tifffile
from support import BAD_USAGE, as_tczyx, assert_same, noise, write_stack

PAGES = noise((30, 6, 7))


def setting(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


@pytest.fixture
def pages(voxkiln):
    tifffile.imwrite("pages.tif", PAGES, metadata=None, photometric="minisblack")
    return "pages.tif"


@pytest.fixture
def channels(voxkiln):
    write_stack("in.tif", noise((3, 2, 4, 5, 6)), (2.0, 0.5, 0.25))
    return "in.tif"


@pytest.mark.parametrize(
    ("text", "axes", "counts"),
    [
        ("Z=15,C=2", "ZC", (15, 2)),
        ("C=2,Z=15", "CZ", (2, 15)),
        (" t = 3 , z=5,c=2", "TZC", (3, 5, 2)),
        ("Z=5,T=?,C=2", "ZTC", (5, 3, 2)),
        ("T=30", "T", (30,)),
    ],
)
def test_pages_are_split_slowest_first(voxkiln, pages, text, axes, counts):
    expected = as_tczyx(PAGES.reshape(*counts, 6, 7), axes + "YX")
    assert_same(voxkiln.result(pages, "--pages", text), expected)
    assert_same(voxkiln.result(pages, "--pages", text, "--crop", ":,1:4,2:"), expected[..., 1:4, 2:])
    assert voxkiln.info(pages, "--pages", text)["notices"] == []


def test_pages_leave_colours_and_named_channels_alone(voxkiln):
    colours = noise((6, 5, 7, 3), "uint8")
    tifffile.imwrite("rgb.tif", colours, metadata=None, photometric="rgb")
    expected = as_tczyx(colours.reshape(2, 3, 5, 7, 3), "TZYXC")
    assert_same(voxkiln.result("rgb.tif", "--pages", "T=2,Z=3"), expected)
    named = noise((2, 6, 5, 7))
    write_stack("in.tif", named, (2.0, 0.5, 0.5), metadata={"Channel": {"Name": ["a", "b"]}})
    expected = as_tczyx(named.reshape(2, 2, 3, 5, 7), "CTZYX")
    assert_same(voxkiln.result("in.tif", "--pages", "T=2,Z=3"), expected)
    info = voxkiln.info("in.tif", "--pages", "T=2,Z=3")
    assert (info["channel_names"], info["spacing_um"]) == (["a", "b"], [2, 0.5, 0.5])
    assert voxkiln.info("in.tif", "--pages", "T=6")["spacing_um"] == [None, 0.5, 0.5]


def test_pages_in_a_batch(voxkiln, pages):
    voxkiln("batch", pages, "out", "--pages", "Z=?,C=2", "--format", ".ome.tif")
    assert voxkiln.info("out/pages.ome.tif")["shape"] == [1, 2, 15, 6, 7]
    # Other pages make it another job, whose result is not there yet.
    other = voxkiln.call("batch", pages, "out", "--pages", "C=2,Z=?", "--format", ".ome.tif")
    assert other.returncode == 1
    assert "--overwrite" in other.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Z=5,C=2", "has 30 and not 10"),
        ("Z=?,C=4", "not a multiple of 4"),
        *[(text, "Z=5,C=2") for text in ["", "Z", "Z=0", "X=30", "Z=5,Z=6", "Z=?,C=?", "Z=2.5,C=12", "=30"]],
        (f"Z={2**62},C={2**62}", "Z=5,C=2"),
    ],
)
def test_pages_that_do_not_fit(voxkiln, pages, text, words):
    voxkiln.fails(BAD_USAGE, "info", pages, "--pages", text, saying=words)


def test_a_guess_names_the_options_that_correct_it(voxkiln, pages):
    for output in voxkiln("info", pages).stdout, voxkiln("run", pages, "out.tif").stderr:
        assert "taken as Z. If that is wrong, name the axes (--axes) or count the pages (--pages)." in output


def test_what_a_file_does_not_say_is_null(voxkiln, pages):
    info = voxkiln.info(pages)
    for key in "direction", "frame_interval_s", "time_stamps_s", "significant_bits", "na", "recorded":
        assert info[key] is None
    assert (info["origin_um"], info["content"], info["emission_um"]) == ([None] * 3, ["intensity"], [None])


@pytest.mark.parametrize(
    ("pairs", "key", "expected"),
    [
        (["interval=2min"], "frame_interval_s", 120),
        (["Interval = 500 ms"], "frame_interval_s", 0.5),
        (["interval=1.5h"], "frame_interval_s", 5400),
        (["interval=7"], "frame_interval_s", 7),
        (["origin=0,-120.5,3mm"], "origin_um", [0, -120.5, 3000]),
        (["direction=-2,0,0, 0,0,1, 0,1,0"], "direction", [[-1, 0, 0], [0, 0, 1], [0, 1, 0]]),
        (["emission=520nm"], "emission_um", [0.52, 0.52]),
        (["emission=0.52µm, 610"], "emission_um", [0.52, 0.61]),
        (["emission@1=0.61"], "emission_um", [None, 0.61]),
        (["emission@0=unknown", "emission=520nm"], "emission_um", [None, 0.52]),
        (["content@1=Labels"], "content", ["intensity", "labels"]),
        (["na=1.4"], "na", 1.4),
        (["na=1.4,1.2"], "na", None),
        (["significant_bits=12"], "significant_bits", 12),
    ],
)
def test_properties_as_people_type_them(voxkiln, channels, pairs, key, expected):
    assert voxkiln.info(channels, *setting(*pairs))[key] == expected


def test_info_shows_the_optics(voxkiln, channels):
    options = setting(
        "modality=Spinning disk",
        "immersion_index=1.33",
        "excitation@1=561nm",
        "pinhole=1.5AU",
        "origin=1,2,3",
    )
    assert voxkiln.info(channels, *options)["optics"][1] == {
        "modality": "spinning_disk",
        "na": None,
        "immersion_index": 1.33,
        "excitation_um": 0.561,
        "emission_um": None,
        "pinhole_airy": 1.5,
        "significant_bits": None,
    }
    shown = " ".join(voxkiln("info", channels, *options).stdout.split())
    for words in "Origin 1, 2, 3 um (z, y, x)", "Microscope spinning_disk", "Excitation unknown, 561nm":
        assert words in shown


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("emision=520nm", "did you mean 'emission'"),
        ("emission", "KEY=VALUE"),
        ("emission=", "such as 520nm"),
        ("emission=520um", "such as 520nm"),
        ("emission=1,2,3", "one for each channel"),
        ("emission@2=520nm", "channels 0 to 1"),
        ("na@0=1,4", "point for decimals"),
        ("na=nan", "such as 1.4"),
        ("interval@0=1s", "whole stack"),
        ("interval=0", "above 0"),
        ("interval=2m", "2min"),
        ("origin=1,2", "three positions"),
        ("origin=1,2,inf", "three positions"),
        ("direction=1,0,0,1,0,0,0,0,1", "flattens nothing"),
        ("content=complex", "uint16"),
        ("significant_bits=17", "1 to 16"),
        ("pinhole=50um", "Airy units"),
        ("recorded=none", "must be all"),
    ],
)
def test_faulty_properties_are_named(voxkiln, channels, pair, words):
    voxkiln.fails(BAD_USAGE, "info", channels, "--set", pair, saying=words)


def test_a_property_that_is_set_twice(voxkiln, channels):
    voxkiln.fails(BAD_USAGE, "info", channels, *setting("na=1", "NA=1.2"), saying="twice")


def test_properties_change_no_voxel(voxkiln, channels):
    np.testing.assert_array_equal(voxkiln.result(channels, "--set", "na=1"), noise((3, 2, 4, 5, 6)))
