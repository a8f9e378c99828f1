"""Too slow for CI; name this file to run it. It needs 20 GB in the temporary folder."""

import csv

import tifffile


def test_marks_beyond_2_to_the_31_voxels_are_labelled(voxkiln):
    side = 1300
    voxels = tifffile.memmap("in.tif", shape=(side,) * 3, dtype="uint8", photometric="minisblack")
    voxels[0, 1, 2:5] = voxels[-1, -2, -7:] = voxels[:, 600, 700] = 9
    voxels.flush()
    steps = ["--step", "threshold value=5", "--step", "label", "--step", "measure"]
    voxkiln("run", "in.tif", "out.csv", "--memory", "1G", *steps)
    with open("out.csv", newline="") as file:
        found = [[float(row[name]) for name in ("label", "voxels", *"zyx")] for row in csv.DictReader(file)]
    assert found == [
        [1, 3, 0, 1, 3],
        [2, side, (side - 1) / 2, 600, 700],
        [3, 7, side - 1, side - 2, side - 4],
    ]
