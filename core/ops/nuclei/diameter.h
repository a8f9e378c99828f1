#pragma once

#include "core/ops/nuclei/find_nuclei.h"

namespace voxkiln {

/// In voxels.
inline constexpr double kWidestNuclei = 2000;

/// The diameter of the nuclei, in voxels of the finest axis; 0 if there are none. `proportions` is 1 for that
/// axis, and less for a coarser one.
double estimateDiameter(const NucleiStack& stack, const Vector3& proportions);

}  // namespace voxkiln
