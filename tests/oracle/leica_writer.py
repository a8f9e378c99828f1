"""Writes Leica's containers. test_leica.py checks that liffile reads them as they are meant."""

import struct

import numpy as np

IDS = {"X": 1, "Y": 2, "Z": 3, "T": 4, "L": 5, "M": 10}
# The origin, the step and the unit.
SCALES = {
    "X": (0, 2e-7, "m"),
    "Y": (0, 3e-7, "m"),
    "Z": (5e-6, -1e-6, "m"),
    "T": (0, 2.5, "s"),
    "L": (5e-7, 1e-8, "m"),
    "M": (0, 0, ""),
}


def element(name, voxels, axes, inside="", memory="", size=None, tags=None):
    """`voxels` lie in the block as they do in the array."""
    strides = dict(zip(axes, voxels.strides, strict=True))
    channels = "".join(
        f'<ChannelDescription DataType="{int(voxels.dtype.kind == "f")}" '
        f'ChannelTag="{tags[c] if tags else 0}" '
        f'Resolution="{8 * voxels.itemsize}" NameOfMeasuredQuantity="" Min="0" Max="1" Unit="" '
        f'LUTName="{("Cyan", "Red", "Gray")[c]}" IsLUTInverted="0" BytesInc="{c * strides.get("C", 0)}" '
        'BitInc="0"/>'
        for c in range(voxels.shape[axes.index("C")] if "C" in axes else 1)
    )
    dimensions = "".join(
        f'<DimensionDescription DimID="{IDS[axis]}" NumberOfElements="{length}" Origin="{SCALES[axis][0]}" '
        f'Length="{SCALES[axis][1] * (length - 1)}" Unit="{SCALES[axis][2]}" BitInc="0" '
        f'BytesInc="{strides[axis]}"/>'
        for axis, length in zip(axes, voxels.shape, strict=True)
        if axis != "C"
    )
    return (
        f'<Element Name="{name}"><Data><Image>{inside}<ImageDescription><Channels>{channels}</Channels>'
        f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
        f'<Memory Size="{size or voxels.nbytes}" MemoryBlockID="Block_{name}">{memory}</Memory><Children/>'
        "</Element>"
    )


def folder(name, *children, kind=""):
    return f'<Element Name="{name}"><Data>{kind}</Data><Children>{"".join(children)}</Children></Element>'


def document(top, version=2):
    return f'<LMSDataContainerHeader Version="{version}">{top}</LMSDataContainerHeader>'


def text(words):
    return struct.pack("<BI", 0x2A, len(words)) + words.encode("utf-16-le")


def chunk(body):
    return struct.pack("<II", 0x70, len(body)) + body


def write_lif(path, elements, blocks, version=2):
    """`blocks` has the bytes for each element's name."""
    data = chunk(text(document(folder("project", *elements), version)))
    for name, block in blocks.items():
        size = struct.pack("<BQ" if version == 2 else "<BI", 0x2A, len(block))
        data += chunk(size + text(f"Block_{name}")) + block
    path.write_bytes(data)


def write_image(path, voxels, axes, **options):
    voxels = np.ascontiguousarray(voxels)
    write_lif(path, [element("a", voxels, axes, **options)], {"a": voxels.tobytes()})


def write_lof(path, voxels, axes):
    head = chunk(text("LMS_Object_File") + struct.pack("<BIBIBQ", 0x2A, 2, 0x2A, 1, 0x2A, voxels.nbytes))
    path.write_bytes(head + voxels.tobytes() + chunk(text(document(element("a", voxels, axes)))))


def write_xlef(path, voxels, axes, frames):
    """`frames` are the names of the files that hold equal shares of the voxels."""
    share = voxels.nbytes // len(frames)
    memory = "".join(
        f'<Frame File="..%5C{name}" Offset="{n * share}" Size="{share}"/>' for n, name in enumerate(frames)
    )
    start = '<?xml version="1.0" encoding="utf-8"?>'
    (path.parent / "Metadata").mkdir()
    (path.parent / "Metadata" / "First One.xlif").write_text(
        start + document(element("a", voxels, axes, memory=memory))
    )
    reference = '<Reference File=".%5Cmetadata%5CFirst%20One.xlif"/>'
    path.write_text(start + document(folder("project", reference, kind="<Experiment/>")))
