#pragma once

#include <string>

#include "core/formats/zarr/level.h"

namespace voxkiln::zarr {

/// Writes the metadata of OME-Zarr 0.4, or of 0.5 with shards, which turns folders of chunks into a store
/// that readers open. The levels must not be packed yet.
void describeStore(const std::vector<WrittenLevel>& levels, const VolumeInfo& info,
                   const std::string& provenance, bool isSharded);

/// Adds the labels at `path` to the list of the image around them, as imageAroundLabels finds it.
void listLabels(const std::filesystem::path& path);

}  // namespace voxkiln::zarr
