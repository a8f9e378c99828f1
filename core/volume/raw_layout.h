#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/volume/volume.h"

// Boxes of a volume that is stored in TCZYX order without gaps, in memory or in a file.

namespace voxkiln {

/// A stretch of bytes that is unbroken both in the whole volume and in a box of it.
struct ByteRun {
    std::uint64_t inWhole;
    std::size_t inBox;
    std::size_t size;
};

/// Visits the fewest runs that make up `box` of `frame`.
void forEachRun(const VolumeInfo& whole, Frame frame, const Box3& box,
                const std::function<void(const ByteRun&)>& visit);

/// Cuts `box` into whole planes, whole rows or parts of a row, in storage order, each of at most
/// `mostVoxels`.
std::vector<Box3> splitIntoRuns(const Box3& box, std::int64_t mostVoxels);

}  // namespace voxkiln
