"""Writes TIFFs, down to those that no library writes, and reads what OME-XML says."""

import struct
from xml.etree import ElementTree

import tifffile


def write_pages(path, voxels, **options):
    tifffile.imwrite(path, voxels, **{"photometric": "minisblack", "metadata": None, **options})


def directory(fields, following):
    """A little-endian directory. A field is a number, or else a type, a count and an offset."""
    entries = [
        (tag, *(field if isinstance(field, tuple) else (4, 1, field))) for tag, field in fields.items()
    ]
    packed = b"".join(struct.pack("<HHII", *entry) for entry in sorted(entries))
    return struct.pack("<H", len(entries)) + packed + struct.pack("<I", following)


def channels_of(path):
    """The name and the colour of each channel of an OME-TIFF."""
    with tifffile.TiffFile(path) as file:
        channels = ElementTree.fromstring(file.ome_metadata).findall(".//{*}Channel")
    colours = [
        channel.get("Color") and tuple(struct.pack(">i", int(channel.get("Color")))[:3])
        for channel in channels
    ]
    return [(channel.get("Name"), colour) for channel, colour in zip(channels, colours, strict=True)]
