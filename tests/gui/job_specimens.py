"""Writes a specimen whose truth is known, for the tests of whole jobs: job_specimens.py NAME FILE [SEED]"""

import sys

import numpy as np
import tifffile
from scipy import ndimage

OPTICS = """<?xml version="1.0" encoding="UTF-8"?>
<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">
<Instrument ID="Instrument:0"><Objective ID="Objective:0" LensNA="1.2" Immersion="Water"/></Instrument>
<Image ID="Image:0"><InstrumentRef ID="Instrument:0"/>
<ObjectiveSettings ID="Objective:0" RefractiveIndex="1.33"/>
<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16"
SizeX="96" SizeY="64" SizeZ="24" SizeC="2" SizeT="1"
PhysicalSizeX="0.06" PhysicalSizeY="0.06" PhysicalSizeZ="0.2">
<Channel ID="Channel:0:0" Name="GFP" EmissionWavelength="510" AcquisitionMode="WideField"/>
<Channel ID="Channel:0:1" Name="Cy5" EmissionWavelength="670" AcquisitionMode="WideField"/>
<TiffData/></Pixels></Image></OME>"""


def distance(shape, centre, depth=2):
    """In pixels, where a plane is `depth` of them thick."""
    z, y, x = np.indices(shape)
    return np.linalg.norm([(z - centre[0]) * depth, y - centre[1], x - centre[2]], axis=0)


def grain(random, shape, sigma):
    values = ndimage.gaussian_filter(random.normal(size=shape), sigma)
    return values / values.std()


def write(file, voxels, step=(0.5, 0.25, 0.25), **metadata):
    sizes = {f"PhysicalSize{axis}": each for axis, each in zip("ZYX", step, strict=True)}
    metadata = {"axes": "TCZYX"[-voxels.ndim :], **sizes, **metadata}
    file.write(voxels.astype("uint16"), photometric="minisblack", metadata=metadata)


def nuclei_and_spots(random, count):
    """Nucleus n lies at y = 24 + 40 (n // 4), x = 24 + 38 (n % 4), and has n % 5 + 1 spots."""
    shape = (21, 128, 164)
    light = np.zeros((2, *shape))
    for number in range(count):
        centre = np.array([10, 24 + 40 * (number // 4), 24 + 38 * (number % 4)])
        light[0] += (distance(shape, centre) < 12 + number * 7 % 12 / 3) * (500 + 45 * number)
        for spot in range(number % 5 + 1):
            turn = 1.25 * spot + number
            light[1] += 1500 * np.exp(
                -(distance(shape, centre + np.array([0, np.sin(turn), np.cos(turn)]) * 7.5, 1) ** 2) / 4
            )
    light[0] = ndimage.gaussian_filter(light[0] * (1 + 0.08 * grain(random, shape, 2)), 1)
    return random.poisson(light + 100)


def nuclei(file, random):
    write(file, nuclei_and_spots(random, 11)[0])


def spots(file, random):
    write(file, nuclei_and_spots(random, 12), Channel={"Name": ["DAPI", "FISH"]})


def two_series(file, random):
    for count in (3, 5):
        write(file, nuclei_and_spots(random, count), Channel={"Name": ["DAPI", "FISH"]})


def time_lapse(file, random):
    """It drifts and bleaches. The cell at y = 40, x = 40 flashes at 16 s."""
    shape = (1, 128, 164)
    cells = [distance(shape, (0, y, x)) < 13 for y, x in [(40, 40), (45, 115), (92, 75)]]
    tissue = (300 + 400 * sum(cells)) * (1 + 0.15 * grain(random, shape, 1.5))
    frames = [
        ndimage.shift(
            tissue * (1 + cells[0] * np.exp(-((t - 8) ** 2) / 4)), (0, 0.4 * t, -0.5 * t), mode="reflect"
        )
        * 0.96**t
        for t in range(16)
    ]
    write(file, random.poisson(frames)[:, None], TimeIncrement=2)


def beads(file, random):
    """The first channel's are Gaussians of sigma 0.12 um, at z, y, x = 8, 32, 24 and 14, 20, 70."""
    shape = (24, 64, 96)
    light = [
        sum(
            np.exp(-(distance(shape, centre, 1.2) ** 2) / (2 * sigma**2))
            for centre in [(8, 32, 24), (14, 20, 70)]
        )
        for sigma in (2, 2.6)
    ]
    voxels = random.poisson(20000 * np.array(light) + 20).astype("uint16")
    file.write(voxels, photometric="minisblack", description=OPTICS, metadata=None)


def uneven_cells(file, random):
    """Six rough cells, at y = 32 and 92 and x = 30, 82 and 134, under light that no threshold suits."""
    shape = (13, 128, 164)
    inside = sum(distance(shape, (6, y, x), 1) < 19 for y in (32, 92) for x in (30, 82, 134))
    lamp = 400 + 4 * np.arange(shape[2])
    write(
        file,
        random.poisson(lamp * np.maximum(1 + inside * (0.15 + 0.25 * grain(random, shape, 1)), 0)),
        (0.25,) * 3,
    )


if __name__ == "__main__":
    name, path, seed, *_ = *sys.argv[1:], 0
    with tifffile.TiffWriter(path, ome=name != "beads") as tiff:
        globals()[name](tiff, np.random.default_rng(int(seed)))
