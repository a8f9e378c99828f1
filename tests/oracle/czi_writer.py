"""Writes small CZI files. Zstd, mosaics and colour were checked against Zeiss's libCZI and czifile."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

import numcodecs
import numpy as np

PLAIN, JPEG_XR, ZSTD0, ZSTD1 = 0, 4, 5, 6
PIXEL_TYPES = {
    ("uint8", 1): 0,
    ("uint16", 1): 1,
    ("float32", 1): 2,
    ("uint8", 3): 3,
    ("uint16", 3): 4,
    ("float32", 3): 8,
    ("uint8", 4): 9,
    ("int32", 1): 12,
}


@dataclass
class Block:
    """`pixels` is Y, X and perhaps B, G, R. With `along`, planes of that dimension come first."""

    pixels: np.ndarray
    at: dict = field(default_factory=dict)
    compression: int = PLAIN
    low_bytes_first: bool = False
    covers: tuple | None = None
    pyramid: bool = False
    along: str = ""
    part: int = 0
    tags: dict = field(default_factory=dict)
    packed: bytes = b""  # in place of the pixels

    def entry(self, position):
        height, width, *samples = self.pixels.shape[len(self.along) :]
        covers = self.covers or (height, width)
        sizes = {"X": (covers[1], width), "Y": (covers[0], height)}
        for letter, length in reversed(list(zip(self.along, self.pixels.shape, strict=False))):
            sizes[letter] = (length, length)
        letters = list(dict.fromkeys([*sizes, "Z", "C", "T", *self.at]))
        kind = PIXEL_TYPES[self.pixels.dtype.name, samples[0] if samples else 1]
        fields = (kind, position, self.part, self.compression, self.pyramid, len(letters))
        entry = b"DV" + struct.pack("<iqiiB5xi", *fields)
        for letter in letters:
            size, stored = sizes.get(letter, (1, 1))
            entry += struct.pack("<4siifi", letter.encode(), self.at.get(letter, 0), size, 0, stored)
        return entry

    def data(self):
        raw = self.packed or self.pixels.tobytes()
        if self.low_bytes_first:
            raw = raw[0::2] + raw[1::2]
        if self.compression not in (ZSTD0, ZSTD1):
            return raw
        header = bytes([3, 1, 1] if self.low_bytes_first else [1]) if self.compression == ZSTD1 else b""
        return header + numcodecs.Zstd().encode(raw)


def segment(name, body):
    room = -(-len(body) // 32) * 32
    return struct.pack("<16sqq", name, room, len(body)) + body.ljust(room, b"\0")


def header(part, directory, metadata, attachments=0):
    fields = struct.pack(
        "<4i16s16siqqiq",
        1,
        0,
        0,
        0,
        b"A" * 16,
        bytes([65 + part]) * 16,
        part,
        directory,
        metadata,
        0,
        attachments,
    )
    return segment(b"ZISRAWFILE", fields.ljust(512, b"\0"))


def time_stamps(stamps, position):
    """A list of attachments that starts at `position`, and its one attachment."""
    entry = struct.pack("<2s10xqi16x8s80s", b"A1", position + 416, 0, b"CZTIMS", b"TimeStamps")
    data = struct.pack(f"<ii{len(stamps)}d", 8 + 8 * len(stamps), len(stamps), *stamps)
    attachment = (struct.pack("<q8x", len(data)) + entry).ljust(256, b"\0") + data
    return segment(b"ZISRAWATTDIR", struct.pack("<i252x", 1) + entry) + segment(b"ZISRAWATTACH", attachment)


def write_czi(path, blocks, xml="", stamps=()):
    """Blocks of another part go to "name(part).czi"."""
    path = Path(path)
    bodies = {0: b""}
    entries = b""
    start = len(header(0, 0, 0))
    for block in blocks:
        entry = block.entry(start + len(bodies.setdefault(block.part, b"")))
        entries += entry
        tags = "".join(f"<{name}>{value}</{name}>" for name, value in block.tags.items())
        note, data = f"<METADATA><Tags>{tags}</Tags></METADATA>".encode(), block.data()
        fixed = (struct.pack("<iiq", len(note), 0, len(data)) + entry).ljust(256, b"\0")
        bodies[block.part] += segment(b"ZISRAWSUBBLOCK", fixed + note + data)
    text = f"<ImageDocument><Metadata>{xml}</Metadata></ImageDocument>".encode()
    metadata = segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(text), 0) + text)
    directory = segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(blocks)) + entries)
    body = bodies.pop(0)
    attachments = start + len(body) if stamps else 0
    body += time_stamps(stamps, attachments) if stamps else b""
    end = start + len(body)
    path.write_bytes(header(0, end + len(metadata), end, attachments) + body + metadata + directory)
    for part, body in bodies.items():
        path.with_stem(f"{path.stem}({part})").write_bytes(header(part, 0, 0) + body)


def planes(voxels, at=None, **options):
    """A block for each plane of TCZYX, last first, since no order is promised."""
    places = reversed(list(np.ndindex(voxels.shape[:3])))
    return [Block(voxels[t, c, z], {"T": t, "C": c, "Z": z, **(at or {})}, **options) for t, c, z in places]
