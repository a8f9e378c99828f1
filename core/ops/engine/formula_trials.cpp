#include "core/ops/engine/formula_trials.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "core/ops/engine/host_formula.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// Those that every device computes to the last bit.
bool isExactFunction(std::string_view function) {
    constexpr std::array kExact{"add",     "subtract", "multiply", "negate",  "less", "greater",
                                "at_most", "at_least", "equal",    "unequal", "and",  "or",
                                "not",     "isnan",    "min",      "max",     "clip", "where",
                                "abs",     "round",    "floor",    "ceil"};
    return std::ranges::find(kExact, function) != kExact.end();
}

double asFloat32(double value) {
    return std::abs(value) > FLT_MAX ? value * HUGE_VAL : static_cast<float>(value);
}

/// Numbers are arguments of the kernel, so the trial may have its own: a user's could make every result 0, or
/// put each on a step of a function.
Formula withTameNumbers(Formula formula) {
    double number = 1.37F;
    for (Formula::Term& term : formula.terms) {
        term.number = number = asFloat32(std::fmod(number + 0.61, 2) + 0.5);
    }
    return formula;
}

/// The variables of a formula, on the device and on the host.
class FormulaSpecimen {
public:
    FormulaSpecimen(Context& context, const KernelSpec& kernel) : variables_(11) {
        for (std::uint32_t index = 0; index < 4; ++index) {
            const std::string type = std::string("TYPE_") + "ABCD"[index];
            Patch& patch = inputs.patches.emplace_back(Patch{{}, inputs.box});
            if (kernel.defines.contains(type)) {
                const Specimen voxels(context, kernel.type(type), inputs.box.size(), 12, index);
                patch.array = voxels.array;
                variables_[index] = voxels.within(inputs.box);
            }
            variables_[7 + index] = {inputs.constants[index]};
        }
        forEachVoxelOf(inputs.box, [&](const Index3& at) {
            for (const Axis axis : kAxes) {
                variables_[4 + axis].push_back(static_cast<double>(at[axis]));
            }
        });
    }

    struct Answer {
        std::vector<double> values;
        /// How far each moves if the functions that drivers may round differently are a little off.
        std::vector<double> leeways;
        bool isExact = true;
    };

    Answer answerOf(const Formula& formula) const {
        Answer answer;
        const auto evaluate = [&](double factor) {
            std::vector<std::vector<double>> rows;
            const auto found = HostFormula(formula).evaluate(
                variables_, rows, [&](std::string_view function, std::span<double> row) {
                    const bool isExact = isExactFunction(function);
                    answer.isExact = answer.isExact && isExact;
                    std::ranges::transform(row, row.begin(), [&](double value) {
                        return asFloat32(isExact ? value : value * factor);
                    });
                });
            return found.size() == 1 ? std::vector(inputs.box.voxels(), found[0])
                                     : std::vector(found.begin(), found.end());
        };
        answer.values = evaluate(1);
        const std::vector<double> low = evaluate(1 - 2e-5);
        const std::vector<double> high = evaluate(1 + 2e-5);
        for (std::size_t i = 0; i < low.size(); ++i) {
            const double value = answer.values[i];
            const double moved = 4 * (std::abs(low[i] - value) + std::abs(high[i] - value));
            answer.leeways.push_back(1e-30 + (answer.isExact ? 0 : moved + 1e-3 * (std::abs(value) + 1)));
        }
        return answer;
    }

    FormulaInputs inputs{.box = Box3::of({2, 3, 299}), .constants = {1.75, 0.625, 2.25, 3.125}};

private:
    std::vector<std::vector<double>> variables_;  ///< in the order of voxelFormula
};

}  // namespace

void tryFormula(Context& context, const KernelSpec& kernel, const Formula& formula) {
    const FormulaSpecimen specimen(context, kernel);
    const Formula tame = withTameNumbers(formula);
    const FormulaSpecimen::Answer answer = specimen.answerOf(tame);
    const DType type = kernel.type("OUT");
    const auto found = voxelsOf(context, applyFormula(context, tame, specimen.inputs, {.dtype = type}));
    std::vector<std::size_t> misses;
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (std::isfinite(answer.values[i] + answer.leeways[i]) &&
            !holdsAnswer(type, found[i].real(), answer.values[i], answer.leeways[i])) {
            misses.push_back(i);
        }
    }
    // A formula can turn a driver's last digit into any difference, as one that compares two sines does.
    if (misses.size() > (answer.isExact ? 0 : found.size() / 3)) {
        expectNumber(found[misses.front()].real(), answer.values[misses.front()]);
    }
}

void tryReducing(Context& context, const KernelSpec& kernel, std::vector<Formula> formulas,
                 Reduction reduction) {
    const FormulaSpecimen specimen(context, kernel);
    std::ranges::transform(formulas, formulas.begin(), withTameNumbers);
    const std::vector<double> found = reduceFormulas(context, formulas, reduction, specimen.inputs);
    for (std::size_t index = 0; index < formulas.size(); ++index) {
        const auto [values, leeways, isExact] = specimen.answerOf(formulas[index]);
        const auto addMagnitude = [](double sum, double value) { return sum + std::abs(value); };
        const double magnitudes = std::accumulate(values.begin(), values.end(), 0.0, addMagnitude);
        const double leeway = std::accumulate(leeways.begin(), leeways.end(), 1e-6 * magnitudes);
        if (magnitudes + leeway < FLT_MAX) {
            expectNumber(found[index],
                         reduction == Reduction::Sum ? std::accumulate(values.begin(), values.end(), 0.0)
                         : reduction == Reduction::Minimum ? std::ranges::min(values)
                                                           : std::ranges::max(values),
                         leeway);
        }
    }
}

}  // namespace voxkiln
