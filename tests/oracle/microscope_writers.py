"""Writes the formats of microscopes for which Python has no writer. Voxels are TCZYX."""

import ctypes
import gzip
import io
import itertools
import json
import struct

import h5py
import numpy as np
import tifffile


def planes_of(voxels):
    return np.ndindex(voxels.shape[:3])


def ini(sections):
    lines = [
        line
        for name, keys in sections.items()
        for line in [f"[{name}]", *(f"{k}={v}" for k, v in keys.items())]
    ]
    return "\r\n".join([*lines, ""]).encode("utf-16")


def olympus_files(voxels, left_out=()):
    """The main file, and the others by name."""
    times, channels, depth, height, width = voxels.shape
    axes = zip("XYCZT", (width, height, channels, depth, times), strict=True)
    main = {
        "ProfileSaveInfo": {"Name": '"COFAImages"', "Version": '"2.0.0.0"'},
        "Axis Parameter Common": {"AxisOrder": '"XYCZT"'},
        **{
            f"Axis {n} Parameters Common": {
                "AxisCode": f'"{code}"',
                "MaxSize": size,
                "Interval": 840,
                "PixUnit": '"nm"',
            }
            for n, (code, size) in enumerate(axes)
        },
        **{
            f"Channel {c + 1} Parameters": {
                "DyeName": f'"Dye {c}"',
                "Confocal": '"ON"',
                "EmissionWavelength": 520 + c,
            }
            for c in range(channels)
        },
        "Reference Image Parameter": {
            "ImageWidth": width,
            "ImageHeight": height,
            "ImageDepth": 2,
            "ValidBitCounts": 16,
            "WidthConvertValue": 0.2,
            "WidthUnit": '"um"',
            "HeightConvertValue": 0.3,
            "HeightUnit": '"um"',
        },
    }
    files = {}
    for t, c, z in set(planes_of(voxels)) - set(left_out):
        name, plane = f"s_C{c + 1:03}Z{z + 1:03}T{t + 1:03}", io.BytesIO()
        tifffile.imwrite(plane, voxels[t, c, z])
        files[name + ".tif"] = plane.getvalue()
        files[name + ".pty"] = ini(
            {"Axis 4 Parameters": {"AbsPositionValue": 1500 * t, "AbsPositionUnitName": '"ms"'}}
        )
    return ini(main), dict(sorted(files.items()))


def write_oif(path, voxels, **options):
    main, files = olympus_files(voxels, **options)
    path.write_bytes(main)
    folder = path.with_name(path.name + ".files")
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def write_compound_file(path, streams):
    gsf = ctypes.CDLL("libgsf-1.so.114")

    def call(name, *arguments):
        getattr(gsf, name).restype = ctypes.c_void_p
        return ctypes.c_void_p(getattr(gsf, name)(*arguments))

    def write(folder, members):
        for name, member in members.items():
            child = call("gsf_outfile_new_child", folder, name.encode(), isinstance(member, dict))
            if isinstance(member, dict):
                write(child, member)
            else:
                call("gsf_output_write", child, ctypes.c_size_t(len(member)), member)
                call("gsf_output_close", child)
        call("gsf_output_close", folder)

    write(call("gsf_outfile_msole_new", call("gsf_output_stdio_new", bytes(path), None)), streams)


def write_oib(path, voxels, **options):
    main, files = olympus_files(voxels, **options)
    streams = {f"Stream{n + 1:05}": name for n, name in enumerate(files)}
    index = {
        "Version": "2.0.0.0",
        "Name": "COFAImages",
        "MainFileName": "Stream00000",
        "Stream00000": "a.oif",
        "Storage00001": "a.oif.files",
        **{stream: f"Storage00001/{name}" for stream, name in streams.items()},
    }
    write_compound_file(
        path,
        {
            "OibInfo.txt": ini({"OibSaveInfo": index}),
            "Stream00000": main,
            "Storage00001": {stream: files[name] for stream, name in streams.items()},
        },
    )


def write_deltavision(path, voxels, sequence=0, order="<"):
    times, channels, depth, height, width = voxels.shape
    stored = voxels.transpose([(1, 0, 2, 3, 4), (0, 2, 1, 3, 4), (0, 1, 2, 3, 4)][sequence])
    extended = b""
    for index in np.ndindex(stored.shape[:3]):
        at = dict(zip(("CTZ", "TZC", "TCZ")[sequence], index, strict=True))
        fields = [
            0,
            4.0 * at["T"],
            100,
            200,
            30 + 0.5 * at["Z"],
            *[0] * 5,
            490 + 80 * at["C"],
            525 + 80 * at["C"],
            *[0] * 20,
        ]
        extended += struct.pack(order + "8i32f", *[0] * 8, *fields)
    header = bytearray(1024)
    for offset, form, values in [
        (0, "4i", (width, height, times * channels * depth, 6)),
        (40, "3f", (0.1, 0.1, 0.5)),
        (92, "ih", (len(extended), -16224)),
        (128, "2h", (8, 32)),
        (162, "h", (10612,)),
        (180, "2h", (times, sequence)),
        (196, "3h", (channels, 525, 605)),
    ]:
        struct.pack_into(order + form, header, offset, *values)
    path.write_bytes(header + extended + stored.astype(order + "u2").tobytes())


def write_ics(path, voxels, axes="ch t z y x", version=2, compression="uncompressed", order="<", lines=()):
    """`voxels` have these axes."""
    names = axes.split()[::-1]
    steps = {
        "x": (0.1, "micrometers"),
        "y": (0.1, "micrometers"),
        "z": (0.4, "micrometers"),
        "t": (3, "s"),
        "ch": (1, "undefined"),
    }
    rows = [
        f"ics_version {version}.0",
        "filename a",
        f"layout parameters {len(names) + 1}",
        "layout order bits " + " ".join(names),
        "layout sizes 16 " + " ".join(map(str, voxels.shape[::-1])),
        "layout coordinates video",
        "layout significant_bits 16",
        "representation format integer",
        "representation sign unsigned",
        f"representation compression {compression}",
        "representation byte_order " + ("1 2" if order == "<" else "2 1"),
        "parameter scale 1 " + " ".join(str(steps[name][0]) for name in names),
        "parameter units relative " + " ".join(steps[name][1] for name in names),
        *lines,
        *["end "] * (version == 2),
    ]
    header = "\n".join(["\t", *(row.replace(" ", "\t") for row in rows), ""]).encode()
    data = voxels.astype(order + "u2").tobytes()
    data = gzip.compress(data, mtime=0) if compression == "gzip" else data
    path.write_bytes(header + data * (version == 2))
    if version == 1:
        path.with_suffix(".ids").write_bytes(data)


def write_nd(path, positions, single_plane=()):
    """`positions` has the voxels of each. The channels in `single_plane` have only their middle plane."""
    times, channels, depth = positions[0].shape[:3]
    lines = [
        '"NDInfoFile", Version 2.0',
        '"DoTimelapse", TRUE',
        f'"NTimePoints", {times}',
        '"DoStage", TRUE',
        f'"NStagePositions", {len(positions)}',
        *(f'"Stage{s + 1}", "Well {s}"' for s in range(len(positions))),
        '"DoWave", TRUE',
        f'"NWavelengths", {channels}',
        *(
            f'"WaveName{c + 1}", "{488 + c} laser"\r\n"WaveDoZ{c + 1}", {str(c not in single_plane).upper()}'
            for c in range(channels)
        ),
        '"DoZSeries", TRUE',
        f'"NZSteps", {depth}',
        '"ZStepSize", 0.75',
        '"WaveInFileName", TRUE',
        '"EndFile"',
    ]
    path.write_text("\r\n".join(lines))
    for (s, voxels), (t, c) in itertools.product(enumerate(positions), np.ndindex(times, channels)):
        name = f"{path.stem}_w{c + 1}{488 + c}-laser_s{s + 1}_t{t + 1}.TIF"
        tifffile.imwrite(
            path.with_name(name),
            voxels[t, c, depth // 2] if c in single_plane else voxels[t, c],
            photometric="minisblack",
            metadata=None,
        )


def write_ndtiff(folder, planes, name="a_NDTiffStack.tif"):
    """`planes` are pairs of axes and pixels. It adds to the index."""
    summary = json.dumps({"PixelSize_um": 0.5, "z-step_um": 2}).encode().ljust(64)
    data = bytearray(
        b"II*\0" + struct.pack("<6I", 28 + len(summary), 483729, 3, 3, 2355492, len(summary)) + summary
    )
    with open(folder / "NDTiff.index", "ab") as index:
        for number, (axes, plane) in enumerate(planes):
            start = len(data) + 2 + 12 * 6 + 4
            tags = {256: plane.shape[1], 257: plane.shape[0], 258: 16, 262: 1, 273: start, 279: plane.nbytes}
            data += struct.pack("<H", 6) + b"".join(
                struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items()
            )
            data += struct.pack("<I", (start + plane.nbytes) * (number + 1 < len(planes))) + plane.tobytes()
            for words in (json.dumps(axes).encode(), name.encode()):
                index.write(struct.pack("<I", len(words)) + words)
            index.write(struct.pack("<8I", start, *plane.shape[::-1], 1, 0, 0, 0, 0))
    (folder / name).write_bytes(data)


def write_scanimage(path, pages, settings, first=0):
    """`first` is the number of frames before this file."""
    header = "\n".join(f"SI.{key} = {value}" for key, value in settings.items())
    channels = settings["hChannels.channelSave"].count(";") + 1
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for number, page in enumerate(pages):
            frame = first + number // channels
            description = f"frameNumberAcquisition = {frame + 1}\nframeTimestamps_sec = {frame / 10}"
            file.write(page, software=header, description=description, metadata=None, contiguous=False)


def write_n5_array(folder, voxels, block, compression):
    folder.mkdir(parents=True, exist_ok=True)
    attributes = {
        "dimensions": voxels.shape[::-1],
        "blockSize": block[::-1],
        "dataType": voxels.dtype.name,
        "compression": {"type": compression},
    }
    (folder / "attributes.json").write_text(json.dumps(attributes))
    for index in np.ndindex(*(-(-length // side) for length, side in zip(voxels.shape, block, strict=True))):
        part = voxels[tuple(slice(at * side, (at + 1) * side) for at, side in zip(index, block, strict=True))]
        data = part.astype(part.dtype.newbyteorder(">")).tobytes()
        file = folder.joinpath(*map(str, index[::-1]))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            struct.pack(">HH3I", 0, 3, *part.shape[::-1])
            + (gzip.compress(data, mtime=0) if compression == "gzip" else data)
        )


def write_bdv(path, tiles, n5=None):
    """`tiles` has the voxels of each, which lie 100 pixels apart along x. `n5` is its compression."""
    times, channels = tiles[0].shape[:2]
    setups, registrations = "", ""
    for setup, (tile, c) in enumerate(np.ndindex(len(tiles), channels)):
        setups += (
            f"<ViewSetup><id>{setup}</id><name>{setup}</name><voxelSize><unit>µm</unit><size>0.5 0.5 "
            "2</size></voxelSize>"
            f"<attributes><channel>{c}</channel><tile>{tile}</tile></attributes></ViewSetup>"
        )
        affines = [f"1 0 0 {100 * tile} 0 1 0 0 0 0 1 0", "1 0 0 0 0 1 0 0 0 0 4 0"]
        registrations += (
            f'<ViewRegistration timepoint="0" setup="{setup}">'
            + "".join(f"<ViewTransform><affine>{each}</affine></ViewTransform>" for each in affines)
            + "</ViewRegistration>"
        )
        for t, level in np.ndindex(times, 2):
            voxels = tiles[tile][t, c, :, :: level + 1, :: level + 1]
            if n5:
                write_n5_array(
                    path.with_suffix(".n5") / f"setup{setup}/timepoint{t}/s{level}", voxels, (2, 4, 5), n5
                )
                continue
            with h5py.File(path.with_suffix(".h5"), "a" if setup + t + level else "w") as file:
                file[f"t{t:05}/s{setup:02}/{level}/cells"] = voxels.view("int16")
                file.require_dataset(f"s{setup:02}/resolutions", (2, 3), float)
    kind, name = ("n5", path.stem + ".n5") if n5 else ("hdf5", path.stem + ".h5")
    names = "".join(f"<Channel><id>{c}</id><name>{488 + c}</name></Channel>" for c in range(channels))
    path.write_text(
        f'<SpimData><SequenceDescription><ImageLoader format="bdv.{kind}"><{kind} '
        f'type="relative">{name}</{kind}></ImageLoader>'
        f'<ViewSetups>{setups}<Attributes name="channel">{names}</Attributes></ViewSetups>'
        f'<Timepoints type="pattern"><integerpattern>0-{times - 1}</integerpattern></Timepoints>'
        "</SequenceDescription>"
        f"<ViewRegistrations>{registrations}</ViewRegistrations></SpimData>",
        encoding="utf-8",
    )


def write_harmony_plate(folder, fields):
    """`fields` has the voxels for each row, column and field."""
    images = ""
    for (row, column, field), voxels in fields.items():
        for t, c, z in planes_of(voxels):
            name = f"r{row:02}c{column:02}f{field:02}p{z + 1:02}-ch{c + 1}sk{t + 1}fk1fl1.tiff"
            tifffile.imwrite(folder / name, voxels[t, c, z])
            images += (
                f"<Image><URL>{name}</URL><ChannelName>Dye {c}</ChannelName><ObjectiveNA>0.8</ObjectiveNA>"
                '<ImageResolutionX Unit="m">3E-07</ImageResolutionX><PositionZ '
                f'Unit="m">{2 * z}E-06</PositionZ>'
                f"<AbsTime>2024-05-06T10:0{t}:00.5+02:00</AbsTime></Image>"
            )
    (folder / "Index.idx.xml").write_text(
        f"<EvaluationInputData><Images>{images}</Images></EvaluationInputData>"
    )


def write_dicom(path, plane, position, instance=1, series="1.2.3"):
    def element(group, number, kind, value):
        value += (b"\0" if kind == b"UI" else b" ") * (len(value) % 2)
        size = struct.pack("<HI", 0, len(value)) if kind == b"OW" else struct.pack("<H", len(value))
        return struct.pack("<HH", group, number) + kind + size + value

    tomogram = b"1.2.840.10008.5.1.4.1.1.2"
    meta = element(2, 2, b"UI", tomogram) + element(2, 0x10, b"UI", b"1.2.840.10008.1.2.1")
    numbers = {0x10: plane.shape[0], 0x11: plane.shape[1]}
    path.write_bytes(
        b"".join(
            [
                bytes(128),
                b"DICM",
                element(2, 0, b"UL", struct.pack("<I", len(meta))),
                meta,
                element(8, 0x16, b"UI", tomogram),
                element(0x20, 0x0E, b"UI", series.encode()),
                element(0x20, 0x13, b"IS", b"%d" % instance),
                element(0x20, 0x32, b"DS", b"%g\\%g\\%g" % position),
                element(0x20, 0x37, b"DS", b"1\\0\\0\\0\\1\\0"),
                element(0x28, 2, b"US", b"\1\0"),
                element(0x28, 4, b"CS", b"MONOCHROME2"),
                *(element(0x28, tag, b"US", struct.pack("<H", value)) for tag, value in numbers.items()),
                element(0x28, 0x30, b"DS", b"0.02\\0.01"),
                *(
                    element(0x28, 0x100 + n, b"US", struct.pack("<H", value))
                    for n, value in enumerate((16, 16, 15, 0))
                ),
                element(0x7FE0, 0x10, b"OW", plane.tobytes()),
            ]
        )
    )


def write_pic(path, voxels, notes=()):
    """Voxels are ZYX."""
    header = bytearray(76)
    struct.pack_into("<5hih", header, 0, *voxels.shape[::-1], 0, 255, bool(notes), voxels.itemsize == 1)
    struct.pack_into("<h", header, 54, 12345)
    struct.pack_into("<hf", header, 64, 60, 1)
    stored = (
        struct.pack("<hihhhhh80s", 0, n + 1 < len(notes), 0, 0, 20, 0, 0, note.encode())
        for n, note in enumerate(notes)
    )
    path.write_bytes(header + voxels.tobytes() + b"".join(stored))


def write_vtk(path, voxels, is_text=False):
    sizes = " ".join(map(str, voxels.shape[::-1]))
    header = [
        "# vtk DataFile Version 3.0",
        "a",
        "ASCII" if is_text else "BINARY",
        "DATASET STRUCTURED_POINTS",
        f"DIMENSIONS {sizes}",
        "SPACING 1 1 1",
        "ORIGIN 0 0 0",
        f"POINT_DATA {voxels.size}",
        "SCALARS a unsigned_short 1",
        "LOOKUP_TABLE default",
        "",
    ]
    path.write_bytes(
        "\n".join(header).encode()
        + (" ".join(map(str, voxels.flat)).encode() if is_text else voxels.astype(">u2").tobytes())
    )
