#pragma once

#include "core/pipeline/crew.h"

namespace voxkiln {

/// What the steps behind these frames have measured and noticed, once they have run.
Report reportOn(const std::vector<NodeFrame>& frames, Crew& crew, const Measurements& measurements,
                const StepCache& cache);

}  // namespace voxkiln
