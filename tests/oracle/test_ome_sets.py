"""OME-TIFF whose planes lie in any order and in several files."""

from pathlib import Path

import pytest
import tifffile
from support import DATA, FAILED, assert_same, cut, noise
from tiff_support import channels_of, write_pages

VOXELS = noise((2, 2, 3, 9, 11))
OTHER = noise((2, 2, 3, 9, 11), seed=1)
NAMES = ["t0.ome.tif", "Größe 細胞 t1.OME.TIF"]
SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"


def ome(body, uuid=""):
    identity = f'UUID="urn:uuid:{uuid}"' if uuid else ""
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<OME xmlns="{SCHEMA}" {identity}>{body}\n</OME>'.encode()


def image(blocks, name=""):
    return (
        f'<Image Name="{name}">\n<Pixels DimensionOrder="XYZCT" Type="uint16" SizeX="11" SizeY="9" SizeZ="3" '
        'SizeC="2" SizeT="2" PhysicalSizeX="0.25" PhysicalSizeXUnit="µm">\n'
        f'<Channel Name="µ" Color="-16776961"/><Channel Name="b"/>{"".join(blocks)}</Pixels></Image>'
    )


def block(name, uuid, attributes):
    return f'<TiffData {attributes}><UUID FileName="{name}">urn:uuid:{uuid}</UUID></TiffData>'


def write_set(kind, names=NAMES):
    """A file for each time point, with the metadata in each, in the first, or in a companion."""
    whole = image(block(name, f"u{t}", f'FirstT="{t}" PlaneCount="6"') for t, name in enumerate(names))
    master = "set.companion.ome" if kind == "companion" else NAMES[0]
    if kind == "companion":
        Path(master).write_bytes(ome(whole, "m"))
    for t, name in enumerate(NAMES):
        body = whole if kind == "each" or name == master else f'<BinaryOnly MetadataFile="{master}"/>'
        write_pages(
            name, VOXELS[t], description=ome(body, f"u{t}"), byteorder="<>"[t], compression=[None, 8][t]
        )
    return master


@pytest.mark.parametrize("kind", ["each", "first", "companion"])
def test_a_batch_does_a_set_once(voxkiln, kind):
    write_set(kind)
    assert "same stack" in voxkiln("batch", *NAMES, "out").stderr
    [result] = Path("out").iterdir()
    assert_same(voxkiln.result(result), VOXELS)


@pytest.mark.parametrize("kind", ["each", "first", "companion"])
def test_any_file_opens_the_set(voxkiln, kind):
    master = write_set(kind)
    if kind == "each":
        assert_same(tifffile.imread(NAMES[0]), VOXELS)
    for name in dict.fromkeys([".", master, *NAMES]):
        assert_same(voxkiln.result(name), VOXELS)
    assert channels_of("result.ome.tif") == [("µ", (255, 0, 0)), ("b", None)]
    assert voxkiln.info(NAMES[1])["spacing_um"] == [None, None, 0.25]
    voxkiln.fails(FAILED, "run", NAMES[0], NAMES[1], "--overwrite", saying="input")

    cut(Path(NAMES[1]), -300)
    voxkiln.fails(FAILED, "info", master, saying="of 12 planes")
    Path(NAMES[1]).unlink()
    voxkiln.fails(FAILED, "info", master, saying=[NAMES[1], "missing"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_companion_that_an_editor_has_saved(voxkiln, encoding):
    companion = Path(write_set("companion", ["t0.ome.tif", "t1.ome.tif"]))
    companion.write_bytes(companion.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert_same(voxkiln.result(companion), VOXELS)
    assert channels_of("result.ome.tif")[0][0] == "µ"


@pytest.mark.parametrize(
    "names", [["old0.tif", "old1.tif"], NAMES[::-1], ["D:\\data\\" + name for name in NAMES]]
)
def test_files_that_were_renamed_or_moved(voxkiln, names):
    write_set("each", names)
    assert_same(voxkiln.result(NAMES[1]), VOXELS)


def test_only_the_other_file_is_named(voxkiln):
    blocks = ['<TiffData PlaneCount="6"/>', block("b.tif", "b", 'FirstT="1"')]
    write_pages("a.tif", VOXELS[0], description=ome(image(blocks), "a"))
    write_pages("b.tif", VOXELS[1])
    assert_same(voxkiln.result("a.tif"), VOXELS)


def test_a_renamed_copy_reads_itself(voxkiln):
    description = ome(image([block("a.tif", "a", "")]), "a")
    write_pages("a.tif", VOXELS, description=description)
    write_pages("copy.tif", OTHER, description=description)
    assert_same(voxkiln.result("copy.tif"), OTHER)
    # Unless it only describes the other.
    write_pages("copy.tif", OTHER, description=ome(image([block("a.tif", "a", "")]), "other"))
    assert_same(voxkiln.result("copy.tif"), VOXELS)


def test_a_file_of_another_set_under_the_right_name(voxkiln):
    write_set("first")
    write_pages(NAMES[1], OTHER[1], description=ome("", "other"))
    assert "another data set" in voxkiln.info(NAMES[0])["notices"][0]


def test_names_do_not_lead_out_of_the_folder(voxkiln):
    write_set("first", [NAMES[0], "../" + NAMES[1]])
    Path("inner").mkdir()
    Path(NAMES[0]).rename(Path("inner", NAMES[0]))
    voxkiln.fails(FAILED, "info", Path("inner", NAMES[0]), saying="outside its folder")


def test_a_part_without_its_metadata(voxkiln):
    Path(write_set("companion")).unlink()
    assert_same(voxkiln.result(NAMES[1]).ravel(), VOXELS[1].ravel())
    assert "set.companion.ome" in voxkiln.info(NAMES[1])["notices"][0]


def test_the_file_of_a_stage_position_gives_that_position(voxkiln):
    names = ["a_Pos0.ome.tif", "a_Pos1.ome.tif"]
    body = "".join(image([block(name, name, "")], name[2:6]) for name in names)
    for name, voxels in zip(names, [VOXELS, OTHER], strict=True):
        write_pages(name, voxels, description=ome(body))
    assert_same(voxkiln.result(names[1], "--series", 1), VOXELS)
    assert "'Pos1'" in voxkiln.info(names[1])["notices"][0]
    Path(names[0]).unlink()
    assert_same(voxkiln.result(names[1]), OTHER)


@pytest.mark.parametrize("origin", [0, 1])
def test_a_block_for_each_plane(voxkiln, origin):
    places = [(t, c, z) for z in (2, 0, 1) for t in (1, 0) for c in (0, 1)]
    blocks = [
        f'<TiffData IFD="{page + 1}" FirstT="{t + origin}" FirstC="{c + origin}" FirstZ="{z + origin}"/>'
        for page, (t, c, z) in enumerate(places)
    ]
    with tifffile.TiffWriter("in.tif") as file:
        file.write(noise((4, 5, 3), "uint8"), description=ome(image(blocks)), metadata=None)
        for place in places:
            file.write(VOXELS[place], metadata=None)
    assert_same(voxkiln.result("in.tif"), VOXELS)


def test_colours_within_a_channel(voxkiln):
    voxels = noise((2, 9, 11, 3), "uint8")
    tifffile.imwrite("in.ome.tif", voxels, photometric="rgb", metadata={"axes": "CYXS"})
    assert_same(voxkiln.result("in.ome.tif")[0, :, 0], voxels.transpose(0, 3, 1, 2).reshape(6, 9, 11))


def test_a_pyramid_gives_its_full_resolution(voxkiln):
    voxels = noise((2, 3, 40, 52))
    with tifffile.TiffWriter("in.ome.tif") as file:
        options = {"tile": (16, 16), "compression": "zlib", "photometric": "minisblack"}
        file.write(voxels, subifds=1, metadata={"axes": "CZYX"}, **options)
        file.write(voxels[..., ::2, ::2], subfiletype=1, **options)
    assert_same(voxkiln.result("in.ome.tif")[0], voxels)


@pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")
@pytest.mark.parametrize("name", ["multifile-Z4.ome.tiff", "."])
def test_a_set_from_bio_formats(voxkiln, name):
    expected = tifffile.imread(DATA / "ome_multifile" / "multifile-Z1.ome.tiff")
    assert_same(voxkiln.result(DATA / "ome_multifile" / name)[0, 0], expected)
