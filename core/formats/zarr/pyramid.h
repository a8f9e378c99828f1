#pragma once

#include "core/base/job_control.h"
#include "core/formats/zarr/level.h"

namespace voxkiln::zarr {

/// The levels of a store in `folder`, finest first. They depend on `info` alone, so that all parts of a job
/// agree on them.
std::vector<WrittenLevel> planPyramid(const std::filesystem::path& folder, const VolumeInfo& info,
                                      bool compress);

/// Whether a coarser voxel is the mean of those that it spans. Otherwise it is the first of them.
bool isAveraged(const VolumeInfo& info, std::int64_t channel);

/// Writes the chunks that the coarser levels lack, each level from the one before, on all cores.
void fillPyramid(const std::vector<WrittenLevel>& levels, const VolumeInfo& info, const JobControl& control);

}  // namespace voxkiln::zarr
