"""Listing and choosing OpenCL devices, and life without any."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from support import BAD_USAGE, FAILED, assert_same, noise, offer_two_devices, read_tiff, write_stack


def devices(voxkiln, *options):
    return json.loads(voxkiln("devices", "--json", *options).stdout)


def save_preferences(voxkiln, text):
    folder = voxkiln.home / ".config" / "voxkiln"
    folder.mkdir(parents=True)
    (folder / "preferences.json").write_text(text)


def test_listing(voxkiln):
    listed = devices(voxkiln)
    device = listed["devices"][listed["chosen"]]
    assert 0 < device["largest_allocation_bytes"] <= device["memory_bytes"]
    assert bool(device["image_formats"]) == device["has_images"]
    text = voxkiln("devices").stdout
    for fact in [listed["platforms"][device["platform"]]["name"], device["name"], listed["decided_by"]]:
        assert fact in text


def test_selftest_covers_every_operation(voxkiln):
    passed = [line.split()[1] for line in voxkiln("selftest").stdout.splitlines() if line.startswith("ok")]
    assert passed == [entry["name"] for entry in json.loads(voxkiln("ops", "--json").stdout)]


@pytest.fixture
def twins(voxkiln):
    offer_two_devices(voxkiln)
    listed = devices(voxkiln)
    pocl = [d for d in listed["devices"] if "Portable" in listed["platforms"][d["platform"]]["name"]]
    if len(pocl) != 2:
        pytest.skip("needs PoCL, which can pose as two devices")
    return pocl


def test_order_of_choice(voxkiln, twins):
    first, second = twins

    def expect(device, rule, *options):
        now = devices(voxkiln, *options)
        assert now["chosen"] == device["number"]
        assert rule in now["decided_by"]

    # From the weakest wish to the strongest, each against the one before.
    platform = first["platform"]
    voxkiln.env.update(gputools_id_platform=str(platform), gputools_id_device="1", gputools_use_gpu="0")
    expect(second, "gputools_")
    (voxkiln.home / ".gputools").write_text(f"id_platform = {platform}\nid_device = 0\nuse_gpu = 0\n")
    expect(first, ".gputools")
    save_preferences(voxkiln, json.dumps({"version": 1, "device": second["id"]}))
    expect(second, "preference")
    voxkiln.env["VOXKILN_DEVICE"] = str(first["number"])
    expect(first, "VOXKILN_DEVICE")
    expect(second, "--device", "--device", second["number"])


@pytest.mark.parametrize("asked_by", ["option", "variable", "preference"])
def test_two_devices_share_an_export(voxkiln, twins, asked_by):
    stack = write_stack("in.tif", noise((2, 1, 12, 40, 50)))
    numbers = [device["number"] for device in reversed(twins)]
    options = ["--device", "{},{}".format(*numbers)] if asked_by == "option" else []
    if asked_by == "variable":
        voxkiln.env["VOXKILN_DEVICE"] = "{}, {}".format(*numbers)
    if asked_by == "preference":
        saved = {"version": 1, "device": twins[1]["id"], "more_devices": [twins[0]["id"]]}
        save_preferences(voxkiln, json.dumps(saved))
    listed = devices(voxkiln, *options)
    assert [listed["chosen"], *listed["also_chosen"]] == numbers

    options += ["--step", "maximum size=3", "--memory", "160K"]
    command = ["batch", "in.tif", "out"] if asked_by == "variable" else ["run", "in.tif", "out/in.tif"]
    Path("out").mkdir()
    told = voxkiln(*command, *options).stderr
    tiles = {int(device): int(count) for count, device in re.findall(r"(\d+) on device (\d+)", told)}
    assert list(tiles) == numbers
    assert min(tiles.values()) > 0
    assert_same(read_tiff("out/in.tif"), ndimage.maximum_filter(stack, (1, 1, 3, 3, 3)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_gputools_file_as_notepad_saves_it(voxkiln, twins, encoding):
    text = f"ID_Platform = {twins[1]['platform']} \r\n  id_device=1\r\nUse_GPU = False\r\n"
    (voxkiln.home / ".gputools").write_bytes(text.encode(encoding))
    assert devices(voxkiln)["chosen"] == twins[1]["number"]


@pytest.mark.parametrize("device", ["99", "-1", "fastest"])
def test_a_device_that_does_not_exist(voxkiln, device):
    write_stack("in.tif", noise((3, 4, 5)))
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--step", "median size=3", "--device", device, saying=device
    )
    listing = voxkiln.call("devices", "--device", device)
    assert listing.returncode == BAD_USAGE
    assert "Device 0" in listing.stdout


def test_a_saved_device_that_is_gone_is_reported(voxkiln):
    write_stack("in.tif", noise((3, 4, 5)))
    save_preferences(voxkiln, '{"version": 1, "device": "sold last year"}')
    assert "saved device" in voxkiln("run", "in.tif", "out.tif", "--step", "median size=3").stderr


def test_damaged_preferences(voxkiln):
    save_preferences(voxkiln, "{")
    voxkiln.fails(FAILED, "selftest", saying=["preferences.json", "delete"])
    assert devices(voxkiln, "--device", 0)["chosen"] == 0


def test_a_misspelt_preference_is_named_even_when_a_device_is_given(voxkiln):
    write_stack("in.tif", noise((3, 4, 5)))
    save_preferences(voxkiln, '{"version": 1, "memroy": "1G"}')
    command = ["run", "in.tif", "out.tif", "--step", "median size=3"]
    voxkiln.fails(FAILED, *command, saying=["'memroy'", "'memory'"])
    assert "'memroy'" in voxkiln(*command, "--device", 0).stderr


def test_without_opencl(voxkiln):
    voxkiln.env["OCL_ICD_VENDORS"] = str(voxkiln.home)
    voxkiln.env.pop("OCL_ICD_FILENAMES", None)
    stack = write_stack("in.tif", noise((3, 4, 5)))
    assert voxkiln.info("in.tif")["shape"] == [1, 1, 3, 4, 5]
    assert_same(voxkiln.result("in.tif", "--dtype", "same"), stack)
    assert "gaussian" in voxkiln("ops").stdout
    assert devices(voxkiln) == {
        "platforms": [],
        "devices": [],
        "chosen": None,
        "also_chosen": [],
        "decided_by": None,
    }
    assert "pocl" in voxkiln("devices").stderr.lower()
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--step", "median size=3", saying="OpenCL")
    voxkiln.fails(FAILED, "selftest", saying="OpenCL")
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", "median size=-3", saying="size")


def test_a_cpu_with_small_work_groups(voxkiln):
    mask = np.zeros((9, 20, 150), "uint8")
    mask[2:7, 3:8, 10:15] = mask[4, 12, 140] = 100
    write_stack("in.tif", mask)
    voxkiln.env["POCL_MAX_WORK_GROUP_SIZE"] = "64"
    labels, _ = ndimage.label(mask, output="uint32")
    assert_same(voxkiln.result("in.tif", steps=["label"])[0, 0], labels)
    rays = voxkiln.result("in.tif", steps=["label", "star_distances rays=4"])[0]
    assert_same(rays.any(axis=0), mask > 0)
    voxkiln("run", "in.tif", "spots.csv", "--crop", ":,:,100:", "--step", "spots sigma=1 threshold=1")
    table = np.genfromtxt("spots.csv", delimiter=",", names=True)
    assert [table[axis] for axis in "zyx"] == [4, 12, 140]
