#pragma once

#include <string>

#include "core/formats/zarr/level.h"

namespace voxkiln::zarr {

/// Writes the metadata of OME-Zarr 0.4, which turns folders of chunks into a store that readers open.
void describeStore(const std::vector<WrittenLevel>& levels, const VolumeInfo& info,
                   const std::string& provenance);

}  // namespace voxkiln::zarr
