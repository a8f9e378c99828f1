#include "core/ops/arithmetic/expression.h"

#include <numeric>
#include <set>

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
            .advanced = advanced,
            .isPaired = true};
}

constexpr std::size_t kOperands = 4;

/// The input for each of a, b, c and d.
std::vector<Composition::Value> operandsOf(const Arguments& arguments, const Formula& formula) {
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
    return operands;
}

/// The numbers of the names c0, c1 and so on in the text.
std::vector<std::int64_t> channelsNamedIn(const std::string& text) {
    std::set<std::int64_t> channels;
    for (const std::string& name : Formula::namesIn(text)) {
        if (const auto number = name.starts_with('c') ? parseInteger(name.substr(1)) : std::nullopt) {
            channels.insert(*number);
        }
    }
    return {channels.begin(), channels.end()};
}

/// Its variables are those of a voxelFormula, and then the channels.
Formula parsedWithChannels(const std::string& text) {
    std::vector<std::string> names{"a", "b", "c", "d", "z", "y", "x"};
    for (const std::int64_t channel : channelsNamedIn(text)) {
        names.push_back("c" + std::to_string(channel));
    }
    return Formula::parse(text, names);
}

bool givesTruth(const Formula& formula) {
    constexpr std::array<std::string_view, 10> kTests{"or",       "and",   "not",     "isnan", "at_most",
                                                      "at_least", "equal", "unequal", "less",  "greater"};
    return std::ranges::count(kTests, formula.terms.back().function) > 0;
}

/// Each stack that the formula uses becomes a reading, and one of the kernel's four operands.
TiledTask formulaOverChannels(const Arguments& arguments, const std::string& text) {
    constexpr std::size_t kFirstChannel = 7;
    Formula formula = parsedWithChannels(text);
    const bool isForEachChannel = formula.uses(0) || arguments.has("channels");
    std::vector<std::size_t> variables;
    std::vector<VolumeInfo> infos;
    std::vector<std::function<Reading(Frame)>> readings;
    const auto read = [&](std::size_t variable, std::size_t input, std::optional<std::int64_t> channel) {
        if (formula.uses(variable)) {
            variables.push_back(variable);
            infos.push_back(arguments.input(input));
            readings.push_back(alongside(arguments, input, channel));
        }
    };
    read(0, 0, {});
    const std::vector<std::int64_t> channels = channelsNamedIn(text);
    for (std::size_t index = 0; index < channels.size(); ++index) {
        read(kFirstChannel + index, 0, channels[index]);
    }
    const std::vector<Composition::Value> operands = operandsOf(arguments, formula);
    for (std::size_t variable = 1; variable < kOperands; ++variable) {
        if (formula.uses(variable) && !isForEachChannel && arguments.input(operands[variable]).shape.c > 1) {
            throw UsageError("the formula makes one channel, so b=, c= and d= must have one each");
        }
        read(variable, operands[variable], {});
    }
    if (variables.size() > kOperands) {
        throw UsageError("a formula can use four stacks or channels; divide it among two steps");
    }
    for (Formula::Term& term : formula.terms) {
        const auto place = std::ranges::find(variables, term.variable);
        if (term.kind == Formula::Term::Kind::Variable && place != variables.end()) {
            term.variable = place - variables.begin();
        }
    }
    std::vector<Composition::Value> all(infos.size());
    std::iota(all.begin(), all.end(), 0);
    Composition steps(infos);
    steps.formula(formula, all, [](const Tile&) { return std::array<double, 4>{}; });
    TiledTask task = steps.task(arguments);
    task.readings = readingsOf(readings);
    if (!isForEachChannel) {
        task.mixesChannels = true;
        task.result = task.result.withChannels({channels.front()});
        task.result.channelNames = {text};
        task.result.channelColours.clear();
        task.result.optics = {};
    }
    return task;
}

Task prepareExpression(const Arguments& arguments) {
    const std::string& text = arguments.text("formula");
    TiledTask task = channelsNamedIn(text).empty() ? formulaOverOperands(arguments, text).task(arguments)
                                                   : formulaOverChannels(arguments, text);
    if (givesTruth(parsedWithChannels(text))) {
        task.result.content = Content::Mask;
    }
    return task;
}

}  // namespace

std::vector<Parameter> withOperands(Parameter formula) {
    return {std::move(formula), operandParameter("b", false), operandParameter("c", true),
            operandParameter("d", true)};
}

Composition formulaOverOperands(const Arguments& arguments, const std::string& text) {
    Composition steps(arguments.inputs());
    steps.formula(text, operandsOf(arguments, voxelFormula(text)));
    return steps;
}

Operation expressionOperation() {
    return {.name = "expression",
            .label = "Formula",
            .family = "Arithmetic",
            .help =
                "Computes each voxel from a formula of the input (a), of up to three other stacks, and of "
                "the indices z, y and x.",
            .parameters = withOperands(
                {.name = "formula",
                 .label = "Formula",
                 .help = "Such as sqrt(a), a / (b + 1) or where(a > 100, a, 0). The channels are c0, c1 and "
                         "so on, so c0 / c1 is a ratio.",
                 .kind = ParameterKind::Text,
                 .defaultValue = "a",
                 .check = [](const Value& value) { parsedWithChannels(std::get<std::string>(value)); }}),
            .prepare = prepareExpression,
            .knownAnswer = {"formula='floor(a / 290) - where(b > 100, 2^3, y)' b=source", known::ramp,
                            [](double z, double y, double x) {
                                return z * 21 + y - (known::ramp(z, y, x) > 100 ? 8 : y);
                            }}};
}

}  // namespace voxkiln
