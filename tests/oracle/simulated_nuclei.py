"""Seeded stacks of nuclei whose truth is known, from small to large, dim to bright and sparse to packed."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage


@dataclass
class Specimen:
    voxels: np.ndarray
    labels: np.ndarray
    diameter: float  # in pixels
    plane_distance: float  # likewise


def between(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random, shape, sigma):
    """With a standard deviation of 1."""
    step = np.maximum(1, sigma / 2)
    coarse = ndimage.gaussian_filter(random.normal(size=np.ceil(shape / step).astype(int) + 1), sigma / step)
    fine = ndimage.affine_transform(coarse, np.diag(1 / step), output_shape=tuple(shape), order=1)
    return (fine - fine.mean()) / fine.std()


def place_balls(random, extent, diameter):
    """They may overlap by a fifth. In a thin stack they lie in one layer."""
    is_thin = extent[0] < diameter
    room = extent[1:].prod() / (0.785 * diameter**2) if is_thin else extent.prod() / (0.524 * diameter**3)
    wanted = max(4, between(random, 0.04, 0.8) * room)
    apart = random.uniform(0.8, 1.1)
    centres, radii = np.empty((0, 3)), np.empty(0)
    for _ in range(int(40 * wanted)):
        centre, radius = random.random(3) * extent, diameter / 2 * between(random, 0.8, 1.25)
        centre[0] = extent[0] / 2 + random.uniform(-0.2, 0.2) * diameter if is_thin else centre[0]
        if (
            len(radii) < wanted
            and (np.linalg.norm(centres - centre, axis=1) > apart * (radii + radius)).all()
        ):
            centres, radii = np.vstack([centres, centre]), np.append(radii, radius)
    return centres, radii


def paint_ellipsoids(random, shape, step, diameter):
    labels, nearest, light = np.zeros(shape, "uint16"), np.ones(shape), np.zeros(shape)
    stretch, spread, has_nucleoli = random.uniform(0, 0.3), between(random, 1, 4), random.random() < 0.4
    for label, (centre, radius) in enumerate(
        zip(*place_balls(random, shape * step, diameter), strict=True), 1
    ):
        ends = np.clip([(centre - 1.6 * radius) / step, (centre + 1.6 * radius) / step + 2], 0, shape).astype(
            int
        )
        box = tuple(map(slice, *ends))
        turned = (np.moveaxis(np.mgrid[box], 0, -1) * step - centre) @ np.linalg.qr(
            random.normal(size=(3, 3))
        )[0]
        places = turned / (np.exp(random.permutation([-1, 0, 1]) * stretch) * radius)
        value = np.full(places.shape[:3], between(random, 1, spread) / spread**0.5)
        if has_nucleoli:
            value[
                np.linalg.norm(places - random.uniform(-0.35, 0.35, 3), axis=-1) < random.uniform(0.2, 0.4)
            ] *= 0.3
        away = np.linalg.norm(places, axis=-1)
        own = away < nearest[box]
        labels[box][own], nearest[box][own], light[box][own] = label, away[own], value[own]
    return labels, light


def specimen(seed):
    random = np.random.default_rng(seed)
    diameter = between(random, 8, 50)
    step = np.array([min(between(random, 1, 6), diameter / 2.5), 1, 1])
    depth = random.choice([round(3 * diameter / step[0])] * 3 + [random.integers(3, 7), 1])
    width = int(min((1e6 / depth) ** 0.5, 9 * diameter))
    shape = np.array([depth, width, width])
    labels, light = paint_ellipsoids(random, shape, step, diameter)

    light *= np.exp(
        random.uniform(0, 0.3) * smooth_noise(random, shape, diameter * between(random, 0.03, 0.1) / step)
    )
    blur = max(0.6, between(random, 0.02, 0.08) * diameter) * np.array([between(random, 1, 3), 1, 1])
    haze = random.uniform(0, 0.5) * ndimage.uniform_filter(light, np.ceil(1.5 * diameter / step).astype(int))
    cytoplasm = random.uniform(0, 0.08) * np.maximum(smooth_noise(random, shape, 0.12 * diameter / step), 0)
    shading = np.exp(random.uniform(0, 0.4) * smooth_noise(random, shape, 2 * diameter / step))
    light = (
        ndimage.gaussian_filter(light, blur / step) + haze + cytoplasm + between(random, 0.03, 1) * shading
    )
    light *= (between(random, 1, 5) ** -(np.arange(depth) * step[0] / (3 * diameter)))[:, None, None]

    photons = between(random, 10, 1000)
    voxels = random.poisson(photons * light) + random.normal(0, 1, shape)
    voxels[:, random.random(shape[1:]) < random.choice([0, 2e-4])] += 20 * photons
    recorded = voxels * between(random, 0.01, 100) + random.uniform(-1000, 1000)
    return Specimen(recorded.astype("float32"), labels, diameter, step[0])


def f1_score(found, truth):
    """Objects match if they share half of the voxels that either has."""
    codes, shared = np.unique(found.astype(int) << 32 | truth.astype(int), return_counts=True)
    pairs = np.array([codes >> 32, codes & 0xFFFFFFFF])
    either = np.bincount(found.ravel())[pairs[0]] + np.bincount(truth.ravel())[pairs[1]] - shared
    matched = np.sum((shared / either >= 0.5) & (pairs > 0).all(axis=0))
    return 2 * matched / (len(np.unique(found[found > 0])) + len(np.unique(truth[truth > 0])))
