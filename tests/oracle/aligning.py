"""Real voxels, moved by known amounts and recorded anew, for the tests of the steps that line things up."""

import csv

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support import DATA


def real_file(name):
    folders = [DATA, DATA.parent / "more-data"] if DATA else []
    return next((folder / name for folder in folders if (folder / name).exists()), None) or pytest.skip(
        f"there is no {name} in the test data"
    )


def real_specimen(name="nuclei.tif"):
    """From 0 to 1, and without its own noise, which would move with it."""
    voxels = ndimage.gaussian_filter(tifffile.imread(real_file(name)).astype("float32"), 0.8)
    low, high = np.percentile(voxels, [1, 99.8])
    return np.clip((voxels - low) / (high - low), 0, None)


def blobs(shape, count, sigma, seed=0):
    random = np.random.default_rng(seed)
    points = np.zeros(shape, "float32")
    points[tuple(random.integers(0, shape, (count, len(shape))).T)] = random.uniform(0.5, 1, count)
    smooth = ndimage.gaussian_filter(points, sigma)
    return smooth / smooth.max()


class Camera:
    """Has shot noise, read noise, and a fixed pattern of pixels, columns and hot pixels."""

    def __init__(self, plane, photons=100, pattern=10, seed=0):
        self.random = np.random.default_rng(seed)
        self.photons = photons
        self.pattern = self.random.normal(0, pattern, plane) + self.random.normal(0, pattern / 2, plane[1])
        self.pattern += 30 * pattern * (self.random.random(plane) < 0.001)

    def __call__(self, light):
        counts = self.random.poisson(self.photons * np.clip(light, 0, None))
        return np.round(200 + counts + self.pattern + self.random.normal(0, 2, light.shape)).astype("uint16")


def view(specimen, corner, shape):
    """The box whose first voxel lies at `corner`, which need not be whole."""
    return ndimage.affine_transform(specimen, np.eye(len(shape)), corner, shape, order=3, mode="nearest")


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def column(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows]).squeeze(
        -1 if len(names) == 1 else ()
    )


def shifts_in(rows):
    return column(rows, "dz", "dy", "dx")


def find_shifts(voxkiln, path, step, *options):
    """The rows, and what the program has told."""
    told = voxkiln(
        "run", path, "shifts.csv", "--overwrite", "--step", f"{step} table=shifts", *options
    ).stderr
    return rows_of("shifts.csv"), told
