"""Small stand-ins for the files that the manual's commands expect a reader to have."""

import json
from pathlib import Path

import czi_writer
import h5py
import nd2_writer
import numpy as np
import tifffile
import zarr
from restore_support import bell
from support import write_stack

SHAPE = (24, 96, 96)
VOXEL = (0.5, 0.25, 0.25)
CENTRES = [(12, 24, 24), (12, 24, 70), (12, 70, 24), (12, 68, 66)]


def recorded(light, seed=0):
    return (100 + np.random.default_rng(seed).poisson(light + 25)).astype("uint16")


def labels():
    return sum(
        number * (bell(SHAPE, (7, 14, 14), centre) > 0.6) for number, centre in enumerate(CENTRES, 1)
    ).astype("uint16")


def nuclei_light():
    return sum(400 * np.clip(5 * bell(SHAPE, (7, 14, 14), centre) - 2.5, 0, 1) for centre in CENTRES)


def cells(seed=0):
    return recorded(nuclei_light(), seed)


def spots():
    return recorded(sum(900 * bell(SHAPE, (1.2, 1.6, 1.6), centre) for centre in CENTRES))


def two_channels():
    return np.stack([cells(), spots()])


def movie():
    light = nuclei_light()
    return np.stack([[recorded(light * 0.9**t, t), spots() + t] for t in range(3)])


def marks():
    strokes = np.zeros(SHAPE, "uint8")
    strokes[12, 24] = np.where(labels()[12, 24] > 0, 2, 1)
    return strokes


def vessels():
    return recorded(400 * bell(SHAPE, (2.5, 5, 1000)))


def stack(voxels):
    return lambda path: write_stack(path, voxels(), VOXEL)


def czi(path, scenes=1):
    voxels = cells()[None, None]
    sizes = "".join(
        f'<Distance Id="{axis}"><Value>{size * 1e-6}</Value></Distance>'
        for axis, size in zip("ZYX", VOXEL, strict=True)
    )
    blocks = [block for scene in range(scenes) for block in czi_writer.planes(voxels, {"S": scene})]
    czi_writer.write_czi(path, blocks, f"<Scaling><Items>{sizes}</Items></Scaling>")


def ome_zarr(path):
    group = zarr.open_group(str(path), "w")
    group["0"] = cells()
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": VOXEL}]}
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": [level]}]


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["volumes/raw"] = cells()


def files(*names, write):
    """For a folder or a pattern, whose files the command does not name."""

    def write_all(_):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            write(name)

    return write_all


def plane(path):
    tifffile.imwrite(path, cells()[12])


def text(content):
    return lambda path: Path(path).write_text(content)


def earlier_export(path, voxkiln):
    write_stack("monday.tif", cells(1), VOXEL)
    voxkiln("run", "monday.tif", path, "--step", "median")


PIPELINE = {"format": "voxkiln-pipeline", "version": 2, "steps": [{"op": "median"}]}
PLAIN_STACKS = ["cells", "nuclei", "raw", "big", "green", "red", "clean", "tuesday"]

WRITERS = {
    **{f"{name}.tif": stack(cells) for name in PLAIN_STACKS},
    **dict.fromkeys(["big.ome.zarr", "cells.ome.zarr", "plate.ome.zarr"], ome_zarr),
    **dict.fromkeys(["labels.tif", "found.tif"], stack(labels)),
    **dict.fromkeys(["spots.tif", "beads.tif"], stack(spots)),
    **dict.fromkeys(["dy.tif", "dx.tif"], stack(lambda: np.full(SHAPE, 1.5, "float32"))),
    **dict.fromkeys(["fish.tif", "two-colours.tif"], stack(two_channels)),
    "movie.tif": stack(movie),
    "marks.tif": stack(marks),
    "vessels.tif": stack(vessels),
    "bead.tif": stack(lambda: recorded(2000 * bell((15, 21, 21), (1.2, 1.6, 1.6)))),
    "flat.tif": stack(lambda: recorded(2000 * bell(SHAPE, (1000, 90, 90)))),
    "dark.tif": stack(lambda: recorded(np.zeros(SHAPE))),
    "sphere.tif": stack(lambda: np.where(bell(SHAPE, (4, 8, 8)) > 0.6, 1.36, 1.33).astype("float32")),
    "small-mask.ome.tif": lambda path: write_stack(path, labels()[::2, ::2, ::2].clip(0, 1), (1, 0.5, 0.5)),
    "cells.czi": lambda path: czi(path, scenes=2),
    "cells.nd2": lambda path: nd2_writer.write_nd2(path, cells()[..., None], [nd2_writer.z_loop(SHAPE[0])]),
    "cells.h5": hdf5,
    "raw/*.czi": files("raw/a.czi", "raw/b.czi", write=czi),
    "stacks/*.tif": files("stacks/a.tif", "stacks/b.tif", write=stack(cells)),
    "planes/": files(*(f"planes/z{z}_ch0{c}.tif" for z in range(3) for c in range(2)), write=plane),
    "experiment/t*": files(*(f"experiment/t{t}/z{z}.tif" for t in range(2) for z in range(3)), write=plane),
    "denoise.json": text(json.dumps(PIPELINE)),
}
