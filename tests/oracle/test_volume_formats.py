"""NIfTI against nibabel, MRC against mrcfile, and NRRD and MetaImage against their specifications."""

import gzip
import io
import json
import zlib
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import pytest
from support import (
    BAD_USAGE,
    DTYPES,
    FAILED,
    HAS_ITK,
    as_tczyx,
    assert_close,
    assert_same,
    assert_spacing,
    cut,
    noise,
    write_stack,
)

pytestmark = pytest.mark.skipif(not HAS_ITK, reason="built without ITK")

STACK = noise((5, 7, 9))
SPACING = [2, 0.38, 0.25]


def write_nrrd(path, data, *lines, newline="\n"):
    fields = {"type": "uint16", "dimension": "3", "sizes": "9 7 5", "endian": "little", "encoding": "raw"}
    usual = {key: f"{key}: {value}" for key, value in fields.items()}
    given = {line.partition(": ")[0]: line for line in lines}
    header = ["NRRD0005", "# a comment: with a colon", *(usual | given).values()]
    Path(path).write_bytes((newline.join(header) + 2 * newline).encode() + data)


def write_metaimage(path, data, *lines, newline="\n", data_file="LOCAL", element_type="MET_USHORT"):
    header = ["ObjectType = Image", "NDims = 3", "DimSize = 9 7 5", *lines, f"ElementType = {element_type}"]
    Path(path).write_bytes(newline.join([*header, f"ElementDataFile = {data_file}", ""]).encode() + data)


def write_nifti(path, voxels, unit="micron", header=None):
    image = nibabel.Nifti1Image(voxels.T, np.diag([*SPACING[::-1], 1]), header, dtype=voxels.dtype)
    image.header.set_xyzt_units(unit)
    image.to_filename(path)


def split_header(path, last, separator):
    header, found, data = Path(path).read_bytes().partition(last)
    assert found
    lines = (line.partition(separator) for line in header.decode().splitlines())
    return {key: value.strip() for key, _, value in lines}, data


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (STACK.tobytes(), []),
        (STACK.byteswap().tobytes(), ["endian: big"]),
        (gzip.compress(STACK.byteswap().tobytes()), ["endian: big", "encoding: gzip"]),
        (gzip.compress(STACK[:2].tobytes()) + gzip.compress(STACK[2:].tobytes()), ["encoding: gz"]),
        (" ".join(map(str, STACK.ravel())).encode(), ["encoding: ascii"]),
        (b"junk" + STACK.tobytes(), ["byte skip: 4"]),
    ],
    ids=["raw", "big-endian", "gzip", "two gzip streams", "ascii", "byte skip"],
)
def test_reading_nrrd(voxkiln, data, lines, newline):
    write_nrrd("in.nrrd", data, *lines, newline=newline)
    assert_same(voxkiln.result("in.nrrd", "--crop", "1:,2:,3:8")[0, 0], STACK[1:, 2:, 3:8])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (['space units: "microns" "microns" "microns"'], SPACING),
        (['space units: "mm" "mm" "mm"'], [2000, 380, 250]),
        ([], [None, None, None]),
    ],
)
def test_nrrd_space_units(voxkiln, lines, expected):
    directions = ["space dimension: 3", "space directions: (0.25,0,0) (0,-0.38,0) (0,0,2)"]
    write_nrrd("in.nrrd", STACK.tobytes(), *directions, *lines)
    assert voxkiln.info("in.nrrd")["spacing_um"] == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_nrrd_spacings(voxkiln, newline):
    write_nrrd("in.nrrd", STACK.tobytes(), "spacings: 250 0.38 nan", 'units: "nm" "um" "um"', newline=newline)
    assert voxkiln.info("in.nrrd")["spacing_um"] == [None, 0.38, 0.25]


@pytest.mark.parametrize(
    ("kinds", "axes"),
    [
        ("vector space space space", "ZYXC"),
        ("space space space list", "CZYX"),
        ("space space space time", "TZYX"),
        ("space space time", "TYX"),
    ],
)
def test_nrrd_kinds(voxkiln, kinds, axes):
    voxels = noise((2, 4, 5, 6)[: len(axes)])
    sizes = " ".join(map(str, voxels.shape[::-1]))
    write_nrrd("in.nrrd", voxels.tobytes(), f"dimension: {len(axes)}", f"sizes: {sizes}", f"kinds: {kinds}")
    assert_same(voxkiln.result("in.nrrd"), as_tczyx(voxels, axes))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (STACK.tobytes(), ["BinaryData = True"]),
        (STACK.byteswap().tobytes(), ["ElementByteOrderMSB = True"]),
        (
            zlib.compress(STACK.byteswap().tobytes()),
            ["CompressedData = True", "BinaryDataByteOrderMSB = True"],
        ),
        (b"junk" + STACK.tobytes(), ["HeaderSize = -1"]),
    ],
    ids=["raw", "big-endian", "zlib", "data at the end"],
)
def test_reading_metaimage(voxkiln, data, lines, newline):
    write_metaimage("in.mha", data, *lines, newline=newline)
    assert_same(voxkiln.result("in.mha")[0, 0], STACK)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("MET_CHAR", "int8"),
        ("MET_UCHAR_ARRAY", "uint8"),
        ("met_short", "int16"),
        ("MET_UINT", "uint32"),
        ("MET_LONG", "int32"),
        ("MET_ULONG", "uint32"),
        ("MET_LONG_LONG", "int64"),
        ("MET_ULONG_LONG", "uint64"),
        ("MET_FLOAT", "float32"),
        ("MET_DOUBLE", "float64"),
    ],
)
@pytest.mark.parametrize("binary", [True, False])
def test_metaimage_types(voxkiln, name, dtype, binary):
    voxels = noise(STACK.shape, dtype)
    limits = np.finfo(dtype) if voxels.dtype.kind == "f" else np.iinfo(dtype)
    voxels.flat[:2] = [limits.min, limits.max]
    data = voxels.tobytes() if binary else " \r\n".join(map(str, voxels.flat)).encode()
    write_metaimage("in.mha", data, f"BinaryData = {binary}", element_type=name)
    assert_same(voxkiln.result("in.mha")[0, 0], voxels)


def test_metaimage_text_with_exponents(voxkiln):
    write_metaimage("in.mha", " ".join(f"{value:e}" for value in STACK.flat).encode(), "BinaryData = False")
    assert_same(voxkiln.result("in.mha")[0, 0], STACK)


@pytest.mark.parametrize("word", ["65536", "-1", "1.5", "1,5", "nan", "x"])
def test_metaimage_text_that_the_type_cannot_hold(voxkiln, word):
    write_metaimage("in.mha", f"{word} ".encode() * STACK.size, "BinaryData = False")
    voxkiln.fails(FAILED, "run", "in.mha", "out.tif", saying=f"'{word}', which is no uint16")


@pytest.mark.parametrize(
    "line",
    ["K" * 300 + " = 1", "K" * 5000 + " = 1", "Comment = " + "x" * 100_000, "Offset =" + " 1" * 10_000],
    ids=["long key", "longer key", "long value", "many numbers"],
)
def test_long_lines_in_metaimage(voxkiln, line):
    write_metaimage("in.mha", STACK.tobytes(), line)
    assert_same(voxkiln.result("in.mha")[0, 0], STACK)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("NDims = 3", "NDims = 100000", "NDims is '100000'"),
        ("NDims = 3", "NDims = 2", "NDims is '2'"),
        ("NDims = 3\nDimSize = 9 7 5", "NDims = 40\nDimSize =" + " 1" * 40, "40 axes"),
        ("9 7 5", "9 7", "DimSize is '9 7'"),
        ("9 7 5", "9 7 5.5", "DimSize is '9 7 5.5'"),
        ("9 7 5", f"{2**32 + 9} 7 5", "impossible size"),
        ("9 7 5", "9 7 5\nElementNumberOfChannels = 0", "impossible size"),
        ("9 7 5", "9 7 5\nHeaderSize = 8", "HeaderSize is 8"),
        ("9 7 5", "9 8 5\nHeaderSize = -1", "cut short"),
        ("MET_USHORT", "MET_OTHER", "ElementType is 'MET_OTHER'"),
    ],
)
def test_faulty_metaimage_fields_are_named(voxkiln, old, new, words):
    write_metaimage("in.mha", STACK.tobytes())
    Path("in.mha").write_bytes(Path("in.mha").read_bytes().replace(old.encode(), new.encode(), 1))
    voxkiln.fails(FAILED, "info", "in.mha", saying=words)


@pytest.mark.parametrize("start", ["# ", "note:=", "content: "])
def test_long_free_text_in_nrrd(voxkiln, start):
    write_nrrd("in.nrrd", STACK.tobytes(), start + "x: " * 10_000)
    assert_same(voxkiln.result("in.nrrd")[0, 0], STACK)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("type: " + "x" * 790, "damaged"),
        ("type: " + "x" * 5000, "longer than 800 bytes"),
        ("x" * 5000 + ": a:=b", "longer than 800 bytes"),
        (f"sizes: {2**32 + 9} 7 5", "impossible size"),
    ],
    ids=["at the limit", "long value", "long key", "33 bits"],
)
def test_faulty_nrrd_fields_are_named(voxkiln, line, words):
    write_nrrd("in.nrrd", STACK.tobytes(), line)
    voxkiln.fails(FAILED, "info", "in.nrrd", saying=words)


@pytest.mark.parametrize("name", ["in.nhdr", "in.mhd"])
def test_a_header_that_was_typed_in_notepad(voxkiln, name):
    Path("a.raw").write_bytes(STACK.tobytes())
    write_nrrd("in.nhdr", b"", "spacings: 0.25 0.38 2", 'units: "um" "um" "um"', "data file: a.raw")
    write_metaimage("in.mhd", b"", "ElementSpacing = 0.25 0.38 2", "DistanceUnits = um", data_file="a.raw")
    Path(name).write_bytes(Path(name).read_text().strip().replace("\n", " \r\n  \r\n").encode("utf-8-sig"))
    assert_same(voxkiln.result(name)[0, 0], STACK)
    assert voxkiln.info(name)["spacing_um"] == SPACING


@pytest.mark.parametrize("name", ["in.nhdr", "in.mhd"])
def test_headers_with_a_data_file(voxkiln, name):
    Path("sub").mkdir()
    Path("sub/the data.raw").write_bytes(STACK.tobytes())
    write_nrrd("sub/in.nhdr", b"", "data file: the data.raw")
    write_metaimage("sub/in.mhd", b"", data_file="the data.raw")
    assert_same(voxkiln.result("sub/" + name)[0, 0], STACK)
    Path("out.tif").symlink_to("sub/the data.raw")
    voxkiln.fails(FAILED, "run", "sub/" + name, "out.tif", "--overwrite", saying="input")
    Path("sub/the data.raw").unlink()
    voxkiln.fails(FAILED, "info", "sub/" + name, saying="the data.raw")


@pytest.mark.parametrize("name", ["in.nhdr", "in.mhd"])
@pytest.mark.parametrize("field", ["../0.raw", "{cwd}/0.raw", "../%d.raw 0 4 1", "LIST\n" + "../0.raw\n" * 5])
def test_data_files_outside_the_folder_are_not_read(voxkiln, name, field):
    Path("sub").mkdir()
    for z in range(5):
        Path(f"{z}.raw").write_bytes(STACK.tobytes())
    write_nrrd("sub/in.nhdr", b"", "data file: " + field.format(cwd=Path.cwd()))
    write_metaimage("sub/in.mhd", b"", data_file=field.format(cwd=Path.cwd()))
    voxkiln.fails(FAILED, "info", "sub/" + name, saying="folder")


@pytest.mark.parametrize("name", ["in.nhdr", "in.mhd"])
@pytest.mark.parametrize("field", ["%d.raw 0 4 1", "LIST\n" + "\n".join(f"{z}.raw" for z in range(5))])
def test_a_data_file_for_each_plane(voxkiln, name, field):
    for z, plane in enumerate(STACK):
        Path(f"{z}.raw").write_bytes(plane.tobytes())
    write_nrrd("in.nhdr", b"", "data file: " + field)
    cut(Path("in.nhdr"), -1)
    write_metaimage("in.mhd", b"", data_file=field)
    assert_same(voxkiln.result(name)[0, 0], STACK)


PLANE_NAMES = [f"{z}.raw" for z in range(5)]


@pytest.mark.parametrize(
    ("field", "order"),
    [
        ("LIST\n" + "\n".join(PLANE_NAMES), 1),
        ("LIST 2D\n\n" + " \r\n\r\n".join(PLANE_NAMES), 1),
        ("%d.raw\t4\t0\t-1", -1),
        ("LIST 3D\nall.raw", 1),
    ],
    ids=["plain", "blank lines", "backwards", "one stack"],
)
@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("BinaryData = True", lambda voxels: voxels.tobytes()),
        ("ElementByteOrderMSB: True", lambda voxels: voxels.byteswap().tobytes()),
        ("HeaderSize: 3", lambda voxels: b"abc" + voxels.tobytes() + b"z"),
        ("HeaderSize = -1", lambda voxels: b"abc" + voxels.tobytes()),
        ("CompressedData = True", lambda voxels: zlib.compress(voxels.tobytes())),
    ],
    ids=["raw", "big-endian", "skip", "at the end", "zlib"],
)
def test_metaimage_in_several_files(voxkiln, field, order, line, stored):
    for name, voxels in [*zip(PLANE_NAMES, STACK, strict=True), ("all.raw", STACK)]:
        Path(name).write_bytes(stored(voxels))
    write_metaimage("in.mhd", b"", line, data_file=field)
    cut(Path("in.mhd"), -1)
    assert_same(voxkiln.result("in.mhd")[0, 0], STACK[::order])


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("%d.raw 0 3 1", "needs 5"),
        ("LIST", "needs 5"),
        ("LIST\n0.raw", "cut short"),
        ("%d.raw 1 5 1", "5.raw"),
    ],
)
def test_metaimage_that_lacks_planes(voxkiln, field, words):
    for z, plane in enumerate([*STACK, STACK[0, 1:]]):
        Path(f"{z}.raw").write_bytes(plane.tobytes())
    write_metaimage("in.mhd", b"", data_file=field)
    voxkiln.fails(FAILED, "run", "in.mhd", "out.tif", saying=words)


@pytest.mark.parametrize(
    ("line", "data"), [("BinaryData = False", b"1 2 3\n"), ("HeaderSize = -1", STACK.tobytes()[:-2])]
)
def test_metaimage_whose_data_is_short(voxkiln, line, data):
    Path("a.raw").write_bytes(data)
    write_metaimage("in.mhd", b"", line, data_file="a.raw")
    voxkiln.fails(FAILED, "run", "in.mhd", "out.tif", saying="cut short")


@pytest.mark.parametrize("name", ["in.nhdr", "in.mhd"])
@pytest.mark.parametrize("skip", ["8.0", "8 bytes"])
def test_a_skip_that_is_no_whole_number(voxkiln, name, skip):
    Path("a.raw").write_bytes(bytes(8) + STACK.tobytes())
    write_nrrd("in.nhdr", b"", f"byte skip: {skip}", "data file: a.raw")
    write_metaimage("in.mhd", b"", f"HeaderSize = {skip}", data_file="a.raw")
    voxkiln.fails(FAILED, "info", name, saying=skip)


def test_a_typed_nrrd_header_with_a_skip(voxkiln):
    Path("a.raw").write_bytes(b"junk" + STACK.tobytes())
    write_nrrd("in.nhdr", b"", "byte skip: -1", "data file: a.raw")
    Path("in.nhdr").write_text(Path("in.nhdr").read_text().strip(), "utf-8-sig")
    assert_same(voxkiln.result("in.nhdr")[0, 0], STACK)


def test_a_decimal_comma_in_metaimage_is_named(voxkiln):
    write_metaimage("in.mha", STACK.tobytes(), "ElementSpacing = 0,25 0,5 1,5")
    voxkiln.fails(FAILED, "info", "in.mha", saying="point for decimals")


@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
@pytest.mark.parametrize("order", ["<", ">"])
def test_nifti_keeps_nan_and_infinity(voxkiln, name, order):
    voxels = noise((3, 2, 5, 7, 9), "float32")
    voxels[0, 0, 0, 0, :3] = [np.nan, np.inf, -np.inf]
    write_nifti(name, voxels, header=nibabel.Nifti1Header(endianness=order))
    assert_same(voxkiln.result(name), as_tczyx(voxels, "CTZYX"))


@pytest.mark.parametrize(("unit", "factor"), [("micron", 1), ("mm", 1e3), ("meter", 1e6), ("unknown", None)])
def test_nifti_units(voxkiln, unit, factor):
    write_nifti("in.nii", STACK, unit)
    assert_spacing(voxkiln.info("in.nii")["spacing_um"], [factor and step * factor for step in SPACING])


@pytest.mark.parametrize("shear", [0.7, np.nan])
def test_nifti_orientation_is_not_applied(voxkiln, shear):
    write_nifti("in.nii", STACK)
    with open("in.nii", "r+b") as file:
        header = nibabel.Nifti1Header.from_fileobj(file)
        header["srow_x"][2] = shear
        file.seek(0)
        file.write(header.binaryblock)
    assert_same(voxkiln.result("in.nii")[0, 0], STACK)


def test_nifti_colours_are_channels(voxkiln):
    voxels = noise((5, 7, 9, 3), "uint8")
    write_nifti("in.nii", voxels.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0])
    assert_same(voxkiln.result("in.nii"), as_tczyx(voxels, "ZYXC"))


def test_nifti_scaling(voxkiln):
    nibabel.Nifti1Image(noise((9, 7, 5), "float32"), np.eye(4), dtype="int16").to_filename("in.nii")
    expected = nibabel.load("in.nii").get_fdata().T
    assert nibabel.load("in.nii").dataobj.slope != 1
    assert_close(voxkiln.result("in.nii")[0, 0], expected, expected)


@pytest.mark.parametrize("dtype", ["int8", "<i2", ">i2", "<u2", "<f4", ">f4"])
def test_reading_mrc(voxkiln, dtype):
    voxels = noise((5, 7, 9), np.dtype(dtype).name)
    with mrcfile.new("in.mrc", voxels.astype(dtype)) as file:
        file.set_extended_header(np.zeros(100, "V1"))
        file.voxel_size = (2500, 3800, 20000)
    assert_same(voxkiln.result("in.mrc")[0, 0], voxels)
    assert voxkiln.info("in.mrc")["spacing_um"] == SPACING


@pytest.mark.parametrize("name", ["in.nrrd", "in.mha", "in.nii", "in.mrc"])
def test_a_missing_byte_is_noticed_on_opening(voxkiln, name):
    write_nrrd("in.nrrd", STACK.tobytes())
    write_metaimage("in.mha", STACK.tobytes())
    write_nifti("in.nii", STACK)
    mrcfile.new("in.mrc", STACK).close()
    cut(Path(name), -1)
    voxkiln.fails(FAILED, "info", name, saying="4 of 5 planes")
    cut(Path(name), 40)
    voxkiln.fails(FAILED, "info", name, saying=name)


@pytest.mark.parametrize("name", ["in.nrrd", "in.mha", "in.nii.gz"])
@pytest.mark.parametrize("fault", ["cut short", "damaged"])
def test_faults_in_compressed_data(voxkiln, name, fault):
    write_nrrd("in.nrrd", gzip.compress(STACK.tobytes()), "encoding: gzip")
    write_metaimage("in.mha", zlib.compress(STACK.tobytes()), "CompressedData = True")
    write_nifti("in.nii.gz", STACK)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[:-60] + (b"" if fault == "cut short" else bytes(10) + whole[-50:]))
    voxkiln.fails(FAILED, "run", name, "out.tif", saying=fault)


def test_compressed_data_that_is_shorter_than_the_header_says(voxkiln):
    write_metaimage("in.mha", zlib.compress(STACK[:4].tobytes()), "CompressedData = True")
    voxkiln.fails(FAILED, "run", "in.mha", "out.tif", saying="cut short")


@pytest.mark.parametrize("encoding", ["raw", "gzip"])
def test_a_huge_stated_size_is_refused_unread(voxkiln, encoding):
    write_nrrd("in.nrrd", b"", "sizes: 60000 60000 60000", f"encoding: {encoding}")
    voxkiln.fails(FAILED, "run", "in.nrrd", "out.tif", saying="in.nrrd")


@pytest.mark.parametrize("name", ["in.nrrd", "in.mha", "in.nii", "in.nii.gz", "in.mrc"])
def test_files_of_another_kind(voxkiln, name):
    Path(name).write_bytes(noise(3000, "uint8").tobytes())
    voxkiln.fails(FAILED, "info", name, saying=name)


def test_writing_nrrd(voxkiln):
    write_stack("in.tif", STACK, SPACING)
    voxkiln("run", "in.tif", "out.nrrd")
    fields, data = split_header("out.nrrd", b"\n\n", ":")
    assert (fields["type"], fields["sizes"], fields["encoding"]) == ("uint16", "9 7 5", "raw")
    assert fields["space units"] == '"um" "um" "um"'
    directions = [json.loads(f"[{vector[1:-1]}]") for vector in fields["space directions"].split()]
    assert directions == np.diag(SPACING[::-1]).tolist()
    assert json.loads(fields["voxkiln_provenance"][1:])["software"].startswith("Voxkiln")
    assert data == STACK.tobytes()


def test_writing_metaimage(voxkiln):
    voxels = write_stack("in.tif", noise((2, 5, 7, 9)), SPACING)
    voxkiln("run", "in.tif", "out.mha")
    fields, data = split_header("out.mha", b"ElementDataFile = LOCAL\n", " = ")
    assert (fields["DimSize"], fields["ElementNumberOfChannels"]) == ("9 7 5", "2")
    assert [float(step) for step in fields["ElementSpacing"].split()] == SPACING[::-1]
    assert fields["DistanceUnits"] == "um"
    assert data == np.moveaxis(voxels, 1, -1).tobytes()


@pytest.mark.parametrize("dtype", DTYPES)
def test_writing_nifti(voxkiln, dtype):
    voxels = write_stack("in.tif", noise((2, 3, 5, 7, 9), dtype), SPACING)
    voxkiln("run", "in.tif", "out.nii")
    image = nibabel.load("out.nii")
    assert_same(as_tczyx(np.asarray(image.dataobj), "XYZTC"), voxels)
    assert image.header.get_xyzt_units()[0] == "micron"
    np.testing.assert_allclose(image.get_qform(), image.get_sform(), atol=1e-7)
    key, _, provenance = image.header.extensions[0].get_content().partition(b"=")
    assert (key, json.loads(provenance)["software"][:7]) == (b"voxkiln_provenance", "Voxkiln")
    assert_spacing(list(image.header.get_zooms()[2::-1]), SPACING)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float32"])
def test_writing_mrc(voxkiln, dtype):
    voxels = noise((5, 7, 9), dtype)
    write_stack("in.tif", voxels, SPACING)
    notices = voxkiln("run", "in.tif", "out.mrc").stderr
    findings = io.StringIO()
    assert mrcfile.validate("out.mrc", findings), findings.getvalue()
    with mrcfile.open("out.mrc") as file:
        np.testing.assert_array_equal(file.data, voxels)
        assert (file.data.dtype != dtype) == ("16" in notices)
        assert_spacing([float(file.voxel_size[axis]) / 1e4 for axis in "zyx"], SPACING)


@pytest.mark.parametrize(
    ("shape", "dtype", "name", "words"),
    [
        ((2, 1, 3, 3), "uint8", "out.mrc", "channels"),
        ((3, 3), "int32", "out.mrc", "int32"),
        ((2, 70000), "uint8", "out.mrc", "65535"),
        ((2, 40000), "uint8", "out.nii", "32767"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(voxkiln, shape, dtype, name, words):
    write_stack("in.tif", noise(shape, dtype))
    voxkiln.fails(BAD_USAGE, "run", "in.tif", name, saying=words)


@pytest.mark.parametrize("name", ["out.nrrd", "out.mha", "out.nii"])
def test_an_unknown_step_is_not_passed_off_as_known(voxkiln, name):
    write_stack("in.tif", STACK, (None, 0.5, 0.5))
    assert "along z is unknown" in voxkiln("run", "in.tif", name).stderr
    assert voxkiln.info(name)["spacing_um"] == [None, 0.5, 0.5]
