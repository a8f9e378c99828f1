"""Place, time and optics, from the files of other programs."""

import json
import struct
from pathlib import Path

import czi_writer
import h5py
import nd2_writer
import numpy as np
import pytest
import tifffile
from acquisition_support import (
    DOWNWARDS,
    ORIGIN,
    STAMPS,
    UPRIGHT,
    assert_optics,
    near,
    optics_of,
    write_placed,
)
from support import DATA, SPACING, assert_same, noise, write_stack
from test_hdf5 import set_text, write_imaris
from test_tiff_dialects import write_lsm
from test_zarr_reading import edit, write_image
from tiff_support import directory, write_pages

NOWHERE = [None] * 3
PREFIXES = {"Y": 24, "Z": 21, "E": 18, "P": 15, "T": 12, "G": 9, "M": 6, "k": 3, "h": 2, "da": 1, "": 0}
PREFIXES |= {"d": -1, "c": -2, "m": -3, "µ": -6, "n": -9, "p": -12, "f": -15, "a": -18, "z": -21, "y": -24}
NAMES = "yotta zetta exa peta tera giga mega kilo hecto deca "
NAMES += " deci centi milli micro nano pico femto atto zepto yocto"
NAMED = dict(zip(NAMES.split(" "), PREFIXES.values(), strict=True))
INCHES = {"thou": 1e-3, "li": 1 / 12, "in": 1, "ft": 12, "yd": 36, "mi": 63360, "pt": 1 / 72}
# In metres and seconds, from the OME schema 2016-06 and OME-Zarr 0.4.
OME_LENGTHS = {prefix + "m": 10.0**power for prefix, power in PREFIXES.items()}
OME_LENGTHS |= {unit: 0.0254 * inches for unit, inches in INCHES.items()}
OME_LENGTHS |= {"Å": 1e-10, "ua": 149597870700, "ly": 9460730472580800, "pc": 3.0856775814913673e16}
OME_TIMES = {prefix + "s": 10.0**power for prefix, power in PREFIXES.items()} | {
    "min": 60,
    "h": 3600,
    "d": 86400,
}
ZARR_LENGTHS = {name + "meter": 10.0**power for name, power in NAMED.items() if name != "deca"}
ZARR_LENGTHS |= {"angstrom": 1e-10, "inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344}
ZARR_LENGTHS |= {"parsec": OME_LENGTHS["pc"]}
ZARR_TIMES = {name + "second": 10.0**power for name, power in NAMED.items() if name != "deca"}
ZARR_TIMES |= {"minute": 60, "hour": 3600, "day": 86400}


def pairs(lengths, times):
    """Each unit at least once."""
    listed = list(times.items())
    return [(*length, *listed[number % len(listed)]) for number, length in enumerate(lengths.items())]


def write_ome(images, before=""):
    """Each image is one plane, with these children and these attributes and children of its pixels."""
    sizes = 'DimensionOrder="XYZCT" Type="uint16" SizeX="11" SizeY="9" SizeZ="1" SizeC="1" SizeT="1"'
    body = "".join(
        f'<Image ID="Image:{n}">{own}<Pixels {sizes} {attributes}>{inner}'
        f'<TiffData IFD="{n}"/></Pixels></Image>'
        for n, (own, attributes, inner) in enumerate(images)
    )
    write_pages("in.ome.tif", noise((len(images), 9, 11)), description=f"<OME>{before}{body}</OME>".encode())


@pytest.mark.parametrize(("z_step", "direction"), [(2, UPRIGHT), (-2, DOWNWARDS)])
def test_ome(voxkiln, z_step, direction):
    write_placed("in.ome.tif", z_step=z_step)
    info = voxkiln.info("in.ome.tif")
    assert (info["spacing_um"], info["origin_um"], info["direction"]) == (
        list(SPACING),
        list(ORIGIN),
        direction,
    )
    assert (info["frame_interval_s"], info["time_stamps_s"]) == (2, near(STAMPS))
    assert_optics(
        info,
        ["confocal", None, None, 0.488, 0.52, None, 12],
        ["multiphoton", None, None, 0.92, 0.61, None, 12],
    )


def test_every_unit_of_ome(voxkiln):
    for length, metres, time, seconds in pairs(OME_LENGTHS, OME_TIMES):
        write_ome([(
            "",
            f'PhysicalSizeX="{0.5e-6 / metres}" PhysicalSizeXUnit="{length}" '
            f'TimeIncrement="{3 / seconds}" TimeIncrementUnit="{time}"',
            f'<Channel EmissionWavelength="{520e-9 / metres}" EmissionWavelengthUnit="{length}"/>'
            f'<Plane TheZ="0" TheC="0" TheT="0" PositionX="{-7e-3 / metres}" PositionXUnit="{length}"/>',
        )])  # fmt: skip
        info = voxkiln.info("in.ome.tif")
        found = [
            info["spacing_um"][2],
            info["origin_um"][2],
            info["emission_um"][0],
            info["frame_interval_s"],
        ]
        assert found == near([0.5, -7000, 0.52, 3]), (length, time)


def test_each_ome_series_has_its_own_place_and_objective(voxkiln):
    objectives = (
        '<Objective ID="O:0" LensNA="0.8" Immersion="Air"/><Objective ID="O:1" LensNA="1.4" Immersion="Oil"/>'
    )
    size = 'PhysicalSizeX="1" PhysicalSizeY="1"'
    write_ome(
        [
            ('<ObjectiveSettings ID="O:1"/><StageLabel X="1" XUnit="mm" Y="2" YUnit="mm"/>', size, ""),
            (
                '<ObjectiveSettings ID="O:0" RefractiveIndex="1.33"/>',
                size,
                '<Plane PositionX="5" PositionXUnit="µm"/>',
            ),
            # By the schema, such a position is in no known unit.
            ("", size, '<Plane PositionX="5"/>'),
        ],
        f'<Instrument ID="I:0">{objectives}</Instrument>',
    )
    infos = [voxkiln.info("in.ome.tif", "--series", series) for series in range(3)]
    assert [info["origin_um"] for info in infos] == [[0, 2000, 1000], [0, 0, 5], NOWHERE]
    assert [(info["na"], info["optics"][0]["immersion_index"]) for info in infos] == [
        (1.4, 1.518),
        (0.8, 1.33),
        (None, None),
    ]


@pytest.mark.parametrize("value", ["NaN", "INF", "-1e300", "0", "", "many"])
def test_absurd_ome_numbers_are_unknown(voxkiln, value):
    write_ome(
        [(
            f'<ObjectiveSettings ID="O:0" RefractiveIndex="{value}"/>',
            f'PhysicalSizeX="1" TimeIncrement="{value}" SignificantBits="{value}"',
            f'<Channel EmissionWavelength="{value}"/><Plane TheT="{value}" DeltaT="1"/>'
            f'<Plane PositionX="{value}" PositionXUnit="mm" DeltaT="{value}"/>',
        )],
        f'<Instrument><Objective ID="O:0" LensNA="{value}"/></Instrument>',
    )  # fmt: skip
    info = voxkiln.info("in.ome.tif")
    assert (info["origin_um"], info["frame_interval_s"]) == (NOWHERE, None)
    assert_optics(info, [None] * 7)


@pytest.mark.parametrize(
    ("stamps", "interval"), [([0, 0.8, 1.6, 2.4], 0.8), ([0, 0.1, 0.2, 60], 0.1), ([0, 0, 0, 0], 0.1)]
)
def test_the_planned_interval_stands_only_if_it_was_kept(voxkiln, stamps, interval):
    metadata = {"TimeIncrement": 0.1, "Plane": {"DeltaT": stamps}}
    write_stack("in.ome.tif", noise((4, 1, 1, 9, 11)), metadata=metadata)
    assert voxkiln.info("in.ome.tif")["frame_interval_s"] == near(interval)


def write_imagej(path="in.tif", shape=(2, 3, 9, 11), **metadata):
    metadata = {"axes": "TZYX"[-len(shape) :], "spacing": 2, **metadata}
    tifffile.imwrite(path, noise(shape), imagej=True, resolution=(4, 2), metadata=metadata)


@pytest.mark.parametrize(
    ("unit", "seconds"),
    [(None, 1), ("sec", 1), ("ms", 1e-3), ("msec", 1e-3), ("min", 60), ("hour", 3600), ("\\u00B5s", 1e-6)],
)
def test_imagej(voxkiln, unit, seconds):
    write_imagej(
        unit="nm", xorigin=-8, yorigin=3, zorigin=1, finterval=1.5, **({"tunit": unit} if unit else {})
    )
    info = voxkiln.info("in.tif")
    assert info["origin_um"] == near([-0.002, -0.0015, 0.002])
    assert info["frame_interval_s"] == near(1.5 * seconds)


def test_numbers_without_a_unit_are_kept(voxkiln):
    write_imagej(unit="pixel", xorigin=-8, finterval=3, tunit="frames")
    units = {f"PhysicalSize{axis}Unit": "reference frame" for axis in "ZYX"}
    write_stack("in.ome.tif", noise((1, 9, 11)), SPACING, metadata={**units, "Plane": {"PositionX": [2]}})
    write_image("in.zarr", noise((3, 9, 11)), "zyx", list(SPACING), unit=None)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=noise((3, 9, 11))).attrs["spacing"] = SPACING
    for name, origin in [
        ("in.tif", [0, 0, 2]),
        ("in.ome.tif", [0, 0, 2]),
        ("in.zarr", None),
        ("in.h5", None),
    ]:
        info = voxkiln.info(name)
        assert (info["spacing_um"], info["origin_um"], info["frame_interval_s"]) == (NOWHERE, NOWHERE, None)
        assert (info["spacing_without_unit"], info["origin_without_unit"]) == (list(SPACING), origin), name


def test_every_unit_of_zarr(voxkiln):
    group = write_image("in.zarr", noise((2, 9, 11)), "tyx")
    for length, metres, time, seconds in pairs(ZARR_LENGTHS, ZARR_TIMES):
        (image,) = group.attrs["multiscales"]
        image["axes"][0]["unit"], image["axes"][2]["unit"] = time, length
        image["datasets"][0]["coordinateTransformations"] = [
            {"type": "scale", "scale": [3 / seconds, 1, 0.5e-6 / metres]},
            {"type": "translation", "translation": [0, 0, -7e-3 / metres]},
        ]
        group.attrs["multiscales"] = [image]
        info = voxkiln.info("in.zarr")
        found = [info["spacing_um"][2], info["origin_um"][2], info["frame_interval_s"]]
        assert found == near([0.5, -7000, 3]), (length, time)


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_zarr_transforms_the_level_and_then_the_image(voxkiln, version):
    def transform(scale, shift):
        return [{"type": "scale", "scale": scale}, {"type": "translation", "translation": shift}]

    (image,) = write_image("in.zarr", noise((2, 3, 9, 11)), "tzyx").attrs["multiscales"]
    image["axes"][0]["unit"] = "minute"
    image["datasets"][0]["coordinateTransformations"] = transform([1, -1, 2, 2], [1, 10, 20, 30])
    image["coordinateTransformations"] = transform([0.5, 2, 0.25, 0.125], [0, 100, 200, 300])
    edit("in.zarr/.zattrs", lambda attributes: attributes.update(multiscales=[image]))
    if version == "0.5":
        del image["version"]
        ome = {"version": version, "multiscales": [image]}
        Path("in.zarr/zarr.json").write_text(
            json.dumps({"zarr_format": 3, "node_type": "group", "attributes": {"ome": ome}})
        )
        Path("in.zarr/.zattrs").unlink()
    for name in ("in.zarr", "in.zarr/0"):
        info = voxkiln.info(name)
        assert (info["spacing_um"], info["origin_um"]) == (list(SPACING), [120, 205, 303.75])
        assert (info["direction"], info["frame_interval_s"], info["time_stamps_s"]) == (
            DOWNWARDS,
            30,
            [30, 60],
        )


def test_lsm(voxkiln):
    def entry(key, kind=0, value=b""):
        return struct.pack("<3I", key, kind, len(value)) + value

    end = entry(0xFFFFFFFF)
    settings = entry(0x10000000) + entry(0x10000004, 2, b"C-Apochromat 40x/1.20 W Korr\0")
    settings += entry(0x30000000) + entry(0x50000000) + entry(0x90000003, 5, struct.pack("<d", 488)) + end * 2
    settings += entry(0xD0000006, 4, struct.pack("<i", 7)) + end
    blocks = {
        124: settings,
        132: struct.pack("<2i4d", 40, 4, 500, 501, 510, 511.5),
        204: struct.pack("<i4d", 2, 500e-9, 550e-9, 600e-9, 700e-9),
        376: struct.pack("<i6d", 2, 0, 0, 0, 1e-3, -2e-3, 5e-6),
    }
    write_lsm(noise((2, 2, 3, 2, 9, 11), "uint8"))
    stored = bytearray(Path("in.lsm").read_bytes())
    for offset, block in blocks.items():
        struct.pack_into("<I", stored, 12 + offset, len(stored))
        stored += block
    Path("in.lsm").write_bytes(stored)
    with tifffile.TiffFile("in.lsm") as file:
        assert file.lsm_metadata["TimeStamps"].tolist() == [500, 501, 510, 511.5]
        assert file.lsm_metadata["ScanInformation"]["Objective"].startswith("C-Apo")
    # The positions are those of the middle, 4 rows of 0.2 µm and 5 columns of 0.1 µm from the first voxel.
    for series, origin, interval in [(0, [0, -0.8, -0.5], 10), (1, [5, -2000.8, 999.5], 10.5)]:
        info = voxkiln.info("in.lsm", "--series", series)
        assert (info["origin_um"], info["frame_interval_s"]) == (near(origin), interval)
    assert_optics(info, *(["confocal", 1.2, 1.333, 0.488, emission, None, 7] for emission in (0.525, 0.65)))


def test_stk_times(voxkiln):
    days_and_milliseconds = [(2455000, 86399000), (2455001, 500), (2455001, 3000)]
    records = [n for created in days_and_milliseconds for n in (0, 2, *created, 2455000, 0)]
    voxels = noise((3, 9, 11))
    write_pages("in.stk", voxels[0], extratags=[(33629, "2I", 9, records, True)])
    counts = [struct.pack("<HHI", 33629, 5, count) for count in (9, 3)]
    Path("in.stk").write_bytes(Path("in.stk").read_bytes().replace(*counts) + voxels[1:].tobytes())
    assert voxkiln.info("in.stk")["time_stamps_s"] == [0, 1.5, 4]


def write_metaseries(path, planes):
    shared = {"spatial-calibration-x": 1, "spatial-calibration-y": 1, "spatial-calibration-units": "um"}
    shared |= {"stage-position-x": 100.5, "stage-position-y": -200, "_MagNA_": "0,75", "_MagRI_": 1}
    with tifffile.TiffWriter(path) as file:
        for height, time in planes:
            props = shared | {"z-position": height, "acquisition-time-local": time}
            lines = "".join(f'<prop id="{key}" value="{value}"/>' for key, value in props.items())
            file.write(noise((9, 11)), description=f"<MetaData>{lines}</MetaData>", metadata=None)


def test_metaseries_in_a_file_and_in_a_folder(voxkiln):
    times = ["20240228 23:59:59.500", "20240229 00:00:01.000", "20240229 00:00:04.250"]
    write_metaseries("times.tif", [(7, time) for time in times])
    write_metaseries("depths.tif", [(7 - z, times[0]) for z in range(3)])
    Path("folder").mkdir()
    for t, z in np.ndindex(3, 2):
        write_metaseries(f"folder/a_t{t}_z{z}.tif", [(7 - z, times[t])])
    for name, direction, stamps in [
        ("times.tif", UPRIGHT, [0, 1.5, 4.75]),
        ("depths.tif", DOWNWARDS, None),
        ("folder", DOWNWARDS, [0, 1.5, 4.75]),
    ]:
        info = voxkiln.info(name)
        assert (info["origin_um"], info["direction"], info["time_stamps_s"]) == (
            [7, -200, 100.5],
            direction,
            stamps,
        )
        assert_optics(info, [None, 0.75, 1, None, None, None, None])


def test_a_folder_has_the_optics_and_content_of_each_channel(voxkiln):
    Path("folder").mkdir()
    for t in range(2):
        metadata = {"TimeIncrement": 30, "Channel": {"EmissionWavelength": [520]}}
        write_stack(f"folder/a_t{t}_c0.tif", noise((3, 9, 11), "uint8"), SPACING, metadata=metadata)
        write_stack("in.tif", noise((3, 9, 11), "uint8"), SPACING)
        voxkiln("run", "in.tif", f"folder/a_t{t}_c1.tif", "--set", "content=labels")
    info = voxkiln.info("folder")
    assert (info["content"], info["emission_um"], info["frame_interval_s"]) == (
        ["intensity", "labels"],
        [0.52, None],
        30,
    )


def test_micro_manager_without_ome_xml(voxkiln):
    summary = json.dumps({"Frames": 3, "PixelSize_um": 0.25, "Interval_ms": 2000, "BitDepth": 12}).encode()
    places = list(np.ndindex(3, 2))
    index, pages = struct.pack("<2I", 3453623, len(places)), b""
    for number, (t, position) in enumerate(places):
        at = 2000 + 600 * number
        plane = {"ElapsedTime-ms": 1000 * STAMPS[t] + 700 * position, "XPositionUm": str(50 + 900 * position)}
        text = json.dumps(plane | {"YPositionUm": -5, "ZPositionUm": 1.5}).encode() + b"\0"
        index += struct.pack("<5I", 0, 0, t, position, at)
        fields = {256: 11, 257: 9, 258: 16, 262: 1, 273: at + 400, 279: 198, 51123: (2, len(text), at + 200)}
        following = at + 600 if number + 1 < len(places) else 0
        pages += directory(fields, following).ljust(200, b"\0") + text.ljust(400, b"\0")
    header = b"II*\0" + struct.pack("<3I16x2I", 2000, 54773648, 1000, 2355492, len(summary)) + summary
    Path("a_MMStack.tif").write_bytes(header.ljust(1000, b"\0") + index.ljust(1000, b"\0") + pages)
    info = voxkiln.info("a_MMStack.tif", "--series", 1)
    assert (info["origin_um"], info["significant_bits"]) == ([1.5, -5, 950], 12)
    assert (info["frame_interval_s"], info["time_stamps_s"]) == (2, near(STAMPS[:3]))


def test_imaris(voxkiln):
    write_imaris(noise((3, 2, 5, 30, 33)))
    dates = ["2023-12-31 23:59:59.000", "2024-01-01 00:00:00.500", "2024-01-01 00:00:03.000"]
    with h5py.File("a.ims", "r+") as file:
        described = file["DataSetInfo"]
        set_text(described["TimeInfo"], **{f"TimePoint{t + 1}": date for t, date in enumerate(dates)})
        set_text(described["Image"], NumericalAperture=1.2, MicroscopeMode="SpinningDiskConfocal")
        set_text(described["Channel 0"], LSMExcitationWavelength="488 nm", LSMEmissionWavelength="500-550")
        set_text(
            described["Channel 1"],
            NumericalAperture="",
            RefractionIndexImmersion=1.33,
            LSMEmissionWavelength=0,
        )
    info = voxkiln.info("a.ims")
    # The extents start at 5, 0 and -100 nm, half a voxel before its centre.
    assert info["origin_um"] == near([1.005, 0.25, 0.025])
    assert (info["frame_interval_s"], info["time_stamps_s"]) == (2, [0, 1.5, 4])
    assert_optics(
        info,
        ["spinning_disk", 1.2, None, 0.488, 0.525, None, None],
        ["spinning_disk", 1.2, 1.33, *[None] * 4],
    )


def czi_xml(dimensions=""):
    steps = "".join(
        f'<Distance Id="{a}"><Value>{s}e-6</Value></Distance>' for a, s in zip("ZYX", SPACING, strict=True)
    )
    image = f"<Image><Dimensions>{dimensions}</Dimensions></Image>"
    return f"<Scaling><Items>{steps}</Items></Scaling><Information>{image}</Information>"


def test_czi_place_by_tags_or_scene_or_grid(voxkiln):
    blocks = [
        b
        for s in range(3)
        for b in czi_writer.planes(noise((1, 1, 2, 9, 11)), {"S": s, "X": 40 * s, "Y": -8})
    ]
    for block in blocks[:2]:
        block.tags = {
            "StageXPosition": "+0100.0",
            "StageYPosition": "-0200",
            "FocusPosition": 50 - 2 * block.at["Z"],
        }
    scene = '<S><Scenes><Scene Index="1"><CenterPosition>300,400</CenterPosition></Scene></Scenes></S>'
    czi_writer.write_czi("in.czi", blocks, czi_xml(scene))
    infos = [voxkiln.info("in.czi", "--series", series) for series in range(3)]
    assert [info["origin_um"] for info in infos] == [[50, -202, 98.75], [0, 398, 298.75], [0, -4, 20]]
    assert [info["direction"] for info in infos] == [DOWNWARDS, UPRIGHT, UPRIGHT]


@pytest.mark.parametrize(
    ("positions", "attached", "interval", "stamps"),
    [
        ("", (7, 8, 11), 2, [0, 1, 4]),
        ("<List><Offsets>0 1\n4</Offsets></List>", (), 2, [0, 1, 4]),
        ("<Interval><Increment>2.5</Increment></Interval>", (7, 8), 2.5, None),
        ("", (), None, None),
    ],
)
def test_czi_times(voxkiln, positions, attached, interval, stamps):
    xml = czi_xml(f"<T><Positions>{positions}</Positions></T>")
    czi_writer.write_czi("in.czi", czi_writer.planes(noise((3, 1, 1, 9, 11))), xml, attached)
    info = voxkiln.info("in.czi")
    assert (info["frame_interval_s"], info["time_stamps_s"]) == (interval, stamps)


def recorded_voxels(info):
    t, c, *space = np.indices(info["shape"])
    inside = np.zeros(info["shape"], bool)
    for part in info["recorded"]:
        tests = [np.tensordot(bound[:3], space, 1) + bound[3] >= 0 for bound in part["bounds"]]
        tests += [(part[key][0] <= at) & (at < part[key][1]) for key, at in [("t", t), ("c", c)] if part[key]]
        inside |= np.all(tests, axis=0)
    return inside


@pytest.mark.parametrize("moving", ["", "T", "C", "Z"])
def test_the_gaps_of_a_mosaic_are_not_recorded(voxkiln, moving):
    blocks = []
    for tile, (y, x) in enumerate([(0, 0), (0, 8), (12, 3), (12, 20)]):
        blocks += czi_writer.planes(np.ones((3, 2, 3, 9, 11), "uint8"), {"M": tile, "Y": y, "X": x})
    for block in blocks:
        block.at["X"] += 2 if block.at["M"] == 2 and block.at.get(moving) == 1 else 0
    czi_writer.write_czi("in.czi", blocks, czi_xml())
    covered = voxkiln.result("in.czi") == 1
    assert covered.sum() == 18 * 9 * (19 + 22)
    assert_same(recorded_voxels(voxkiln.info("in.czi")), covered)
    for name in ("out.tif", "out.ome.tif", "out.ome.zarr"):
        voxkiln("run", "in.czi", name, "--crop", "1:3,5:15,7:30")
        assert_same(recorded_voxels(voxkiln.info(name)), covered[..., 1:3, 5:15, 7:30])


def test_a_mosaic_without_gaps_is_all_recorded(voxkiln):
    corners = enumerate([(0, 0), (0, 8), (7, 0), (7, 8)])
    czi_writer.write_czi(
        "in.czi", [czi_writer.Block(noise((9, 11)), {"M": m, "Y": y, "X": x}) for m, (y, x) in corners]
    )
    assert voxkiln.info("in.czi")["recorded"] is None


@pytest.mark.parametrize("measured", [False, True])
def test_nd2_positions(voxkiln, measured):
    positions = nd2_writer.position_loop(["a", "off", "b"], [1, 0, 1])
    positions["uLoopPars"]["bUseZ"] = True
    for number, point in enumerate(positions["uLoopPars"]["Points"]):
        point.update(dPosX=100.0 * number, dPosY=-50.0, dPosZ=20.0 + number)
    # Two time points, each of two positions, each of two planes.
    per_frame = {"AcqTimesCache": [0, 10, 500, 510, 3000, 3010, 3700, 3710]}
    if measured:
        per_frame |= {"X": [0, 0, 201, 201] * 2, "Y": [-51] * 8, "Z": [21, 19, 23, 21] * 2}
    loops = [nd2_writer.time_loop(2), positions, nd2_writer.z_loop(2)]
    nd2_writer.write_nd2("in.nd2", noise((8, 9, 11, 1)), loops, picture={"dZPos": 19.0}, per_frame=per_frame)
    info = voxkiln.info("in.nd2", "--series", 1)
    middle, direction = ([23, -51, 201], DOWNWARDS) if measured else ([21, -50, 200], UPRIGHT)
    assert (info["origin_um"], info["direction"]) == (np.subtract(middle, [0, 1, 1.25]).tolist(), direction)
    assert info["frame_interval_s"] == near(3.2)


def real(name):
    """A public file, from VOXKILN_TEST_DATA or the folder more-data beside it."""
    found = [
        folder / name
        for folder in ([DATA, DATA.parent / "more-data"] if DATA else [])
        if (folder / name).exists()
    ]
    if not found:
        pytest.skip(f"VOXKILN_TEST_DATA does not lead to {name}")
    return found[0]


@pytest.mark.parametrize("series", [0, 1])
def test_real_micro_manager(voxkiln, series):
    path = real("181003_multi_pos_time_course_1_MMStack.ome.tif")
    with tifffile.TiffFile(path) as file:
        planes = [page.tags[51123].value for page in (frame.aspage() for frame in file.pages)]
    planes = [plane for plane in planes if plane["PositionIndex"] == series]
    info = voxkiln.info(path, "--series", series)
    assert info["origin_um"] == near([planes[0][axis + "PositionUm"] for axis in "ZYX"])
    assert info["time_stamps_s"] == near(
        [(p["ElapsedTime-ms"] - planes[0]["ElapsedTime-ms"]) / 1000 for p in planes]
    )
    assert (info["frame_interval_s"], info["significant_bits"]) == (5, planes[0]["BitDepth"])


def test_real_lsm_and_stk(voxkiln):
    with tifffile.TiffFile(real("spectral_28ch.lsm")) as file:
        stored = file.lsm_metadata
    assert "63x/1.4 Oil" in stored["ScanInformation"]["Objective"]
    info = voxkiln.info(real("spectral_28ch.lsm"))
    assert_optics(
        info,
        *(["confocal", 1.4, 1.518, None, 1e6 * band.mean(), None, 8] for band in stored["ChannelWavelength"]),
    )
    assert (info["origin_um"], info["frame_interval_s"]) == (NOWHERE, None)
    # As tifffile 2026.3.3 reads them.
    info = voxkiln.info(real("metamorph_stk.tif"))
    assert info["origin_um"] == near([0, 242997.32, 115815.18])
    assert_optics(info, [None, 0.45, 1, None, None, None, 12])


def middle_of(info):
    reach = [
        0,
        *((n - 1) / 2 * step for n, step in zip(info["shape"][3:], info["spacing_um"][1:], strict=True)),
    ]
    return (info["origin_um"] + np.dot(info["direction"], reach)).tolist()


def test_real_czi(voxkiln):
    """The numbers are from the files' XML, as czifile gives it."""
    info = voxkiln.info(real("two_scenes.czi"), "--series", 1)
    assert middle_of(info) == near([4016.68, 7132.4, -7512.8])
    assert_optics(info, ["confocal", 1.4, 1.518, 0.561, 0.578617841, round(8.699065762916785, 3), 16])

    for series, x, seconds in [
        (0, -7426.673, [45.0900374, 52.2684135, 59.5853061]),
        (1, -6594.528, [48.6633938, 55.9248517, 63.2509641]),
    ]:
        info = voxkiln.info(real("zstd_2pos_tcz.czi"), "--series", series)
        assert middle_of(info) == near([-8549.822, 49.721 - 119.133, x])
        assert info["time_stamps_s"] == pytest.approx(np.subtract(seconds, seconds[0]).tolist(), abs=1e-6)
    assert optics_of(info)[1] == near(["widefield", 0.35, 1.000293, 0.577, 0.603, None, 14])

    # The first tile has 624 x 924 pixels of 13/12 µm.
    info = voxkiln.info(real("two_tiles.czi"))
    assert info["origin_um"] == near(
        [7856.453, 34482.815 - 311.5 * 13 / 12, 58989.111 + 2.167 - 461.5 * 13 / 12]
    )
    assert (info["optics"][0]["modality"], info["recorded"]) == ("spinning_disk", None)


def test_real_nd2(voxkiln):
    """The numbers are those of the package nd2 0.12."""
    info = voxkiln.info(real("cluster.nd2"))
    assert middle_of(info) == near([3914.3375, -4155.462732842248, -26056.951209195162])
    pixel_to_stage = [
        [0.1678063660214638, 0.0009372172945590917],
        [0.0009372172945590917, -0.1678063660214638],
    ]
    np.testing.assert_allclose(np.array(info["direction"])[1:, 1:] * info["spacing_um"][2], pixel_to_stage)
    assert_optics(
        info, ["confocal", 0.95, 1, 0.488, 0.525, None, 12], ["confocal", 0.95, 1, 0.561, 0.7, None, 12]
    )

    info = voxkiln.info(real("timelapse.nd2"))
    assert (middle_of(info), info["direction"]) == (near([5677.42, 18491.4, 9744]), UPRIGHT)
    assert info["time_stamps_s"][:3] == near([0, 0.500159912109375, 1.000320068359375])
    assert info["frame_interval_s"] == near(0.5001600013146034)
    assert_optics(info, ["widefield", 0.95, 1, 0.405, 0.512, None, 16])


def test_real_imaris_whose_dates_only_count(voxkiln):
    info = voxkiln.info(real("imaris_linked/image.ims"))
    assert (info["origin_um"], info["frame_interval_s"]) == ([5, 0.5, 0.5], None)
