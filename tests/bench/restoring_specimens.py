"""Stacks whose truth is known, and a camera to record them with."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

PIXEL_UM = 0.08
SHAPE = (37, 112, 112)
OFFSET, GAIN, READ_NOISE = 100, 2, 3


@dataclass
class Specimen:
    name: str
    voxels: np.ndarray
    z_step: int  # in pixels

    @property
    def spacing(self):
        return (self.z_step * PIXEL_UM, PIXEL_UM, PIXEL_UM)


def record(photons, random):
    counts = GAIN * random.poisson(np.maximum(photons, 0)) + random.normal(OFFSET, READ_NOISE, photons.shape)
    return counts.round().astype("uint16")


def beads(shape, random):
    points = np.zeros(shape)
    count = points.size // 3000
    points[tuple(random.integers(0, length, count) for length in shape)] = random.uniform(0.3, 1, count)
    return ndimage.gaussian_filter(points, 1)


def fibres(shape, random):
    paths = np.zeros(shape)
    for _ in range(paths.size // 25000):
        headings = ndimage.gaussian_filter1d(random.normal(size=(400, 3)), 40, axis=0)
        steps = 0.4 * headings / np.linalg.norm(headings, axis=1, keepdims=True)
        places = (random.uniform(0, shape) + np.cumsum(steps, axis=0)).astype(int) % shape
        np.add.at(paths, tuple(places.T), random.uniform(0.3, 1))
    paths = ndimage.gaussian_filter(paths, 0.9)
    return paths + 0.03 * paths.max()


def cells(shape, random):
    away = np.ones(shape, bool)
    away[tuple(random.integers(0, length, away.size // 30000) for length in shape)] = False
    texture = ndimage.gaussian_filter(random.normal(size=shape), 2)
    inside = (ndimage.distance_transform_edt(away) < 11) * np.clip(1 + 0.3 * texture / texture.std(), 0, 3)
    return ndimage.gaussian_filter(inside, 0.7) + 0.05


def simulated(draw, z_step, random):
    fine = draw((SHAPE[0] * z_step, *SHAPE[1:]), random)
    return Specimen(draw.__name__, fine.reshape(SHAPE[0], z_step, *SHAPE[1:]).mean(axis=1), z_step)


def specimens(data: Path, random) -> Iterator[Specimen]:
    """A real stack serves as its own truth once its noise is blurred away."""
    for name, z_step, sigma in [("nuclei", 5, (0.5, 1, 1)), ("chromosomes", 2, (1, 1.5, 1.5))]:
        if (data / f"{name}.tif").exists():
            voxels = ndimage.gaussian_filter(tifffile.imread(data / f"{name}.tif").astype(float), sigma)
            voxels = middle(voxels, SHAPE)
            yield Specimen(f"{name} (real)", voxels - voxels.min(), z_step)
        else:
            print(f"{name}.tif is not in {data}, so its rows are left out")
    for draw, z_step in [(beads, 1), (beads, 3), (fibres, 2), (cells, 1), (cells, 4)]:
        yield simulated(draw, z_step, random)


def middle(voxels, shape):
    return voxels[
        tuple(
            slice((have - want) // 2, (have + want) // 2)
            for have, want in zip(voxels.shape, shape, strict=True)
        )
    ]
