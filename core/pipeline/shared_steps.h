#pragma once

#include "core/pipeline/job.h"

namespace voxkiln {

/// For Evaluator::share. A table that a step takes counts as one more result.
Report keepSharedSteps(EvaluatorMemory& memory, std::vector<const Node*> results, const JobControl& control);

}  // namespace voxkiln
