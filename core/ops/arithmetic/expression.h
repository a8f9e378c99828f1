#pragma once

#include "core/ops/composition.h"

namespace voxkiln {

/// Its function over device arrays is applyFormula().
/// `formula`, followed by the inputs b, c and d.
std::vector<Parameter> withOperands(Parameter formula);
/// A formula of the step's input and of those three. Throws UsageError if it uses one that is not given.
Composition formulaOverOperands(const Arguments& arguments, const std::string& text);

Operation expressionOperation();

}  // namespace voxkiln
