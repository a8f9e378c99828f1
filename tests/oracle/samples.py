"""One small stack in each way that files can hold it.

A writer takes a folder and ZYX voxels. It returns what to open, and the file that holds the last plane.
"""

import gzip
import zipfile
import zlib
from functools import partial

import czi_writer
import h5py
import leica_writer
import microscope_writers
import mrcfile
import nd2_writer
import nibabel
import numpy as np
import tifffile
import zarr
from support import HAS_ITK, noise

VOXELS = noise((5, 6, 8))


def tiff(folder, voxels, **options):
    tifffile.imwrite(folder / "a.tif", voxels, photometric="minisblack", **options)
    return "a.tif", "a.tif"


def planes(folder, voxels):
    for z, plane in enumerate(voxels):
        tifffile.imwrite(folder / f"z{z}.tif", plane)
    return ".", f"z{len(voxels) - 1}.tif"


def ome_set(folder, voxels, prefix=""):
    _, last = planes(folder, voxels)
    blocks = "".join(
        f'<TiffData FirstZ="{z}" IFD="0"><UUID FileName="{prefix}z{z}.tif"/></TiffData>'
        for z in range(len(voxels))
    )
    pixels = f'<Pixels DimensionOrder="XYZCT" SizeZ="{len(voxels)}">{blocks}</Pixels>'
    (folder / "a.companion.ome").write_text(f"<OME><Image>{pixels}</Image></OME>")
    return "a.companion.ome", last


def czi(folder, voxels, **options):
    czi_writer.write_czi(folder / "a.czi", czi_writer.planes(voxels[None, None], **options))
    return "a.czi", "a(1).czi" if options.get("part") else "a.czi"


def nd2(folder, voxels, **options):
    nd2_writer.write_nd2(folder / "a.nd2", voxels[..., None], [nd2_writer.z_loop(len(voxels))], **options)
    return "a.nd2", "a.nd2"


def hdf5(folder, voxels, **options):
    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("data", data=voxels, **options).attrs.update(
            axes="zyx", element_size_um=[2, 0.5, 0.5]
        )
    return "a.h5", "a.h5"


def hdf5_link(folder, voxels, prefix=""):
    hdf5(folder, voxels, chunks=(1, 6, 8))
    with h5py.File(folder / "link.h5", "w") as file:
        file["data"] = h5py.ExternalLink(prefix + "a.h5", "/data")
    return "link.h5", "a.h5"


def imaris(folder, voxels, linked=False, prefix=""):
    with h5py.File(folder / "a.ims", "w") as file:
        channel = file.create_group("DataSet/ResolutionLevel 0/TimePoint 0/Channel 0")
        for axis, length in zip("ZYX", voxels.shape, strict=True):
            channel.attrs[f"ImageSize{axis}"] = np.frombuffer(str(length).encode(), "S1")
        if linked:
            channel["Data"] = h5py.ExternalLink(prefix + hdf5(folder, voxels, chunks=(1, 6, 8))[0], "/data")
        else:
            channel.create_dataset("Data", data=voxels, chunks=(1, 6, 8), compression=1)
    return "a.ims", "a.h5" if linked else "a.ims"


def zarr_store(folder, voxels, separator="."):
    options = {"chunks": (1, 6, 8), "dimension_separator": separator, "overwrite": True}
    zarr.array(voxels, store=str(folder / "a.zarr"), **options)
    return "a.zarr", f"a.zarr/{len(voxels) - 1}{separator}0{separator}0"


def zarr_image(folder, voxels, prefix=""):
    _, last = zarr_store(folder, voxels)
    image = {"axes": list("zyx"), "datasets": [{"path": prefix + "a.zarr"}]}
    zarr.open_group(str(folder), mode="a").attrs["multiscales"] = [image]
    return ".zattrs", last


def nrrd_header(shape, *lines):
    sizes = " ".join(map(str, shape[::-1]))
    return "\n".join(
        ["NRRD0004", "type: uint16", "dimension: 3", f"sizes: {sizes}", "endian: little", *lines, ""]
    )


def nrrd(folder, voxels, encoding="raw"):
    data = gzip.compress(voxels.tobytes(), mtime=0) if encoding == "gzip" else voxels.tobytes()
    (folder / "a.nrrd").write_bytes(nrrd_header(voxels.shape, f"encoding: {encoding}", "").encode() + data)
    return "a.nrrd", "a.nrrd"


def detached_nrrd(folder, voxels, prefix=""):
    (folder / "20%laser.raw").write_bytes(voxels.tobytes())
    (folder / "a.nhdr").write_text(
        nrrd_header(voxels.shape, "encoding: raw", f"data file: {prefix}20%laser.raw")
    )
    return "a.nhdr", "20%laser.raw"


def metaimage_header(shape, *lines):
    sizes = " ".join(map(str, shape[::-1]))
    return "\n".join(
        ["ObjectType = Image", "NDims = 3", f"DimSize = {sizes}", "ElementType = MET_USHORT", *lines, ""]
    )


def metaimage(folder, voxels, compressed=False):
    header = metaimage_header(voxels.shape, f"CompressedData = {compressed}", "ElementDataFile = LOCAL")
    (folder / "a.mha").write_bytes(
        header.encode() + (zlib.compress if compressed else bytes)(voxels.tobytes())
    )
    return "a.mha", "a.mha"


def metaimage_planes(folder, voxels, prefix=""):
    for z, plane in enumerate(voxels):
        (folder / f"z{z:02}.raw").write_bytes(plane.tobytes())
    last = len(voxels) - 1
    (folder / "a.mhd").write_text(
        metaimage_header(voxels.shape, f"ElementDataFile = {prefix}z%02d.raw 0 {last} 1")
    )
    return "a.mhd", f"z{last:02}.raw"


def nifti(folder, voxels, name="a.nii"):
    nibabel.Nifti1Image(voxels.T, np.eye(4)).to_filename(folder / name)
    return name, name


def mrc(folder, voxels):
    with mrcfile.new(folder / "a.mrc", voxels, overwrite=True) as file:
        file.header.label[0] = b""  # it holds the time
    return "a.mrc", "a.mrc"


def written_by(write, name, last=None, **options):
    """For a writer of TCZYX."""

    def writer(folder, voxels):
        write(folder / name, voxels[None, None], **options)
        return name, last or name

    return writer


def zipped_zarr(folder, voxels):
    store = {}
    zarr.array(voxels, store=store, chunks=(1, 6, 8))
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        for name, data in store.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return "a.zip", "a.zip"


def ndtiff(folder, voxels):
    (folder / "NDTiff.index").unlink(missing_ok=True)
    microscope_writers.write_ndtiff(folder, [({"z": z}, plane) for z, plane in enumerate(voxels)])
    return "a_NDTiffStack.tif", "a_NDTiffStack.tif"


def dicom_series(folder, voxels):
    for z, plane in enumerate(voxels):
        microscope_writers.write_dicom(folder / f"{z}.dcm", plane, (0, 0, z))
    return ".", f"{len(voxels) - 1}.dcm"


def analyze(folder, voxels):
    nibabel.Nifti1Pair(voxels.T, np.eye(4)).to_filename(folder / "a.hdr")
    return "a.hdr", "a.img"


# These take a `prefix` for the names of their other files.
NAMING_WRITERS = {
    "OME-TIFF set": ome_set,
    "HDF5 link": hdf5_link,
    "Imaris links": partial(imaris, linked=True),
    "OME-Zarr": zarr_image,
}
WRITERS = {
    "TIFF": tiff,
    "ImageJ": partial(tiff, imagej=True, metadata={"axes": "ZYX"}),
    "tiled OME-TIFF": partial(
        tiff, ome=True, metadata={"axes": "ZYX", "UUID": "urn:uuid:1"}, tile=(16, 16), compression=8
    ),
    "planes": planes,
    "CZI": czi,
    "zstd CZI": partial(czi, compression=czi_writer.ZSTD1),
    "CZI in parts": partial(czi, part=1),
    "ND2": nd2,
    "zlib ND2": partial(nd2, compression=nd2_writer.LOSSLESS, form="xml"),
    "HDF5": hdf5,
    "gzip HDF5": partial(hdf5, chunks=(1, 6, 8), compression=1, shuffle=True),
    "Imaris": imaris,
    "Zarr": zarr_store,
    "nested Zarr": partial(zarr_store, separator="/"),
    "zipped Zarr": zipped_zarr,
    "LIF": written_by(leica_writer.write_image, "a.lif", axes="TCZYX"),
    "OIB": written_by(microscope_writers.write_oib, "a.oib"),
    "OIF": written_by(microscope_writers.write_oif, "a.oif", "a.oif.files/s_C001Z005T001.tif"),
    "DeltaVision": written_by(microscope_writers.write_deltavision, "a.dv"),
    "ICS": written_by(microscope_writers.write_ics, "a.ics", axes="t ch z y x"),
    "MetaMorph ND": written_by(
        lambda path, voxels: microscope_writers.write_nd(path, [voxels]), "a.nd", "a_w1488-laser_s1_t1.TIF"
    ),
    "NDTiff": ndtiff,
    "BigDataViewer": written_by(
        lambda path, voxels: microscope_writers.write_bdv(path, [voxels]), "a.xml", "a.h5"
    ),
}
if HAS_ITK:
    NAMING_WRITERS |= {"detached NRRD": detached_nrrd, "MetaImage planes": metaimage_planes}
    WRITERS |= {
        "NRRD": nrrd,
        "gzip NRRD": partial(nrrd, encoding="gzip"),
        "MetaImage": metaimage,
        "zlib MetaImage": partial(metaimage, compressed=True),
        "NIfTI": nifti,
        "gzip NIfTI": partial(nifti, name="a.nii.gz"),
        "MRC": mrc,
        "NIfTI pair": analyze,
        "DICOM": dicom_series,
        "PIC": written_by(lambda path, voxels: microscope_writers.write_pic(path, voxels[0, 0]), "a.pic"),
        "VTK": written_by(lambda path, voxels: microscope_writers.write_vtk(path, voxels[0, 0]), "a.vtk"),
    }
WRITERS |= NAMING_WRITERS


def write(kind, folder, voxels=VOXELS, **options):
    """As the writer, but into a new folder and with whole paths."""
    folder.mkdir()
    return [folder / name for name in WRITERS[kind](folder, voxels, **options)]
