#pragma once

#include "core/device/context.h"
#include "core/volume/volume.h"

// The parts of a watershed that are sequential, and so run on the host.

namespace voxkiln {

/// Marks the voxels that a flood must not enter. It is therefore no label.
inline constexpr std::uint32_t kOutsideFlood = 0xFFFFFFFF;
/// The RAM for heights, labels and a queue that holds every voxel.
inline constexpr std::uint64_t kFloodBytesPerVoxel = 20;

/// Throws UsageError for a stack whose voxels a queue cannot count.
void requireFloodable(const Index3& size);

/// Grows the uint32 `labels` into the voxels that are 0, lowest float32 `heights` first, and of equal ones
/// the first that was reached. Then kOutsideFlood becomes 0. `context` tells when to stop.
void flood(Context& context, const Volume& heights, Volume& labels, int connectivity);

/// Labels each basin of `heights` that is more than `depth` below its lowest pass into a deeper one, and the
/// deepest of each connected region, as far as `depth` above its bottom. `labels` holds 0 or kOutsideFlood.
/// Returns their number.
std::uint32_t seedBasins(Context& context, const Volume& heights, double depth, Volume& labels,
                         int connectivity);

}  // namespace voxkiln
