#include "core/store/chunking.h"

#include <algorithm>
#include <cstring>

namespace voxkiln {
namespace {

/// T, C, Z, Y, X.
Range& rangeOn(Box& box, std::size_t axis) {
    return axis == 0 ? box.t : axis == 1 ? box.c : box.space.ranges[axis - 2];
}

Index3 chunksAcross(const Chunking& chunking) {
    Index3 counts{};
    for (const Axis axis : kAxes) {
        counts[axis] = divideRoundingUp(chunking.shape.space[axis], chunking.chunk[axis]);
    }
    return counts;
}

}  // namespace

std::int64_t Chunking::count() const {
    return shape.t * shape.c * product(chunksAcross(*this));
}

Box Chunking::boxOf(std::int64_t number) const {
    const Index3 counts = chunksAcross(*this);
    Index3 corner{};
    for (const Axis axis : {kX, kY, kZ}) {
        corner[axis] = number % counts[axis] * chunk[axis];
        number /= counts[axis];
    }
    return Box::in(Box::of(shape).frame(number),
                   intersection(Box3::at(corner, chunk), Box3::of(shape.space)));
}

std::vector<std::int64_t> Chunking::touching(const Box& box) const {
    const Index3 counts = chunksAcross(*this);
    Box3 grid;
    for (const Axis axis : kAxes) {
        grid[axis] = {box.space[axis].begin / chunk[axis],
                      divideRoundingUp(box.space[axis].end, chunk[axis])};
    }
    std::vector<std::int64_t> numbers;
    for (std::int64_t index = 0; index < box.frameCount(); ++index) {
        const std::int64_t frame = box.frame(index).t * shape.c + box.frame(index).c;
        for (std::int64_t z = grid[kZ].begin; z < grid[kZ].end; ++z) {
            for (std::int64_t y = grid[kY].begin; y < grid[kY].end; ++y) {
                for (std::int64_t x = grid[kX].begin; x < grid[kX].end; ++x) {
                    numbers.push_back(((frame * counts[kZ] + z) * counts[kY] + y) * counts[kX] + x);
                }
            }
        }
    }
    return numbers;
}

std::vector<Box> Chunking::merged(std::vector<bool> wanted, bool acrossFrames) const {
    Box whole = Box::of(shape);
    const std::size_t slowest = acrossFrames ? 0 : 2;
    std::vector<Box> boxes;
    for (std::int64_t first = 0; first < std::ssize(wanted); ++first) {
        if (!wanted[first]) {
            continue;
        }
        Box box = boxOf(first);
        for (std::size_t axis = 5; axis-- > slowest;) {
            const std::int64_t step = axis < 2 ? 1 : chunk[axis - 2];
            const std::int64_t edge = rangeOn(whole, axis).end;
            for (std::int64_t& end = rangeOn(box, axis).end; end < edge; end = std::min(end + step, edge)) {
                Box next = box;
                rangeOn(next, axis) = {end, end + 1};
                if (!std::ranges::all_of(touching(next),
                                         [&](std::int64_t number) -> bool { return wanted[number]; })) {
                    break;
                }
            }
        }
        for (const std::int64_t number : touching(box)) {
            wanted[number] = false;
        }
        boxes.push_back(box);
    }
    return boxes;
}

void copyBetweenBoxes(const Box3& part, std::span<const std::byte> from, const Box3& fromBox,
                      std::span<std::byte> to, const Box3& toBox) {
    const std::size_t voxelBytes = from.size() / fromBox.voxels();
    const auto rowIn = [&](const Box3& box, std::int64_t z, std::int64_t y) {
        const std::int64_t row = (z - box[kZ].begin) * box[kY].size() + y - box[kY].begin;
        return (row * box[kX].size() + part[kX].begin - box[kX].begin) * voxelBytes;
    };
    for (std::int64_t z = part[kZ].begin; z < part[kZ].end; ++z) {
        for (std::int64_t y = part[kY].begin; y < part[kY].end; ++y) {
            std::memcpy(&to[rowIn(toBox, z, y)], &from[rowIn(fromBox, z, y)], part[kX].size() * voxelBytes);
        }
    }
}

}  // namespace voxkiln
