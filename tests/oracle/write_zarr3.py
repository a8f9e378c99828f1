"""Writes the Zarr 3 stores that test_zarr_reading.py reads. It needs the packages of requirements.txt.

usage: write_zarr3.py FOLDER        which holds voxels.npy, with the axes TCZYX
"""

import sys
from pathlib import Path

import numpy as np
import zarr
from zarr.codecs import (
    BloscCodec,
    BytesCodec,
    Crc32cCodec,
    GzipCodec,
    ShardingCodec,
    TransposeCodec,
    ZstdCodec,
)

CHUNK = (1, 2, 2, 4, 8)
SHARD = (2, 2, 4, 8, 16)
TURN = (3, 0, 4, 2, 1)


ENCODINGS = {
    "default": {},
    "raw": {"compressors": None},
    "big_endian_gzip": {"serializer": BytesCodec(endian="big"), "compressors": GzipCodec()},
    "blosc_checksum": {"compressors": [BloscCodec(cname="lz4", shuffle="bitshuffle"), Crc32cCodec()]},
    "checksum_then_two_codecs": {"compressors": [Crc32cCodec(), GzipCodec(), ZstdCodec(checksum=True)]},
    "transposed": {"filters": TransposeCodec(order=TURN)},
    "transposed_twice": {"filters": [TransposeCodec(order=TURN), TransposeCodec(order=(1, 2, 0, 4, 3))]},
    "dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "old_names": {"chunk_key_encoding": {"name": "v2", "separator": "."}},
    "sharded": {"shards": SHARD},
    "sharded_transposed": {"shards": SHARD, "filters": TransposeCodec(order=TURN)},
    "index_first": {"shards": {"shape": SHARD, "index_location": "start"}},
    "index_without_checksum": {
        "chunks": SHARD,
        "serializer": ShardingCodec(chunk_shape=CHUNK, index_codecs=[BytesCodec(endian="big")]),
        "compressors": None,
    },
    "transposed_shards": {
        "chunks": (4, 4, 4, 8, 8),
        "filters": TransposeCodec(order=TURN),
        "serializer": ShardingCodec(chunk_shape=(2, 1, 4, 2, 2)),
        "compressors": None,
    },
}


def write(path, voxels, **options):
    options = {"chunks": CHUNK, "dimension_names": list("tczyx"), **options}
    array = zarr.create_array(path, shape=voxels.shape, dtype=voxels.dtype, **options)
    array[...] = voxels


def main(folder):
    voxels = np.load(folder / "voxels.npy")
    for name, options in ENCODINGS.items():
        write(folder / f"{name}.zarr", voxels, **options)
    for name, fill in {"nan": np.nan, "complex": complex(1, -np.inf)}.items():
        dtype = "complex64" if name == "complex" else "float32"
        array = zarr.create_array(
            folder / f"{name}.zarr", shape=(8, 8), chunks=(2, 2), shards=(4, 4), dtype=dtype, fill_value=fill
        )
        array[:2, :2] = 5

    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    datasets = [
        {
            "path": f"s{level}",
            "coordinateTransformations": [
                {"type": "scale", "scale": [1, 1, 2000, 500 << level, 250 << level]}
            ],
        }
        for level in (0, 1)
    ]
    channels = [
        {"label": name, "color": colour}
        for name, colour in [("DAPI", "0000ff"), ("細胞", "FF8000"), ("c", "")]
    ]
    ome = {
        "version": "0.5",
        "multiscales": [{"axes": axes, "datasets": datasets}],
        "omero": {"channels": channels},
    }
    zarr.create_group(folder / "image.ome.zarr", attributes={"ome": ome})
    write(folder / "image.ome.zarr/s0", voxels, shards=SHARD)
    write(folder / "image.ome.zarr/s1", voxels[..., ::2, ::2])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
