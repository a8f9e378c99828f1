"""Writes small ND2 files. Loops, padding, compression and each form were checked with the nd2 package."""

import struct
import zlib
from pathlib import Path
from xml.sax.saxutils import quoteattr

LOSSLESS, LOSSY, PLAIN = 0, 1, 2
MAP_END = b"ND2 CHUNK MAP SIGNATURE 0000001!"


def binary(name, value):
    def head(kind):
        units = (name + "\0").encode("utf-16-le") if name else b""
        return bytes([kind, len(units) // 2]) + units

    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else [("", item) for item in value]
        body = b"".join(binary(*item) for item in items)
        sizes = struct.pack("<IQ", len(value), len(head(11)) + 12 + len(body))
        return head(11) + sizes + body + bytes(8 * len(value))
    if isinstance(value, str):
        return head(8) + (value + "\0").encode("utf-16-le")
    if isinstance(value, bytes):
        return head(9) + struct.pack("<Q", len(value)) + value
    kind, layout = {bool: (1, "?"), int: (3, "<I"), float: (6, "<d")}[type(value)]
    return head(kind) + struct.pack(layout, value)


def xml(name, value):
    if isinstance(value, bytes):
        value = {f"_{number:02}": bool(flag) for number, flag in enumerate(value)}
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else [("no_name", item) for item in value]
        return f'<{name} runtype="CLxListVariant">{"".join(xml(*item) for item in items)}</{name}>'
    kind = {bool: "bool", int: "lx_uint32", float: "double", str: "CLxStringW"}[type(value)]
    return (
        f'<{name} runtype="{kind}" value={quoteattr(str(value).lower() if kind == "bool" else str(value))}/>'
    )


def encode(form, name, tree):
    if form == "xml":
        return f'<?xml version="1.0"?><variant version="1.0">{xml("no_name", tree)}</variant>'.encode()
    plain = binary(name, tree)
    return b"L\0" + bytes(10) + zlib.compress(plain) if form == "zipped" else plain


def time_loop(count):
    return {"eType": 1, "uLoopPars": {"uiCount": count, "dStart": 0.0, "dPeriod": 1.0, "dDuration": 0.0}}


def phases_loop(counts, valid):
    phases = [time_loop(count)["uLoopPars"] for count in counts]
    return {
        "eType": 8,
        "uLoopPars": {"uiCount": sum(counts), "pPeriod": phases, "pPeriodValid": bytes(valid)},
    }


def z_loop(count, step=2.0, high=0.0):
    return {"eType": 4, "uLoopPars": {"uiCount": count, "dZStep": step, "dZLow": 0.0, "dZHigh": high}}


def position_loop(names, valid):
    points = [{"dPosX": 1.0, "dPosY": 2.0, "dPosName": name} for name in names]
    return {"eType": 2, "uLoopPars": {"uiCount": len(names), "Points": points}, "pItemValid": bytes(valid)}


def spectral_loop(count):
    return {"eType": 6, "uLoopPars": {"uiCount": count}}


def write_nd2(
    path,
    frames,
    loops=(),
    *,
    form="binary",
    compression=PLAIN,
    channels=None,
    omit=(),
    attributes=(),
    picture=(),
    per_frame=(),
):
    """`frames` is N, Y, X, components. A channel is its name, its colour as 0xBBGGRR and its components."""
    count, height, width, components = frames.shape
    row_bytes = -(-width * components * frames.itemsize // 4) * 4
    channels = channels or [(f"c{number}", 0xFFFFFF, 1) for number in range(components)]
    planes = {
        f"a{number}": {"uiCompCount": samples, "uiColor": colour, "sDescription": name}
        for number, (name, colour, samples) in enumerate(channels)
    }
    trees = {
        "ImageAttributes%s!": ("SLxImageAttributes", {
            "uiWidth": width, "uiWidthBytes": row_bytes, "uiHeight": height, "uiComp": components,
            "uiBpcInMemory": 8 * frames.itemsize, "uiBpcSignificant": 8 * frames.itemsize,
            "uiSequenceCount": count, "eCompression": compression, **dict(attributes),
        }),
        "ImageMetadataSeq%s|0!": ("SLxPictureMetadata", {
            "sPicturePlanes": {"uiCount": len(planes), "sPlaneNew": planes},
            "dCalibration": 0.25, "bCalibrated": True, **dict(picture),
        }),
    }  # fmt: skip
    experiment = None
    for loop in reversed(loops):
        experiment = {**loop, "ppNextLevelEx": [experiment]} if experiment else loop
    if experiment:
        trees["ImageMetadata%s!"] = ("SLxExperiment", experiment)
    chunks = {name % ("" if form == "xml" else "LV"): encode(form, *tree) for name, tree in trees.items()}
    for name, values in dict(per_frame).items():
        chunks[f"CustomData|{name}!"] = struct.pack(f"<{len(values)}d", *values)
    for number, frame in enumerate(frames):
        rows = b"".join(row.tobytes().ljust(row_bytes, b"\xee") for row in frame)
        if number not in omit:
            chunks[f"ImageDataSeq|{number}!"] = bytes(8) + (
                zlib.compress(rows) if compression == LOSSLESS else rows
            )

    def chunk(name, data, room=0):
        name = name.ljust(room, b"\0")
        return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name + data

    version = b"Ver2.0" if form == "xml" else b"Ver3.0"
    file = chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", version.ljust(64, b"\0"))
    listing = b""
    for name, data in chunks.items():
        listing += name.encode() + struct.pack("<QQ", len(file), len(data))
        file += chunk(name.encode(), data, 4072 if name.startswith("ImageDataSeq") else 0)
    listing += MAP_END + struct.pack("<Q", len(file))
    Path(path).write_bytes(file + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", listing))
