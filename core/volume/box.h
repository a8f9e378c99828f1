#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace voxkiln {

/// Positions in a spatial vector, which is always written z, y, x.
enum Axis : int { kZ = 0, kY = 1, kX = 2 };
inline constexpr std::array kAxes{kZ, kY, kX};
std::string axisName(Axis axis);

using Index3 = std::array<std::int64_t, 3>;
using Vector3 = std::array<double, 3>;

inline std::int64_t product(const Index3& size) {
    return size[kZ] * size[kY] * size[kX];
}

inline std::int64_t divideRoundingUp(std::int64_t count, std::int64_t step) {
    return (count + step - 1) / step;
}

inline std::int64_t roundUp(std::int64_t count, std::int64_t step) {
    return divideRoundingUp(count, step) * step;
}

/// The indices from `begin` up to, but without, `end`.
struct Range {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return end - begin; }
    bool contains(const Range& other) const { return begin <= other.begin && other.end <= end; }
    bool operator==(const Range&) const = default;
};

/// A spatial box. It may pass the edge of a stack.
struct Box3 {
    std::array<Range, 3> ranges;

    static Box3 of(const Index3& size) { return at({0, 0, 0}, size); }
    static Box3 at(const Index3& begin, const Index3& size);

    Range& operator[](Axis axis) { return ranges[axis]; }
    const Range& operator[](Axis axis) const { return ranges[axis]; }
    Index3 begin() const { return {ranges[kZ].begin, ranges[kY].begin, ranges[kX].begin}; }
    Index3 size() const { return {ranges[kZ].size(), ranges[kY].size(), ranges[kX].size()}; }
    bool empty() const;
    std::int64_t voxels() const { return empty() ? 0 : product(size()); }
    bool contains(const Box3& other) const;
    Box3 grown(const Index3& before, const Index3& after) const;
    /// This box in the indices of an array that holds `outer`.
    Box3 relativeTo(const Box3& outer) const;
    bool operator==(const Box3&) const = default;
};

Box3 intersection(const Box3& a, const Box3& b);
/// The smallest box that holds both.
Box3 hull(const Box3& a, const Box3& b);

/// One channel at one time point: the 3D volume that an operation works on.
struct Frame {
    std::int64_t t = 0;
    std::int64_t c = 0;

    bool operator==(const Frame&) const = default;
};

struct Shape {
    std::int64_t t = 1;
    std::int64_t c = 1;
    Index3 space{1, 1, 1};

    std::int64_t voxels() const { return t * c * product(space); }
    bool operator==(const Shape&) const = default;
};

/// A box in all five axes.
struct Box {
    Range t{0, 1};
    Range c{0, 1};
    Box3 space;

    static Box of(const Shape& shape) { return {{0, shape.t}, {0, shape.c}, Box3::of(shape.space)}; }
    static Box in(Frame frame, const Box3& space) {
        return {{frame.t, frame.t + 1}, {frame.c, frame.c + 1}, space};
    }

    Shape shape() const { return {t.size(), c.size(), space.size()}; }
    bool empty() const { return t.size() <= 0 || c.size() <= 0 || space.empty(); }
    bool contains(const Box& other) const {
        return t.contains(other.t) && c.contains(other.c) && space.contains(other.space);
    }
    /// Frames are numbered in storage order: channels run faster than time.
    std::int64_t frameCount() const { return t.size() * c.size(); }
    Frame frame(std::int64_t number) const {
        return {t.begin + number / c.size(), c.begin + number % c.size()};
    }
    bool operator==(const Box&) const = default;
};

/// "z0:z1,y0:y1,x0:x1".
std::string formatBox(const Box3& box);
/// Reads that form; a bound that is left out is the edge of `size`. Throws UsageError unless the box lies
/// inside.
Box3 parseBox(std::string_view text, const Index3& size);
/// "37 x 118 x 132".
std::string formatSize(const Index3& size);

template <class Visit>
void forEachVoxelOf(const Box3& box, Visit visit) {
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
        for (std::int64_t y = box[kY].begin; y < box[kY].end; ++y) {
            for (std::int64_t x = box[kX].begin; x < box[kX].end; ++x) {
                visit(Index3{z, y, x});
            }
        }
    }
}

/// The voxel at this position in an array that holds `box`.
inline Index3 voxelAt(std::int64_t offset, const Box3& box) {
    const auto [depth, height, width] = box.size();
    return {box[kZ].begin + offset / width / height, box[kY].begin + offset / width % height,
            box[kX].begin + offset % width};
}

/// The position of a voxel in an array of this size.
inline std::int64_t offsetOf(const Index3& index, const Index3& size) {
    return (index[kZ] * size[kY] + index[kY]) * size[kX] + index[kX];
}

}  // namespace voxkiln
