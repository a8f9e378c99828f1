#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/ops/parameter.h"

namespace voxkiln {

/// What the contrast follows.
enum class AutoContrast {
    Off,
    Stack,  ///< fitted once to the whole stack, so that slices and time points stay comparable
    Plane,  ///< fitted again to every slice
};

/// Both are from 0 to 1. Brightness runs from the low end of the contrast to the high end.
struct OpacityPoint {
    double brightness = 0;
    double opacity = 0;

    bool operator==(const OpacityPoint&) const = default;
};

/// At least two points, by rising brightness, joined by straight lines.
using OpacityCurve = std::vector<OpacityPoint>;

/// Dim voxels are mostly background, which would hide all behind it in fog if it were not clear.
inline OpacityCurve defaultOpacity() {
    return {{0, 0}, {0.15, 0}, {0.5, 0.2}, {1, 0.9}};
}

inline constexpr Interval kGammaLimits{0.1, 10};

/// Labels. Null stands for all.
using ChosenObjects = std::shared_ptr<const std::unordered_set<double>>;

/// How one channel is drawn. It never changes a voxel.
struct ChannelLook {
    Interval contrast{0, 1};         ///< the values drawn darkest and brightest
    Interval range{0, 1};            ///< all values seen so far
    double gamma = 1;                ///< below 1 it brightens dim voxels
    std::string colourMap = "grey";  ///< see ColourMap::exists
    AutoContrast autoContrast = AutoContrast::Stack;
    OpacityCurve opacity = defaultOpacity();
    bool coloursObjects = false;  ///< the voxels are object numbers, and each gets a colour of its own
    bool outlinesObjects = false;
    ChosenObjects chosenObjects;  ///< the others are grey
};

}  // namespace voxkiln
