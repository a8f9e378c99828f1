#pragma once

#include "core/ops/transform/zoom.h"
#include "core/volume/placement.h"

namespace voxkiln {

/// Zooms so that voxels are `side` long on each axis longer than 1, as nearly as whole voxels allow. Without
/// `side`, it is the finest spacing.
DeviceArray makeIsotropic(Context& context, const DeviceArray& input, const Spacing& spacing,
                          std::optional<double> side = {},
                          Interpolation interpolation = Interpolation::Linear, const Output& output = {});

Operation isotropicOperation();

}  // namespace voxkiln
