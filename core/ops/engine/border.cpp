#include "core/ops/engine/border.h"

#include <algorithm>

namespace voxkiln {
namespace {

std::int64_t floorModulo(std::int64_t value, std::int64_t period) {
    return (value % period + period) % period;
}

Range rangeReadBy(const Range& positions, std::int64_t length, BorderMode mode) {
    if (mode == BorderMode::Wrap) {
        return positions.size() >= length ? Range{0, length} : positions;
    }
    Range read{std::clamp<std::int64_t>(positions.begin, 0, length - 1),
               std::clamp<std::int64_t>(positions.end, 1, length)};
    if (mode == BorderMode::Reflect || mode == BorderMode::Mirror) {
        const std::int64_t skipped = mode == BorderMode::Mirror ? 1 : 0;
        if (positions.begin < 0) {
            read.end = std::clamp(skipped - positions.begin, read.end, length);
        }
        if (positions.end > length) {
            read.begin = std::clamp<std::int64_t>(2 * length - positions.end - skipped, 0, read.begin);
        }
    }
    return read;
}

}  // namespace

std::int64_t borderIndex(std::int64_t position, std::int64_t length, BorderMode mode) {
    if (position >= 0 && position < length) {
        return position;
    }
    switch (mode) {
        case BorderMode::Reflect: {
            const std::int64_t phase = floorModulo(position, 2 * length);
            return phase < length ? phase : 2 * length - 1 - phase;
        }
        case BorderMode::Mirror: {
            const std::int64_t period = std::max<std::int64_t>(2 * length - 2, 1);
            const std::int64_t phase = floorModulo(position, period);
            return phase < length ? phase : period - phase;
        }
        case BorderMode::Nearest: return position < 0 ? 0 : length - 1;
        case BorderMode::Wrap: return floorModulo(position, length);
        case BorderMode::Constant: break;
    }
    return kOutside;
}

std::vector<std::int32_t> indexTable(const Range& positions, std::int64_t length, BorderMode mode) {
    std::vector<std::int32_t> table(positions.size());
    for (std::int64_t i = 0; i < positions.size(); ++i) {
        table[i] = static_cast<std::int32_t>(borderIndex(positions.begin + i, length, mode));
    }
    return table;
}

std::array<std::vector<std::int32_t>, 3> indexTables(const Box3& positions, const Index3& size,
                                                     BorderMode mode) {
    return {indexTable(positions[kZ], size[kZ], mode), indexTable(positions[kY], size[kY], mode),
            indexTable(positions[kX], size[kX], mode)};
}

Box3 windowsOver(const Box3& box, const Index3& window, bool reflected) {
    Box3 covered = box;
    for (const Axis axis : kAxes) {
        covered[axis].begin -= (window[axis] - (reflected ? 1 : 0)) / 2;
        covered[axis].end += (window[axis] - (reflected ? 0 : 1)) / 2;
    }
    return covered;
}

Box3 boxReadBy(const Box3& positions, const Index3& size, BorderMode mode) {
    Box3 read;
    for (const Axis axis : kAxes) {
        read[axis] = rangeReadBy(positions[axis], size[axis], mode);
    }
    return read;
}

}  // namespace voxkiln
