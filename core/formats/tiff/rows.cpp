#include <algorithm>

#include "core/formats/formats.h"
#include "core/formats/planes/planes.h"
#include "core/formats/tiff/tiff.h"

namespace voxkiln {
namespace {

template <auto create, TiffDialect dialect>
std::unique_ptr<FileSink> createTiffAs(const std::filesystem::path& path, const VolumeInfo& info) {
    return create(path, info, dialect);
}

}  // namespace

std::vector<Format> tiffFormats() {
    using enum TiffDialect;
    return {
        {"TIFF",
         {".tif", ".tiff"},
         {".btf", ".tf8", ".tf2"},
         openTiff,
         createTiffAs<createRawTiff, ImageJ>,
         requireFitsTiff,
         createTiffAs<createDeflatedTiff, ImageJ>},
        {"OME-TIFF",
         {".ome.tif", ".ome.tiff"},
         {},
         openTiff,
         createTiffAs<createRawTiff, Ome>,
         requireFitsTiff,
         createTiffAs<createDeflatedTiff, Ome>},
        {"OME-TIFF companion", {}, {".companion.ome", ".ome"}, openOmeCompanion},
        {"Zeiss LSM", {}, {".lsm"}, openTiff},
        {"MetaMorph STK", {}, {".stk"}, openTiff},
        {"MetaMorph ND", {}, {".nd"}, openMetaMorphPlan},
        {.name = "Folder of planes", .open = openPlanes, .claims = isFolderOfPlanes},
    };
}

bool hasTiffExtension(const std::filesystem::path& path) {
    static const std::vector<Format> kFormats = tiffFormats();
    const auto fits = [&](const std::string& extension) { return hasExtension(path, extension); };
    return std::ranges::any_of(kFormats, [&](const Format& format) {
        return format.open == openTiff && (std::ranges::any_of(format.extensions, fits) ||
                                           std::ranges::any_of(format.readOnlyExtensions, fits));
    });
}

}  // namespace voxkiln
