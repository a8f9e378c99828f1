#pragma once

#include "core/ops/arguments.h"
#include "core/ops/simulate/propagator.h"

// What the steps that send light along z have in common.

namespace voxkiln {

/// The wavelength, the medium, and what the voxels mean.
std::vector<Parameter> mediumParameters();
/// `own`, followed by the settings of the method itself.
std::vector<Parameter> withPropagationMethod(std::vector<Parameter> own);
/// From those two. Throws UsageError if the voxel size is unknown.
Propagation propagationOf(const Arguments& arguments);

/// The box of the stack that takes the light through these planes.
Box3 mediumFor(const Propagator& propagator, const Range& planes);
/// What followLight() needs beside that.
Scratch passageScratch(const Propagator& propagator, DType medium);
/// Shows `visit` the light in each of `planes` that it reaches. It goes on from where an earlier tile
/// stopped.
void followLight(Context& context, const Propagator& propagator, const Tile& tile, const Range& planes,
                 const std::function<void(const Wavefront&)>& visit);

}  // namespace voxkiln
