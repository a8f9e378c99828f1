#pragma once

#include "core/ops/engine/formula.h"
#include "core/ops/task.h"

// Formulas over the voxels of up to four arrays, in float32.

namespace voxkiln {

/// A formula of the voxels a, b, c and d, and of their indices z, y and x. With `constants`, also of p, q, r
/// and s.
Formula voxelFormula(std::string_view text, bool constants = false);

struct FormulaInputs {
    std::vector<Patch>
        patches;  ///< for a, b, c and d. One without an array is unused; an axis of length 1 repeats
    Box3 box;     ///< where to compute, in the patches' indices
    std::array<double, 4> constants{};
};

/// The output's region is not used.
DeviceArray applyFormula(Context& context, const Formula& formula, const FormulaInputs& inputs,
                         const Output& output = {});

/// Over all of the first array, in float32.
DeviceArray formulaOfArrays(Context& context, std::string_view formula,
                            const std::vector<DeviceArray>& arrays);

inline constexpr std::size_t kMostReductions = 16;

enum class Reduction { Sum, Minimum, Maximum };

/// Reduces up to 16 formulas in one pass over the arrays. The order is fixed and sums are compensated, so
/// runs repeat. An empty box gives 0 or an infinity.
std::vector<double> reduceFormulas(Context& context, const std::vector<Formula>& formulas,
                                   Reduction reduction, const FormulaInputs& inputs);

}  // namespace voxkiln
