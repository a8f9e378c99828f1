#pragma once

#include "core/device/kernel_spec.h"
#include "core/ops/engine/formula_map.h"

// The trials of the kernels that are written from formulas.

namespace voxkiln {

void tryFormula(Context& context, const KernelSpec& kernel, const Formula& formula);
void tryReducing(Context& context, const KernelSpec& kernel, std::vector<Formula> formulas,
                 Reduction reduction);

}  // namespace voxkiln
