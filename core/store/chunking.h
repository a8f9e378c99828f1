#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// A volume that is cut into chunks of one frame each. They are numbered in TCZYX order.
struct Chunking {
    Shape shape;
    Index3 chunk{1, 1, 1};

    std::int64_t count() const;
    /// Cut off at the volume's edge.
    Box boxOf(std::int64_t number) const;
    /// The chunks that `box` reaches into, in order.
    std::vector<std::int64_t> touching(const Box& box) const;
    /// Few boxes that make up exactly the wanted chunks.
    std::vector<Box> merged(std::vector<bool> wanted, bool acrossFrames) const;
};

/// Copies `part` from an array that holds `fromBox` to one that holds `toBox`.
void copyBetweenBoxes(const Box3& part, std::span<const std::byte> from, const Box3& fromBox,
                      std::span<std::byte> to, const Box3& toBox);

}  // namespace voxkiln
