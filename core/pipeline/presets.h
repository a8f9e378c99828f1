#pragma once

#include <string_view>

#include "core/ops/presets.h"
#include "core/pipeline/pipeline.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// Null if there is no such preset.
const Preset* findPreset(std::string_view name);
/// Where the voxel size of `input` is known, lengths and windows reach equally far along all axes.
Pipeline presetPipeline(const Registry& registry, const Preset& preset, const VolumeInfo& input);

}  // namespace voxkiln
