#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/pipeline/pipeline.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// Steps for a common job. They hold no intensities, so they suit any voxel type.
struct Preset {
    std::string name;
    std::string label;
    std::string help;
    std::vector<std::string> steps;  ///< as for parseStep, with lengths in voxels of the finest axis
};

std::span<const Preset> presets();
/// Null if there is no such preset.
const Preset* findPreset(std::string_view name);
/// Where the voxel size of `input` is known, lengths and windows reach equally far along all axes.
Pipeline presetPipeline(const Registry& registry, const Preset& preset, const VolumeInfo& input);

}  // namespace voxkiln
