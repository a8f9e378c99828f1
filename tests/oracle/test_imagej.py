"""ImageJ itself, without a screen, reads what we write."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import assert_spacing, noise, write_stack

JAR = Path(os.environ.get("VOXKILN_IMAGEJ_JAR", "/usr/share/java/ij.jar"))
pytestmark = pytest.mark.skipif(not (JAR.exists() and shutil.which("javac")), reason="needs ImageJ and a JDK")

SPACING = (2, 0.38, 0.25)
# ImageJ 1.53t garbles letters beyond Latin-1 in the labels of a little-endian file.
CHANNELS = {"Name": ["DAPI", "Größe 5µm"], "Color": [0x0080FFFF, 0x00FF00FF]}


def read_with_imagej(names):
    """The facts and the voxels of each file. One call for all, because Java is slow to start."""
    source = Path(__file__).with_name("ReadWithImageJ.java")
    options = ["-Djava.awt.headless=true", f"-Duser.home={Path.cwd()}", "-XX:TieredStopAtLevel=1"]
    subprocess.run(["java", *options, "-cp", JAR, source, *names], check=True, timeout=300)
    for name in names:
        facts = dict(line.split("=", 1) for line in Path(name + ".txt").read_text("utf-8").splitlines())
        yield facts, np.fromfile(name + ".raw", ">f4").reshape([int(n) for n in facts["shape"].split()])


def test_imagej_reads_our_tiffs(voxkiln):
    cases = {}
    # The last two have several strips a plane when compressed.
    for dtype, shape in [
        ("uint8", (1, 1, 3, 9, 11)),
        ("uint16", (1, 1, 1, 9, 11)),
        ("int16", (2, 1, 1, 9, 11)),
        ("uint8", (2, 2, 3, 9, 11)),
        ("uint16", (2, 2, 2, 400, 401)),
        ("float32", (1, 2, 3, 300, 301)),
    ]:
        channels = {key: values[: shape[1]] for key, values in CHANNELS.items()}
        voxels = write_stack("in.tif", noise(shape, dtype), SPACING, metadata={"Channel": channels})
        for suffix in [".tif", ".ome.tif"]:
            for options in [[], ["--compress"]]:
                name = f"{len(cases)}-{dtype}{''.join(options)}{suffix}"
                voxkiln("run", "in.tif", name, *options)
                cases[name] = voxels

    for (name, voxels), (facts, read) in zip(cases.items(), read_with_imagej(cases), strict=True):
        factor = {"µm": 1, "micron": 1, "mm": 1e3, "cm": 1e4}[facts["unit"]]
        spacing = [factor * float(step) for step in facts["spacing"].split()]
        if name.endswith(".ome.tif"):
            # Without Bio-Formats, ImageJ sees the pages and the pixel size.
            np.testing.assert_array_equal(read.ravel(), voxels.ravel(), name)
            assert_spacing(spacing[1:], SPACING[1:])
            continue
        np.testing.assert_array_equal(read, voxels.astype(">f4"), name, strict=True)
        assert_spacing(spacing, SPACING)
        assert json.loads(facts["info"])["software"].startswith("Voxkiln"), name
        for c in range(voxels.shape[1]):
            # ImageJ does not load the labels of a compressed stack.
            assert "compress" in name or facts[f"label{c}"] == CHANNELS["Name"][c], name
            assert facts[f"colour{c}"] == ["0080ff", "00ff00"][c], name
