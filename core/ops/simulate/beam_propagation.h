#pragma once

#include "core/ops/operation.h"
#include "core/ops/simulate/propagator.h"

namespace voxkiln {

/// The light in every plane of `medium`: the intensity as float32, or the field if the output is complex64.
/// `given` is the plane that a beam of the kind Given starts from.
DeviceArray propagateBeam(Context& context, const DeviceArray& medium, const Propagation& settings,
                          const Output& output = {}, const DeviceArray& given = {});

Operation beamPropagationOperation();

}  // namespace voxkiln
