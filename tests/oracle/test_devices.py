"""Listing and choosing OpenCL devices, and life without any."""

import json

import pytest
from support import BAD_USAGE, FAILED, assert_same, noise, write_stack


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


def test_order_of_choice(voxkiln):
    voxkiln.env["POCL_DEVICES"] = "pthread pthread" if pocl_is_old(voxkiln) else "cpu cpu"
    listed = devices(voxkiln)
    pocl = [d for d in listed["devices"] if "Portable" in listed["platforms"][d["platform"]]["name"]]
    if len(pocl) != 2:
        pytest.skip("needs PoCL, which can pose as two devices")
    first, second = pocl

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


def pocl_is_old(voxkiln):
    """PoCL 4 renamed its driver."""
    return any(device["name"].startswith("pthread") for device in devices(voxkiln)["devices"])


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


def test_without_opencl(voxkiln):
    voxkiln.env["OCL_ICD_VENDORS"] = str(voxkiln.home)
    voxkiln.env.pop("OCL_ICD_FILENAMES", None)
    stack = write_stack("in.tif", noise((3, 4, 5)))
    assert voxkiln.info("in.tif")["shape"] == [1, 1, 3, 4, 5]
    assert_same(voxkiln.result("in.tif", "--dtype", "same"), stack)
    assert "gaussian" in voxkiln("ops").stdout
    assert devices(voxkiln) == {"platforms": [], "devices": [], "chosen": None, "decided_by": None}
    assert "pocl" in voxkiln("devices").stderr.lower()
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--step", "median size=3", saying="OpenCL")
    voxkiln.fails(FAILED, "selftest", saying="OpenCL")
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", "median size=-3", saying="size")
