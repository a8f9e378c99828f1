#pragma once

#include <string>

#include "core/volume/volume.h"

// The ImageDescription texts that we write.

namespace voxkiln {

inline constexpr const char* kImageJPageOrder = "TZC";
inline constexpr const char* kOmePageOrder = "TCZ";

/// The resolution tags must go by the steps of the StatedGrid.
std::string imageJDescription(const VolumeInfo& info);
std::string omeDescription(const VolumeInfo& info, const std::string& provenance);

}  // namespace voxkiln
