#include "core/ops/arithmetic/expression.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/engine/formula_map.h"

namespace voxkiln {
namespace {

Parameter operandParameter(const std::string& name, bool advanced) {
    return {.name = name,
            .label = name,
            .help = "What the formula calls " + name + ". An axis of length 1 in it repeats.",
            .kind = ParameterKind::Input,
            .advanced = advanced};
}

}  // namespace

std::vector<Parameter> withOperands(Parameter formula) {
    return {std::move(formula), operandParameter("b", false), operandParameter("c", true),
            operandParameter("d", true)};
}

Composition formulaOverOperands(const Arguments& arguments, const std::string& text) {
    const Formula formula = voxelFormula(text);
    std::vector<Composition::Value> operands{0};
    Composition::Value given = 0;
    for (const std::string name : {"b", "c", "d"}) {
        if (arguments.has(name)) {
            requireBroadcast(arguments, arguments.input(++given));
        } else if (formula.uses(operands.size())) {
            throw UsageError(
                join({"the formula uses ", name, ", so ", name, "= must name a step or a file"}, ""));
        }
        operands.push_back(arguments.has(name) ? given : 0);
    }
    Composition steps(arguments.inputs());
    steps.formula(text, operands);
    return steps;
}

Operation expressionOperation() {
    return {
        .name = "expression",
        .label = "Formula",
        .family = "Arithmetic",
        .help =
            "Computes each voxel from a formula of the input (a), of up to three other stacks, and of "
            "the indices z, y and x.",
        .parameters =
            withOperands({.name = "formula",
                          .label = "Formula",
                          .help = "Such as sqrt(a), a / (b + 1) or where(a > 100, a, 0).",
                          .kind = ParameterKind::Text,
                          .defaultValue = "a",
                          .check = [](const Value& value) { voxelFormula(std::get<std::string>(value)); }}),
        .prepare =
            [](const Arguments& arguments) {
                return formulaOverOperands(arguments, arguments.text("formula")).task(arguments);
            },
        .knownAnswer = {
            "formula='floor(a / 290) - where(b > 100, 2^3, y)' b=source", known::ramp,
            [](double z, double y, double x) { return z * 21 + y - (known::ramp(z, y, x) > 100 ? 8 : y); }}};
}

}  // namespace voxkiln
