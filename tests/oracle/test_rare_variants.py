"""Variants of TIFF, CZI, HDF5, NRRD, NIfTI and MRC that are easily misread."""

import gzip
import json
import os
import struct
from pathlib import Path

import czi_writer
import h5py
import mrcfile
import nibabel
import numpy as np
import pytest
import tifffile
from support import FAILED, HAS_ITK, as_tczyx, assert_same, assert_spacing, cut, from_pypi, noise, write_stack

VOXELS = noise((6, 20, 24))
needs_itk = pytest.mark.skipif(not HAS_ITK, reason="built without ITK")


def write_imagej(voxels, lines):
    description = f"ImageJ=1.54f\nimages=6\nslices=6\n{lines}\n"
    tifffile.imwrite("a.tif", voxels, description=description, metadata=None, resolution=(5, 5, "NONE"))


def test_imagej_leaves_out_a_z_step_of_1(voxkiln):
    write_imagej(VOXELS, "unit=micron")
    info = voxkiln.info("a.tif")
    assert info["spacing_um"] == [1, 0.2, 0.2]
    assert "no z step" in info["notices"][0]
    write_stack("in.ome.tif", VOXELS, (None, 0.2, 0.2))
    voxkiln("run", "in.ome.tif", "ours.tif")
    assert voxkiln.info("ours.tif")["spacing_um"] == [None, 0.2, 0.2]
    with tifffile.TiffFile("ours.tif") as file:
        assert file.imagej_metadata["zunit"] == "pixel"


def test_imagej_stores_signed_values_with_an_offset(voxkiln):
    signed = VOXELS.view("int16")
    write_imagej((signed.astype(int) + 32768).astype("uint16"), "cf=0\nc0=-32768.0\nc1=1.0")
    assert_same(voxkiln.result("a.tif"), as_tczyx(signed, "ZYX"))


@pytest.mark.parametrize(("unit", "size"), [(5, 0.2), (4, 200)])
def test_tiff_units_beyond_the_standard(voxkiln, unit, size):
    from_pypi(
        "import tifffile; tifffile.imwrite('a.tif', np.ones((5, 7), 'u1'), resolution=(5, 5), "
        f"resolutionunit={unit})"
    )
    assert_spacing(voxkiln.info("a.tif")["spacing_um"], [None, size, size])


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "zlib", "tile": (16, 16)}])
def test_every_16_bit_float_in_a_tiff(voxkiln, options):
    halves = np.arange(1 << 16, dtype="uint16").view("float16").reshape(8, 64, 128)
    tifffile.imwrite("a.tif", halves, **options)
    assert_same(voxkiln.result("a.tif", "--crop", ":,1:,:"), as_tczyx(halves[:, 1:].astype("float32"), "ZYX"))


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((6, 20, 24), "u2", "compression='jpeg2000', rowsperstrip=8"),
        ((6, 20, 24), "i2", "compression='jpeg2000', tile=(16, 16)"),
        ((20, 24, 3), "u1", "compression='jpeg2000'"),
        ((20, 24, 3), "u1", "compression='jpegxr'"),
    ],
)
def test_picture_codecs_in_a_tiff(voxkiln, shape, dtype, options):
    np.save("a.npy", noise(shape, dtype))
    expected = from_pypi(
        f"import tifffile; tifffile.imwrite('a.tif', np.load('a.npy'), {options}); result = "
        "tifffile.imread('a.tif')"
    )
    assert_same(voxkiln.result("a.tif"), as_tczyx(expected, "YXC" if shape[-1] == 3 else "ZYX"))
    with tifffile.TiffFile("a.tif") as file, open("a.tif", "r+b") as damaged:
        damaged.seek(file.pages[0].dataoffsets[0])
        damaged.write(bytes(40))
    voxkiln.fails(FAILED, "run", "a.tif", "out.tif", saying="damaged")


def write_modulo(voxels, axes, fold):
    tifffile.imwrite(
        "a.ome.tif", voxels, photometric="minisblack", metadata={"axes": axes, "PhysicalSizeZ": 2}
    )
    annotation = (
        f'<StructuredAnnotations><XMLAnnotation ID="A"><Value><Modulo>{fold}</Modulo></Value>'
        "</XMLAnnotation></StructuredAnnotations>"
    )
    text = tifffile.tiffcomment("a.ome.tif").replace(
        "</Image>", '<AnnotationRef ID="A"/></Image>' + annotation
    )
    tifffile.tiffcomment("a.ome.tif", text.encode())


def test_lifetimes_that_are_folded_into_z(voxkiln):
    voxels = noise((2, 3, 4, 5, 7))
    write_modulo(
        voxels.reshape(2, 12, 5, 7), "CZYX", '<ModuloAlongZ Type="lifetime" Start="0" Step="0.5" End="1.5"/>'
    )
    assert_same(voxkiln.result("a.ome.tif"), voxels.transpose(0, 2, 1, 3, 4).reshape(1, 8, 3, 5, 7))
    assert voxkiln.info("a.ome.tif")["channel_names"][5] == "lifetime 0.5"


def test_angles_that_are_folded_into_time(voxkiln):
    voxels = noise((3, 2, 4, 5, 7))
    write_modulo(
        voxels.reshape(6, 4, 5, 7),
        "TZYX",
        '<ModuloAlongT Type="angle"><Label>0</Label><Label>90</Label></ModuloAlongT>',
    )
    assert_same(voxkiln.result("a.ome.tif", "--series", 1), voxels[:, 1:])
    assert voxkiln.info("a.ome.tif")["series"][1].endswith(" angle 90")


def test_a_micro_manager_acquisition_that_was_stopped(voxkiln):
    voxels = noise((10, 5, 7))
    summary = json.dumps({"Frames": 10, "Slices": 3, "Channels": 1}).encode().ljust(64)
    index_at = 40 + len(summary)
    first = index_at + 8 + 20 * len(voxels)
    pages, index = b"", b""
    for number, plane in enumerate(voxels):
        index += struct.pack("<5I", 0, number % 3, number // 3, 0, first + len(pages))
        start = first + len(pages) + 66
        tags = {256: 7, 257: 5, 258: 16, 273: start, 279: plane.nbytes}
        pages += struct.pack("<H", 5) + b"".join(
            struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items()
        )
        pages += struct.pack("<I", (start + plane.nbytes) * (number < 9)) + plane.tobytes()
    head = b"II*\0" + struct.pack("<9I", first, 54773648, index_at, 0, 0, 0, 0, 2355492, len(summary))
    Path("a_MMStack.ome.tif").write_bytes(
        head + summary + struct.pack("<II", 3453623, len(voxels)) + index + pages
    )
    assert_same(voxkiln.result("a_MMStack.ome.tif"), voxels[:9].reshape(3, 1, 3, 5, 7))
    assert "3 of 10 time points" in voxkiln.info("a_MMStack.ome.tif")["notices"][0]
    cut(Path("a_MMStack.ome.tif"), -200)
    voxkiln.fails(FAILED, "info", "a_MMStack.ome.tif", saying="cut short")


def test_a_czi_that_was_stopped_or_took_a_channel_at_one_plane(voxkiln):
    voxels = noise((3, 2, 3, 5, 7))
    blocks = czi_writer.planes(voxels)[::-1]
    czi_writer.write_czi(Path("a.czi"), blocks[:-1])
    assert_same(voxkiln.result("a.czi"), voxels[:2])
    assert "2 of 3 time points" in voxkiln.info("a.czi")["notices"][0]
    czi_writer.write_czi(
        Path("a.czi"),
        [block for block, (_, c, z) in zip(blocks, np.ndindex(3, 2, 3), strict=True) if c == 0 or z == 1],
    )
    voxels[:, 1, [0, 2]] = 0
    assert_same(voxkiln.result("a.czi"), voxels)
    assert "only at plane 1" in voxkiln.info("a.czi")["notices"][0]


def test_ilastik_gives_the_voxel_size_as_z_y_x(voxkiln):
    with h5py.File("a.h5", "w") as file:
        tags = json.dumps({"axes": [{"key": key} for key in "xyzc"]})
        file.create_dataset("data", data=VOXELS.T[..., None]).attrs.update(
            axistags=tags, element_size_um=[2, 0.5, 0.25]
        )
    assert voxkiln.info("a.h5")["spacing_um"] == [2, 0.5, 0.25]


@needs_itk
def test_a_stack_of_volumes_in_mrc_with_16_bit_floats(voxkiln):
    voxels = noise((3, 4, 5, 7), "float16")
    mrcfile.new("a.mrc", voxels).close()
    assert_same(voxkiln.result("a.mrc"), as_tczyx(voxels.astype("float32"), "TZYX"))


@needs_itk
@pytest.mark.parametrize(
    ("axes", "lines", "encoding"),
    [
        (
            "ZYXC",
            [
                "space dimension: 3",
                "space directions: none (0.2,0,0) (0,0.2,0) (0,0,1.5)",
                'space units: "um" "um" "um"',
            ],
            "gzip",
        ),
        (
            "CZYX",
            [
                "space dimension: 3",
                "space directions: (0.2,0,0) (0,0.2,0) (0,0,1.5) none",
                'space units: "um" "um" "um"',
            ],
            "raw",
        ),
        ("TZYXC", ["kinds: vector domain domain domain list"], "gzip"),
    ],
)
def test_nrrd_that_itk_refuses(voxkiln, axes, lines, encoding):
    voxels = noise([{"T": 3, "C": 2, "Z": 4, "Y": 5, "X": 7}[axis] for axis in axes])
    header = [
        "NRRD0005",
        "type: uint16",
        f"dimension: {len(axes)}",
        "sizes: " + " ".join(map(str, voxels.shape[::-1])),
        *lines,
        "endian: little",
        f"encoding: {encoding}",
        "\n",
    ]
    Path("a.nrrd").write_bytes(
        "\n".join(header).encode() + (gzip.compress if encoding == "gzip" else bytes)(voxels.tobytes())
    )
    assert_same(voxkiln.result("a.nrrd"), as_tczyx(voxels, axes))
    assert_spacing(voxkiln.info("a.nrrd")["spacing_um"], [None] * 3 if "T" in axes else [1.5, 0.2, 0.2])


@needs_itk
def test_nrrd_with_bzip2_is_named(voxkiln):
    Path("a.nrrd").write_text("NRRD0005\ntype: uint8\ndimension: 1\nsizes: 9\nencoding: bzip2\n\nBZh")
    voxkiln.fails(FAILED, "info", "a.nrrd", saying="bzip2")


@needs_itk
@pytest.mark.parametrize(
    ("kind", "name", "order"),
    [
        ("Nifti2Image", "a.nii", ">"),
        ("Nifti2Image", "a.nii.gz", "<"),
        ("Nifti1Pair", "a.hdr", "<"),
        ("AnalyzeImage", "a.img", ">"),
        ("Nifti2Pair", "a.img.gz", "<"),
    ],
)
def test_nifti_2_and_analyze(voxkiln, kind, name, order):
    voxels = noise((4, 5, 7), "float32")
    voxels[1, 2, 3] = np.nan
    kind = getattr(nibabel, kind)
    image = kind(voxels.T, np.diag([0.25, 0.5, 2, 1]), kind.header_class(endianness=order))
    if kind is not nibabel.AnalyzeImage:
        image.header.set_xyzt_units("mm")
    image.to_filename(name)
    assert_same(voxkiln.result(name), as_tczyx(voxels, "ZYX"))
    assert_spacing(voxkiln.info(name)["spacing_um"], [2000, 500, 250])


def test_awkward_names_of_an_output_folder_and_of_the_file_of_a_step(voxkiln):
    write_stack("in.tif", VOXELS)
    dark = os.fsdecode(b"dunkel \xf6.tif")
    os.link("in.tif", dark)
    for _ in range(2):
        voxkiln("batch", "in.tif", "out [1]", "--step", "median")
    assert len(list(Path("out [1]").glob("*.tif"))) == 1
    voxkiln("run", "in.tif", "first.tif", "--step", f"subtract other='{dark}'", "--save-pipeline", "p.json")
    for pipeline in ("p.json", "first.tif"):
        assert not voxkiln.result("in.tif", "--pipeline", pipeline).any()
