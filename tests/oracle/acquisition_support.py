"""Stacks that know where, when and how they were taken, and what `info` says of that."""

import numpy as np
import pytest
from support import SPACING, noise, write_stack

ORIGIN = (12.5, -3400.25, 56000.5)
STAMPS = [0, 2.1, 3.9, 6.05]
UPRIGHT = np.eye(3).tolist()
DOWNWARDS = np.diag([-1, 1, 1]).tolist()
OPTICS = [
    "modality",
    "na",
    "immersion_index",
    "excitation_um",
    "emission_um",
    "pinhole_airy",
    "significant_bits",
]
KNOWN = ["spacing_um", "origin_um", "direction", "spacing_without_unit", "origin_without_unit"]
KNOWN += ["frame_interval_s", "time_stamps_s", "content", "optics", "recorded"]


def near(expected):
    return expected if expected is None else pytest.approx(expected, rel=1e-9, abs=1e-9)


def optics_of(info):
    return [[channel[key] for key in OPTICS] for channel in info["optics"]]


def assert_optics(info, *channels):
    """Each channel is a list in the order of OPTICS."""
    assert optics_of(info) == [near(channel) for channel in channels]


def assert_same_acquisition(actual, expected):
    for key in KNOWN:
        if key in ("content", "optics", "recorded") or expected[key] is None:
            assert actual[key] == expected[key], key
        else:
            assert np.ravel(actual[key]).tolist() == near(np.ravel(expected[key]).tolist()), key


def write_placed(path, shape=(4, 2, 3, 9, 11), z_step=SPACING[0]):
    """An OME-TIFF at ORIGIN, with STAMPS around an interval of 2 s."""
    places = list(np.ndindex(shape[:3]))
    planes = {
        "DeltaT": [100 + STAMPS[t] + 0.01 * (z + c) for t, c, z in places],
        "PositionZ": [ORIGIN[0] + z * z_step for _, _, z in places],
        "PositionY": [ORIGIN[1]] * len(places),
        "PositionX": [ORIGIN[2]] * len(places),
        **{f"Position{axis}Unit": ["µm"] * len(places) for axis in "ZYX"},
    }
    channels = {
        "AcquisitionMode": ["LaserScanningConfocalMicroscopy", "MultiPhotonMicroscopy"],
        "ExcitationWavelength": [488, 920],
        "EmissionWavelength": [520, 610],
    }
    metadata = {"TimeIncrement": 2, "SignificantBits": 12, "Plane": planes, "Channel": channels}
    return write_stack(path, noise(shape) >> 4, SPACING, metadata=metadata)
