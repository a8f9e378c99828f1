#include "core/formats/formats.h"
#include "core/formats/zarr/sink.h"
#include "core/formats/zarr/zarr.h"

namespace voxkiln {

std::vector<Format> zarrFormats() {
    return {{.name = "OME-Zarr",
             .extensions = {".ome.zarr", ".zarr"},
             .open = openZarr,
             .create = [](const std::filesystem::path& path,
                          const VolumeInfo& info) { return zarr::createStore(path, info, false); },
             .createCompressed = [](const std::filesystem::path& path,
                                    const VolumeInfo& info) { return zarr::createStore(path, info, true); },
             .claims = isZarr},
            {"Zipped OME-Zarr", {}, {".zarr.zip", ".ozx", ".zip"}, openZarr}};
}

}  // namespace voxkiln
