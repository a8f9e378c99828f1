#pragma once

#include <array>
#include <cstdint>

#include "core/formats/array/array_place.h"

namespace voxkiln {

/// The fields of an MRC header that say where the array lies. Lengths are in ångströms.
struct MrcCell {
    // For columns, rows and sections.
    std::array<std::int32_t, 3> start{};
    std::array<std::int32_t, 3> axisOrder{1, 2, 3};
    // For x, y and z.
    std::array<std::int32_t, 3> samples{};
    std::array<float, 3> lengths{};
    std::array<float, 3> angles{90, 90, 90};
    std::array<float, 3> origin{};

    static MrcCell of(const VolumeInfo& info);
    /// A cell can trade and shear its axes, but neither turn nor mirror them.
    bool hasDirection(const Direction& wanted) const;
    ArrayPlace place() const;

private:
    /// 0, 1 or 2 for the x, y or z along which this axis of the array runs.
    int cellAxisOf(Axis axis) const;
    Direction direction() const;
};

}  // namespace voxkiln
