"""Draws a before-and-after picture of each example in step_examples.txt, into images/steps.

python3 docs/step_pictures.py [STEP | render]...
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).resolve().parent
PROGRAM = os.environ.get("VOXKILN_BINARY", DOCS.parent / "build/bin/voxkiln")
SIDE, HEADING, GAP = 300, 22, 8
FONT = ImageFont.truetype("DejaVuSans.ttf", 13)
TABLE_FONT = ImageFont.truetype("DejaVuSansMono.ttf", 12)


def voxkiln(*arguments: str, steps: tuple[str, ...] = ()) -> str:
    """Gives the error, if there is one."""
    options = [f"--step={step}" for step in steps]
    done = subprocess.run([PROGRAM, *arguments, *options, "--overwrite"], capture_output=True, text=True)
    return done.stderr if done.returncode else ""


def make(output: str, source: str, *steps: str, at: tuple[int, int] | None = None, side: int = 150) -> None:
    crop = [f"--crop=8:40,{at[0]}:{at[0] + side},{at[1]}:{at[1] + side}"] if at else []
    if error := voxkiln("run", source, output, *crop, steps=steps):
        sys.exit(error)


def make_inputs() -> None:
    voxkiln("sample", "whole.tif")
    make("cells.tif", "whole.tif", at=(50, 50))
    make("smooth.tif", "cells.tif", "gaussian sigma=1,1.5,1.5")
    make("mask.tif", "smooth.tif", "threshold", "fill_holes")
    make("labels.tif", "cells.tif", "nuclei")
    make("plane.tif", "mask.tif", "crop box=16:17,:,:")
    make("holes.tif", "mask.tif", "expression formula='a * (x % 16 > 2 || y % 16 > 2 || z != 16)'")
    make("marks.tif", "mask.tif", "expression formula='(a + 1) * (z == 16) * (y % 20 == 0)' dtype=uint8")
    make("flat.tif", "cells.tif", "expression formula='0.3 + x / 150'")
    make("shaded.tif", "cells.tif", "expression formula='a * b' b=flat.tif")
    make(
        "speckled.tif", "cells.tif", "expression formula='a * (1 + 9 * ((x * x + y * 37 + z * 5) % 61 == 0))'"
    )
    make("turned.tif", "smooth.tif", "rotate angle=20")
    shifted = "shift offset=0,-4,5 mode=nearest id=red"
    make("colours.tif", "cells.tif", shifted, "merge_channels input=source other=red")
    for folder in ("movie", "tiles"):
        os.mkdir(folder)
    for t in range(3):
        make(
            f"movie/t{t}.tif",
            "whole.tif",
            f"expression formula='a * {1 - 0.3 * t}'",
            at=(50 + 9 * t, 50 + 12 * t),
        )
    make("movie.tif", "movie")
    for row, column in np.ndindex(2, 2):
        make(f"tiles/tile{2 * row + column}.tif", "whole.tif", at=(105 * row, 105 * column))
    voxkiln("generate", "psf.tif", "psf na=0.8 shape=15,21,21 voxel_size=0.25,0.1,0.1")

    z, y, x = np.indices((32, 150, 150))
    glow = np.exp(-(((z - 16) / 3) ** 2 + ((y % 37 - 19) / 1.6) ** 2 + ((x % 41 - 21) / 1.6) ** 2) / 2)
    beads = np.random.default_rng(0).poisson(20 + 2000 * glow).astype("uint16")
    metadata = {"axes": "ZYX", "spacing": 0.25, "unit": "um"}
    tifffile.imwrite("beads.tif", beads, imagej=True, resolution=(10, 10), metadata=metadata)
    Path("edges.cl").write_text(
        "float filter(Window window, __global const float* parameters) {\n"
        "    return at(window, 0, 0, 1) - at(window, 0, 0, -1);\n}\n"
    )


def middle_plane(file: str) -> np.ndarray:
    """Of the last time point, with its channels first."""
    with tifffile.TiffFile(file) as tiff:
        voxels, axes = tiff.series[0].asarray(), tiff.series[0].axes
    chosen = tuple(
        {"T": -1, "Z": size // 2}.get(axis, slice(None))
        for axis, size in zip(axes, voxels.shape, strict=True)
    )
    return voxels[chosen].reshape(-1, *voxels.shape[-2:])


def picture(file: str, is_labels: bool, like: np.ndarray | None = None) -> Image.Image:
    plane = middle_plane(file)
    if is_labels:
        # The golden angle keeps the hues of neighbouring numbers apart.
        labels = plane[0][..., None]
        shown = (0.6 + 0.4 * np.cos(2.4 * labels + [0, 2.1, 4.2])) * (labels > 0)
    else:
        levels = np.nan_to_num(np.abs(plane) if np.iscomplexobj(plane) else plane).astype(float)
        low, high = np.percentile(levels if like is None else like, (0.1, 99.9))
        levels = np.clip((levels - low) / ((high - low) or levels.max() or 1), 0, 1)
        shown = np.stack([levels[0], levels[1 if len(levels) == 2 else 0], levels[0]], axis=-1)
    image = Image.fromarray((shown * 255).astype("uint8"))
    scale = SIDE / max(image.size)
    return image.resize([max(1, round(side * scale)) for side in image.size], Image.NEAREST)


def table(file: str) -> Image.Image:
    """Its first rows, turned so that the many columns run downwards."""

    def short(cell: str) -> str:
        try:
            return f"{float(cell):.5g}"
        except ValueError:
            return cell[:9]

    with open(file, encoding="utf-8-sig") as text:
        columns = list(zip(*list(csv.reader(text))[:3], strict=True))
    lines = [f"{name[:19]:19}" + "".join(f"{short(cell):>10}" for cell in cells) for name, *cells in columns]
    image = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(image).text((6, 6), "\n".join(lines[:18]), "black", TABLE_FONT)
    return image


def draw(source: str, steps: tuple[str, ...], name: str) -> None:
    panels = {}
    if source == "-":
        voxkiln("generate", "after.ome.tif", steps[0])
        panels["Result"] = picture("after.ome.tif", False)
    else:
        file = source if source == "tiles" else f"{source}.tif"
        panels["Before"] = picture("tiles/tile0.tif" if source == "tiles" else file, source == "labels")
        if voxkiln("run", file, "after.ome.tif", steps=steps):
            make("after.csv", file, *steps)
            panels["After: a table"] = table("after.csv")
        else:
            about = subprocess.run([PROGRAM, "info", "after.ome.tif"], capture_output=True, text=True).stdout
            # Its whole effect would vanish in a contrast of its own.
            like = middle_plane(file) * 1.6 if name == "bleach_correction" else None
            panels["After"] = picture("after.ome.tif", "labels" in about, like)
            if like is not None:
                panels["Before"] = picture(file, False, like)
    sheet = Image.new("RGB", (len(panels) * (SIDE + GAP) - GAP, SIDE + HEADING), "white")
    for place, (heading, panel) in enumerate(panels.items()):
        ImageDraw.Draw(sheet).text((place * (SIDE + GAP) + 2, 3), heading, "black", FONT)
        sheet.paste(panel, (place * (SIDE + GAP), HEADING))
    sheet.quantize(64).save(DOCS / f"images/steps/{name}.png", optimize=True)


def main() -> None:
    lines = (DOCS / "step_examples.txt").read_text("utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_inputs()
        if "render" in sys.argv[1:] or len(sys.argv) == 1:
            voxkiln("render", "whole.tif", str(DOCS / "images/render.png"), "--scale-bar", "--size=400")
        for source, *steps in (line.split(" | ") for line in lines if not line.startswith("#")):
            name = steps[-1].split()[0]
            if name in sys.argv[1:] or len(sys.argv) == 1:
                draw(source, tuple(steps), name)


if __name__ == "__main__":
    main()
