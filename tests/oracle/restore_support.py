"""Deconvolution written out in float64, and specimens whose true form is known."""

import numpy as np
from scipy import ndimage, signal


def bell(shape, sigma, centre=None):
    """A Gaussian with a peak of 1, by default at half the size."""
    centre = [length // 2 for length in shape] if centre is None else centre
    offsets = np.ix_(*(np.arange(length) - middle for length, middle in zip(shape, centre, strict=True)))
    return np.exp(-sum((offset / width) ** 2 for offset, width in zip(offsets, sigma, strict=True)) / 2)


def lopsided(shape):
    """A PSF that is asymmetric on every axis, with its peak at half its size."""
    offsets = np.ix_(*(np.arange(length) - length // 2 for length in shape))
    return (37 * np.exp(-sum(np.where(o < 0, 0.9, 0.3) * o**2 for o in offsets))).astype("float32")


def variation(u, spacing):
    """div(grad u / |grad u|) of a stack that repeats, where slopes below 1 fade."""
    along = min(spacing) / np.array(spacing)
    slopes = [(np.roll(u, -1, axis) - u) * along[axis] for axis in range(u.ndim)]
    norm = np.sqrt(sum(slope**2 for slope in slopes) + 1)
    return sum((s / norm - np.roll(s / norm, 1, axis)) * along[axis] for axis, s in enumerate(slopes))


def richardson_lucy(
    observed, psf, iterations, periodic=False, biggs_andrews=False, tv=0, spacing=None, background=0
):
    observed = observed.astype(float)
    psf = psf / psf.sum(dtype=float)
    if periodic:
        inside = ...
        estimate = np.full(observed.shape, observed.mean() - background)

        def blur(u):
            return ndimage.convolve(u, psf, mode="wrap")

        def back(r):
            return ndimage.correlate(r, psf, mode="wrap")
    else:
        starts = [k - 1 - k // 2 for k in psf.shape]
        inside = tuple(slice(start, start + n) for start, n in zip(starts, observed.shape, strict=True))
        estimate = np.full(np.add(observed.shape, psf.shape) - 1, observed.mean() - background)

        def blur(u):
            return signal.convolve(u, psf, "valid")

        def back(r):
            return signal.convolve(r, np.flip(psf))

    seen = back(np.ones_like(observed))
    result = earlier_change = None
    for step in range(iterations):
        improved = estimate * back(observed / (blur(estimate) + background)) / seen
        if tv:
            improved /= 1 - tv * variation(estimate / (0.01 * observed.mean()), spacing)
        change = (improved - estimate)[inside]
        estimate = improved
        if biggs_andrews and earlier_change is not None:
            agreement = np.vdot(change, earlier_change) / np.vdot(earlier_change, earlier_change)
            share = np.clip(agreement, 0, step / (step + 3))
            estimate = np.maximum(improved + share * (improved - result), 0)
        result, earlier_change = improved, change
    return result[inside]


def phantom(shape, psf, balls, seed=0):
    """Bright balls on a dim ground, and their blurred image with photon noise. Some cross the edge."""
    random = np.random.default_rng(seed)
    grown = np.add(shape, psf.shape) - 1
    truth = np.full(grown, 20.0)
    for _ in range(balls):
        ball = bell(grown, [random.uniform(1.5, 5)] * len(shape), random.uniform(0, grown)) > np.exp(-0.5)
        truth[ball] += random.uniform(500, 2000)
    observed = random.poisson(signal.convolve(truth, psf / psf.sum(), "valid")).astype("uint16")
    return truth[tuple(slice(k // 2, k // 2 + n) for k, n in zip(psf.shape, shape, strict=True))], observed


def error_of(result, truth):
    return np.sqrt(np.mean((result - truth) ** 2))


def centroid(voxels):
    return np.array(ndimage.center_of_mass(voxels.astype(float)))


def skewed_ball(step, degrees=30, pixel=0.145, radius=4):
    """What a camera records of a ball with a soft rim, while the stage moves by `step` between planes."""
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    shape = (
        round(2.5 * radius / sine / step),
        round(2.5 * radius / sine / pixel),
        round(2.5 * radius / pixel),
    )
    plane, row, column = np.ix_(*(np.arange(n) - (n - 1) / 2 for n in shape))
    distance = np.sqrt(
        (plane * step * sine) ** 2 + (row * pixel + plane * step * cosine) ** 2 + (column * pixel) ** 2
    )
    return np.round(1000 * np.clip((radius - distance) / 0.4 + 0.5, 0, 1)).astype("uint16")


def principal_axes(voxels, spacing):
    """The semi-axes of the solid ellipsoid that has the same second moments."""
    places = np.argwhere(voxels > 0) * spacing
    return np.sqrt(5 * np.linalg.eigvalsh(np.cov(places.T, aweights=voxels[voxels > 0], bias=True)))
