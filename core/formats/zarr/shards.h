// OME-Zarr 0.5 is written chunk by chunk as 0.4 is, so that it can be resumed and shared out, and packed at
// the end.
#pragma once

#include "core/base/job_control.h"
#include "core/formats/zarr/level.h"

namespace voxkiln::zarr {

/// How many chunks a shard has along z, y and x.
Index3 chunksPerShard(const WrittenLevel& level);

/// Moves the level's chunks into shards. After an interruption, those that it had moved are made again.
void packIntoShards(const WrittenLevel& level, const JobControl& control);

bool hasAllShards(const WrittenLevel& level);

}  // namespace voxkiln::zarr
