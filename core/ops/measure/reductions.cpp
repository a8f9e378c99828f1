#include "core/ops/measure/reductions.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/arithmetic/expression.h"
#include "core/ops/declare.h"
#include "core/ops/engine/formula_map.h"

namespace voxkiln {
namespace {

std::vector<std::string> listedFormulas(const std::string& text) {
    std::vector<std::string> formulas = split(text, ';');
    std::erase(formulas, "");
    if (formulas.empty() || formulas.size() > kMostReductions) {
        throw UsageError("expected 1 to " + std::to_string(kMostReductions) +
                         " formulas, with ; between them");
    }
    for (const std::string& formula : formulas) {
        voxelFormula(formula);
    }
    return formulas;
}

/// Not by reduceFormulas, whose last digits depend on how the stack is tiled.
Task prepareReduce(const Arguments& arguments) {
    const std::vector<std::string> formulas = listedFormulas(arguments.text("formulas"));
    Measurement::Scanned scanned;
    for (const std::string& formula : formulas) {
        scanned.probes.push_back(
            std::make_shared<const Task>(formulaOverOperands(arguments, formula).task()));
    }
    scanned.measure = [formulas](Context& context, const std::vector<Scan>& scans) {
        Table table{{"formula", "count", "min", "max", "mean", "sum"}};
        for (std::size_t index = 0; index < formulas.size(); ++index) {
            const Summary of = summarise(context, DType::Float32, scans[index]);
            table.rows.push_back({formulas[index], of.count, of.minimum, of.maximum, of.mean, of.sum});
        }
        return table;
    };
    return tableTask(arguments, scanned);
}

double reductionsOfRamp(double /*z*/, double row, double column) {
    constexpr double kCount = known::kVoxels;
    const double highest = (row + 1) * (kCount - 1);
    return std::array{0.0, 0.0, std::nan(""), kCount, 0.0, highest, highest / 2, highest / 2 * kCount}.at(
        static_cast<std::size_t>(column));
}

}  // namespace

Operation reduceOperation() {
    std::vector<Parameter> parameters =
        withOperands({.name = "formulas",
                      .label = "Formulas",
                      .help = "Up to 16, with ; between them, such as a * b; a * a; b * b.",
                      .kind = ParameterKind::Text,
                      .defaultValue = "a; a * a",
                      .check = [](const Value& value) { listedFormulas(std::get<std::string>(value)); }});
    parameters.push_back(scopeParameter());
    return {.name = "reduce",
            .label = "Sums of formulas",
            .family = "Measure",
            .help =
                "Makes a table of the count, minimum, maximum, mean and sum of each formula over the voxels. "
                "NaNs are left out.",
            .footprint = Footprint::Measured,
            .result = ResultKind::Table,
            .parameters = parameters,
            .prepare = prepareReduce,
            .knownAnswer = {"formulas='a; a + b' b=source", known::ramp, reductionsOfRamp, 1e-6}};
}

}  // namespace voxkiln
