#include "core/ops/engine/formula_map.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/formula_trials.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

constexpr std::size_t kFormulaArrays = 4;
/// Work-items of a reduction. Each takes every n-th voxel.
constexpr std::int64_t kReducers = 1 << 16;

/// The arguments that kernels/elementwise/operands.cl reads.
class Operands {
public:
    Operands(Context& context, const std::vector<Formula>& formulas, const FormulaInputs& inputs) {
        std::vector<std::int64_t> layout(4 * kFormulaArrays);
        for (std::size_t index = 0; index < kFormulaArrays; ++index) {
            if (std::ranges::any_of(formulas, [&](const Formula& formula) { return formula.uses(index); })) {
                describe(inputs, index, std::span(layout).subspan(4 * index));
            }
        }
        std::vector<float> values(inputs.constants.begin(), inputs.constants.end());
        std::string code;
        std::string calls;
        for (std::size_t index = 0; index < formulas.size(); ++index) {
            const std::string number = std::to_string(index);
            code += formulas[index].openclFunction("formula" + number);
            calls += join({"results[", number, "] = formula", number, "(variables, numbers + ",
                           std::to_string(values.size()), ");"},
                          "");
            std::ranges::copy(formulas[index].numbers(), std::back_inserter(values));
        }
        code += "#define FORMULAS " + std::to_string(formulas.size()) + "\n#define EVALUATE " + calls + "\n";
        spec.includes = {"formula.cl"};
        spec.defines.insert({{"IN", "float32"}, {"CODE", digest(code)}});
        spec.generate = [code] { return code; };
        layouts = context.memory().tableOf(layout);
        numbers = context.memory().tableOf(values);
    }

    KernelSpec spec;
    std::array<DeviceBuffer, kFormulaArrays> arrays;
    DeviceBuffer layouts;
    DeviceBuffer numbers;

private:
    void describe(const FormulaInputs& inputs, std::size_t index, std::span<std::int64_t> layout) {
        const std::string letter(1, "ABCD"[index]);
        if (index >= inputs.patches.size() || !inputs.patches[index].array.buffer) {
            throw UsageError("the formula uses " + lowercase(letter) + ", which is not given");
        }
        const auto& [array, box] = inputs.patches[index];
        const Index3 strides = broadcastStrides(array.size);
        for (const Axis axis : kAxes) {
            if (array.size[axis] > 1 && !box[axis].contains(inputs.box[axis])) {
                throw UsageError("the array for " + lowercase(letter) + " does not cover " +
                                 formatBox(inputs.box));
            }
            layout[axis] = strides[axis];
            layout[3] += layout[axis] * (inputs.box[axis].begin - box[axis].begin);
        }
        arrays[index] = array.buffer;
        spec.defines["TYPE_" + letter] = dtypeName(array.dtype);
    }
};

}  // namespace

Formula voxelFormula(std::string_view text, bool constants) {
    std::vector<std::string> names{"a", "b", "c", "d", "z", "y", "x"};
    if (constants) {
        names.insert(names.end(), {"p", "q", "r", "s"});
    }
    return Formula::parse(text, names);
}

DeviceArray applyFormula(Context& context, const Formula& formula, const FormulaInputs& inputs,
                         const Output& output) {
    Operands of(context, {formula}, inputs);
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), inputs.box.size());
    of.spec.file = "elementwise/formula_map.cl";
    of.spec.name = "map_formula";
    of.spec.defines["OUT"] = dtypeName(result.dtype);
    of.spec.trial = [&](Context& device, const KernelSpec& kernel) { tryFormula(device, kernel, formula); };
    runOverRows(context, of.spec, result.size,
                {of.arrays[0], of.arrays[1], of.arrays[2], of.arrays[3], of.layouts, of.numbers,
                 inputs.box.begin(), result.size, result, output.clipFlag},
                10.0 * static_cast<double>(formula.terms.size()));
    return result;
}

DeviceArray formulaOfArrays(Context& context, std::string_view formula,
                            const std::vector<DeviceArray>& arrays) {
    FormulaInputs inputs{.box = arrays.front().box()};
    std::ranges::transform(arrays, std::back_inserter(inputs.patches), [](const DeviceArray& array) {
        return Patch{array, array.box()};
    });
    return applyFormula(context, voxelFormula(formula), inputs);
}

std::vector<double> reduceFormulas(Context& context, const std::vector<Formula>& formulas,
                                   Reduction reduction, const FormulaInputs& inputs) {
    if (formulas.empty() || formulas.size() > kMostReductions) {
        throw UsageError("one pass reduces 1 to " + std::to_string(kMostReductions) + " formulas");
    }
    const double infinity = std::numeric_limits<double>::infinity();
    std::vector<double> results(formulas.size(), reduction == Reduction::Sum       ? 0
                                                 : reduction == Reduction::Minimum ? infinity
                                                                                   : -infinity);
    if (inputs.box.empty()) {
        return results;
    }
    Operands of(context, formulas, inputs);
    of.spec.file = "reduce/formulas.cl";
    of.spec.name = "reduce_formulas";
    of.spec.group = {1, 1, rowGroup(context)[kX]};
    of.spec.defines["REDUCTION"] = std::to_string(static_cast<int>(reduction));
    of.spec.trial = [&](Context& device, const KernelSpec& kernel) {
        tryReducing(device, kernel, formulas, reduction);
    };
    const std::int64_t reducers = std::min(context.prefersVectors() ? 64 : kReducers, inputs.box.voxels());
    // A total and its rounding error, for each formula of each work-item.
    std::vector<std::array<float, 2>> parts(reducers * formulas.size());
    const auto bytes = std::as_writable_bytes(std::span(parts));
    const DeviceBuffer onDevice = context.memory().bufferHolding(bytes);
    const std::int64_t share = divideRoundingUp(inputs.box.voxels(), reducers);
    context.kernels().run(of.spec,
                          {{1, 1, reducers}, 100.0 * static_cast<double>(share * std::ssize(formulas))},
                          {of.arrays[0], of.arrays[1], of.arrays[2], of.arrays[3], of.layouts, of.numbers,
                           inputs.box.begin(), inputs.box.size(), KernelArgument::toInt(reducers), onDevice});
    context.transfers().read(onDevice, bytes);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        double& result = results[i % formulas.size()];
        const double part = parts[i][0];
        if (reduction == Reduction::Sum) {
            result += part + (std::isfinite(part) ? parts[i][1] : 0);
        } else if (std::isnan(part) || (reduction == Reduction::Minimum ? part < result : part > result)) {
            result = part;
        }
    }
    return results;
}

}  // namespace voxkiln
