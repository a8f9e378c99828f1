#pragma once

#include "core/pipeline/measurements.h"
#include "core/pipeline/step_cache.h"

// How much work waits before a box can be computed. A job needs it for its progress, and to decide whether a
// preview starts with an estimate.

namespace voxkiln {

/// What one measurement of the step covers in a stack of the size of `whole`.
Box scopeBox(const NodeFrame& of, Box whole);
/// Steps that come before may work in blocks, or on the whole, so that any box of theirs costs much.
bool hasCheapSample(const NodeFrame& step);
double voxelsInScope(const NodeFrame& step);
/// Of the estimable steps that are not cached.
double voxelsOfWholeSteps(const std::vector<NodeFrame>& frames, const StepCache& cache);
/// An estimate could not know which boxes such a step will ask for.
bool fetchesAnyReading(const Node& result);

}  // namespace voxkiln
