#!/usr/bin/env python3
"""Scores each restoring step and preset with its defaults, beside the input and scikit-image's defaults.

It exits with 1 if a row is worse than either. docs/reference/quality.md has the method.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import skimage
import tifffile
from restoring_specimens import GAIN, OFFSET, middle, record, specimens
from scipy import ndimage, signal
from skimage import restoration

ROOT = Path(__file__).resolve().parents[2]
PHOTONS = (10, 50, 2000)
WIDEFIELD = "model=widefield na=1.2 immersion_index=1.33"
CONFOCAL = "model=confocal na=1.1 immersion_index=1.33"
LIGHT_SHEET = "model=light_sheet na=1.1 immersion_index=1.33 sheet_width=1.2"
DESKEW = "deskew angle=31.8"


class Voxkiln:
    def __init__(self, program, folder):
        self.program, self.input, self.output = program, folder / "in.tif", folder / "out.tif"

    def call(self, *arguments):
        done = subprocess.run([self.program, *arguments, "--overwrite"], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return tifffile.imread(self.output).astype(float)

    def run(self, voxels, spacing, *options):
        tifffile.imwrite(self.input, voxels, photometric="minisblack")
        return self.call("run", self.input, self.output, "--spacing", commas(spacing), *options)

    def psf(self, optics, spacing):
        psf = self.call("generate", self.output, f"psf {optics} voxel_size={commas(spacing)}")
        return psf / psf.sum()


def commas(numbers):
    return ",".join(f"{number:g}" for number in numbers)


def gain_db(before, after, truth):
    return 10 * np.log10(np.mean((before - truth) ** 2) / np.mean((after - truth) ** 2))


def by_plane(function):
    return lambda stack: np.stack([function(plane) for plane in stack])


def peer(name, function, voxels, *others):
    """On values from 0 to 1, which its defaults are made for. Results are kept, since some take long."""
    key = hashlib.sha256(b"".join([name.encode(), *(array.tobytes() for array in (voxels, *others))]))
    kept = ROOT / "build" / "quality" / skimage.__version__ / f"{key.hexdigest()}.npy"
    if not kept.exists():
        low, span = float(voxels.min()), float(np.ptp(voxels))
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, low + span * function(((voxels - low) / span).astype("float32"), *others))
    return np.load(kept)


def denoising(voxkiln, specimen, photons, random):
    light = middle(specimen.voxels, (16, 64, 64))
    light = light * photons / light.max()
    noisy, truth = record(light, random), GAIN * light + OFFSET
    for name, options, function in [
        ("tv", ("--step", "tv"), restoration.denoise_tv_chambolle),
        ("nlm, and the preset denoise", ("--pipeline", "denoise"), restoration.denoise_nl_means),
        ("bilateral", ("--step", "bilateral"), by_plane(restoration.denoise_bilateral)),
    ]:
        results = voxkiln.run(noisy, specimen.spacing, *options), peer(name, function, noisy)
        yield name, [gain_db(noisy, result, truth) for result in results]


def blurred(voxels, psf):
    padded = np.pad(voxels, [(length // 2,) * 2 for length in psf.shape], "wrap")
    return signal.fftconvolve(padded, psf, "valid")


def wiener(voxels, psf):
    """Its balance has no default. This is that of its manual's example."""
    return restoration.wiener(voxels, middle(psf, np.minimum(psf.shape, voxels.shape)), 0.1)


def deconvolving(voxkiln, specimen, photons, random):
    """The specimen goes on beyond the stack, and shines into it."""
    for optics in (CONFOCAL, WIDEFIELD):
        psf = voxkiln.psf(optics, specimen.spacing)
        sharp, light = (
            middle(each, (25, 80, 80)) for each in (specimen.voxels, blurred(specimen.voxels, psf))
        )
        noisy, truth = (
            record(light * photons / light.max(), random),
            GAIN * sharp * photons / light.max() + OFFSET,
        )
        for step, function in [("richardson_lucy", restoration.richardson_lucy), ("wiener", wiener)]:
            results = (
                voxkiln.run(noisy, specimen.spacing, "--step", f"{step} {optics}"),
                peer(step, function, noisy, psf),
            )
            yield (
                f"{step}, {re.split('[= ]', optics)[1]}",
                [gain_db(noisy, result, truth) for result in results],
            )


def with_hot_pixels(voxkiln, specimen, photons, random):
    light = specimen.voxels * photons / specimen.voxels.max()
    clean = record(light, random)
    hot = clean + ((random.random(clean.shape[1:]) < 0.002) * (300 + 10 * photons)).astype("uint16")
    result = voxkiln.run(hot, specimen.spacing, "--step", "remove_outliers")
    yield "remove_outliers", [gain_db(hot, result, GAIN * light + OFFSET)]


def with_haze(voxkiln, specimen, photons, random):
    """Only what is narrower than the default size counts as specimen."""
    narrow = specimen.voxels - ndimage.grey_opening(specimen.voxels, (25 // specimen.z_step | 1, 25, 25))
    light = narrow * photons / narrow.max()
    y, x = np.indices(light.shape[1:]) / light.shape[1]
    haze = photons * (0.3 + 0.1 * np.sin(2 * y + 3 * x))
    hazy = record(light + haze, random)
    results = (
        voxkiln.run(hazy, specimen.spacing, "--pipeline", "background"),
        skimage.morphology.white_tophat(hazy),
    )
    clear = hazy - (GAIN * haze + OFFSET)
    yield "remove_background, and the preset background", [gain_db(hazy, result, clear) for result in results]


def stage_scan(voxkiln, specimen, photons, random):
    """The specimen is taken as deskewed already, and is sheared back by whole pixels."""
    shift = max(specimen.z_step, 2)
    angle = np.radians(31.8)
    pixel = specimen.spacing[2]
    stage_step = shift * pixel / np.cos(angle)
    psf = voxkiln.psf(LIGHT_SHEET, (stage_step * np.sin(angle), pixel, pixel))
    wide = np.tile(specimen.voxels, (1, 2, 1))

    def scanned(voxels):
        return np.stack([voxels[z + 6, z * shift : z * shift + 64, 24:88] for z in range(25)])

    light = scanned(blurred(wide, psf))
    noisy = record(light * photons / light.max(), random)
    spacing = (stage_step, pixel, pixel)
    sharp = (GAIN * scanned(wide) * photons / light.max() + OFFSET).astype("float32")
    truth, before = (voxkiln.run(each, spacing, "--step", DESKEW) for each in (sharp, noisy))
    after = voxkiln.run(noisy, spacing, "--pipeline", "deskew-deconvolve")
    # A voxel that blends in anything from outside does not count as recorded.
    inside = ndimage.binary_erosion(truth > OFFSET - 1, np.ones((1, 3, 1)))
    yield "the preset deskew-deconvolve", [gain_db(before[inside], after[inside], truth[inside])]


TABLES = {
    "denoising": [denoising],
    "deconvolving": [deconvolving],
    "others": [with_hot_pixels, with_haze, stage_scan],
}


def table_of(jobs, voxkiln, data, seed):
    """Its lines, and whether every row is as good as its input and its peer."""
    lines, passes = [], True
    for specimen in specimens(data, np.random.default_rng(seed)):
        for photons in PHOTONS:
            random = np.random.default_rng([seed, photons])
            scores = dict(row for job in jobs for row in job(voxkiln, specimen, photons, random))
            if not lines:
                lines = [
                    "| Specimen | z step | Photons | " + " | ".join(scores) + " |",
                    "| --- |" + " --: |" * (len(scores) + 2),
                ]
            cells = []
            for ours, *peers in scores.values():
                is_good = ours >= max([0, *peers])
                passes &= is_good
                cells.append(
                    f"{ours:.1f}"
                    + "".join(f" ({each:.1f})" for each in peers)
                    + ("" if is_good else " **worse**")
                )
            lines.append(f"| {specimen.name} | {specimen.z_step} | {photons} | " + " | ".join(cells) + " |")
            print(lines[-1], flush=True)
    return lines, passes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=ROOT / "build" / "bin" / "voxkiln")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("VOXKILN_TEST_DATA", ROOT.parent / "shared" / "data")
    )
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seed", type=int, default=0, help="for other specimens and other noise")
    parser.add_argument("--docs", action="store_true", help="rewrite the tables of docs/reference/quality.md")
    options = parser.parse_args()
    passes = True
    with tempfile.TemporaryDirectory() as folder:
        for name in options.tables:
            lines, is_good = table_of(
                TABLES[name], Voxkiln(options.program, Path(folder)), options.data, options.seed
            )
            passes &= is_good
            if options.docs:
                page = ROOT / "docs/reference/quality.md"
                before, _, rest = page.read_text().partition(f"<!-- {name} -->\n")
                page.write_text(
                    before
                    + "\n".join([f"<!-- {name} -->", *lines, rest[rest.index(f"<!-- end of {name}") :]])
                )
    sys.exit(0 if passes else 1)


if __name__ == "__main__":
    main()
