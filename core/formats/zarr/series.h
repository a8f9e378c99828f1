#pragma once

#include <string>
#include <vector>

#include "core/formats/zarr/node.h"

namespace voxkiln::zarr {

/// One stack in a store: a multiscale image or a plain array.
struct StoredSeries {
    std::string name;
    std::filesystem::path folder;
    std::size_t multiscale = 0;  ///< which of those that the group lists
};

/// The images under `root` in the order of its metadata, and then their labels.
std::vector<StoredSeries> listSeries(const StoreNode& root, Reach reach);

}  // namespace voxkiln::zarr
