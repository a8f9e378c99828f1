#pragma once

#include "core/pipeline/evaluator.h"

// A barrier is a step that needs all of its input, which no part of a shared job sees.

namespace voxkiln {

/// Throws a UsageError that names the first barrier before the result, and the way round it.
void requireNoBarrier(const Node& result);

/// Measures what the steps would measure of `source`, and returns them with those values written in. Throws
/// UsageError, before it reads a voxel, if a barrier would remain.
Pipeline resolveBarriers(Evaluator& evaluator, const Registry& registry, Pipeline pipeline,
                         const std::shared_ptr<const Source>& source, const SourceResolver& resolver,
                         const JobControl& control = {});

}  // namespace voxkiln
