#pragma once

#include "core/ops/operation.h"
#include "core/ops/simulate/propagator.h"

namespace voxkiln {

/// What a plane wave has scattered on reaching each plane of `medium`, from the one at which it enters.
/// The settings' own beam and margin are not used.
std::vector<Scattering> scattering(Context& context, const DeviceArray& medium, Propagation settings);

Operation scatteringOperation();

}  // namespace voxkiln
