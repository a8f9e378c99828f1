#include <set>

#include "core/formats/open.h"
#include "tests/io/support.h"

// Lists of extensions that are kept by hand must follow the table of formats. tests/python checks napari's.

namespace voxkiln {
namespace {

#ifdef VOXKILN_ITK
/// What stands between each `before` and the next quotation mark.
std::set<std::string> quotedAfter(const std::string& before, const std::string& text) {
    std::set<std::string> found;
    for (std::size_t at = text.find(before); at != std::string::npos; at = text.find(before, at)) {
        at += before.size();
        found.insert(text.substr(at, text.find('"', at) - at));
    }
    return found;
}

TEST(Extensions, OfTheLinuxDesktopAreThoseThatWeRead) {
    const std::filesystem::path folder = std::filesystem::path(VOXKILN_FIXTURES) / "../../packaging/linux";
    const std::string types = readTextFile(folder / "mime-types.xml", 1 << 20);
    std::set<std::string> expected{".voxkiln"};
    for (const FileFormat& format : readableFormats()) {
        expected.insert(format.extensions.begin(), format.extensions.end());
    }
    // The system has types for TIFF and HDF5, Zarr is a folder, and other programs use the rest too.
    for (const char* other :
         {".tif", ".tiff", ".btf",  ".tf2",      ".tf8",           ".ome.tif", ".ome.tiff", ".h5",   ".hdf5",
          ".hdf", ".he5",  ".zarr", ".ome.zarr", ".companion.ome", ".ome",     ".map",      ".rec",  ".ics",
          ".ids", ".xml",  ".zip",  ".dcm",      ".dicom",         ".png",     ".jpg",      ".jpeg", ".bmp",
          ".pic", ".vtk",  ".hdr",  ".img",      ".hdr.gz",        ".img.gz"}) {
        expected.erase(other);
    }
    EXPECT_EQ(quotedAfter("<glob pattern=\"*", types), expected);
    const std::string desktop = readTextFile(folder / "voxkiln.desktop", 1 << 20);
    for (const std::string& type : quotedAfter("<mime-type type=\"", types)) {
        EXPECT_NE(desktop.find(type + ";"), std::string::npos) << type;
    }
}
#endif

}  // namespace
}  // namespace voxkiln
