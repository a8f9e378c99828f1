#pragma once

#include <span>
#include <string>
#include <vector>

namespace voxkiln {

/// Steps for a common job. They hold no intensities, so they suit any voxel type.
struct Preset {
    std::string name;
    std::string label;
    std::string help;
    std::vector<std::string> steps;  ///< as for parseStep, with lengths in voxels of the finest axis
};

std::span<const Preset> presets();

}  // namespace voxkiln
