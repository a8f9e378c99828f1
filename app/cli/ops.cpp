#include <cmath>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/json_output.h"
#include "core/base/text.h"
#include "core/ops/registry.h"

namespace voxkiln {
namespace {

using Operations = std::vector<const Operation*>;

std::string describeLimits(const Interval& limits) {
    const std::string from = std::isfinite(limits.low) ? " from " + formatNumber(limits.low) : "";
    return from + (std::isfinite(limits.high) ? " up to " + formatNumber(limits.high) : "");
}

std::string describeValues(const Parameter& parameter) {
    const std::string limits = describeLimits(parameter.limits);
    switch (parameter.kind) {
        case ParameterKind::Number: return (parameter.isIntensity ? "an intensity" : "a number") + limits;
        case ParameterKind::Lengths: return "voxels" + limits + ", or um; one or z,y,x";
        case ParameterKind::Sizes: return "whole voxels" + limits + ", or um; one or z,y,x";
        case ParameterKind::Factors: return "a number" + limits + "; one or z,y,x";
        case ParameterKind::Choice: return join(parameter.choices, ", ");
        case ParameterKind::Flag: return "true, false";
        case ParameterKind::Input:
            return parameter.acceptsNumber ? "a step's id, source, a file or a number"
                                           : "a step's id, source or a file";
        case ParameterKind::Numbers: return "numbers, with commas";
        case ParameterKind::Text: return "a text";
        case ParameterKind::File: return "a file";
        case ParameterKind::Indices: break;
    }
    return "numbers from 0, with commas";
}

std::string describeDefault(const Parameter& parameter) {
    return parameter.required               ? "required"
           : parameter.defaultValue.empty() ? "not set"
                                            : parameter.defaultValue;
}

std::string describeMeaning(const Parameter& parameter) {
    const std::string& condition = parameter.onlyWith;
    if (condition.empty()) {
        return parameter.help;
    }
    return parameter.help + (condition.ends_with('=') ? " Only without " : " Only with ") + condition + ".";
}

std::string overview(const Operations& operations) {
    std::vector<std::vector<std::string>> rows;
    for (const Operation* operation : operations) {
        const std::size_t firstSentence = operation->help.find(". ");
        rows.push_back(
            {operation->name,
             operation->help.substr(0, firstSentence + (firstSentence == std::string::npos ? 0 : 1))});
    }
    return formatColumns(rows) + "\n`voxkiln ops NAME` shows the settings of one.\n";
}

std::string details(const Operation& operation) {
    std::vector<std::vector<std::string>> rows;
    for (const Parameter& parameter : operation.parameters) {
        rows.push_back({parameter.name + "=", describeMeaning(parameter)});
        rows.push_back({"", describeValues(parameter) + (parameter.required ? " (" : " (default: ") +
                                describeDefault(parameter) + ")"});
    }
    return operation.name + ": " + operation.help + "\n\n" + formatColumns(rows, "  ") +
           "\nEvery step also takes id= and input=.\n";
}

std::string markdownRow(const std::vector<std::string>& cells) {
    std::string row = "|";
    for (const std::string& cell : cells) {
        row.append(" ").append(join(split(cell, '|'), "\\|")).append(" |");
    }
    return row + "\n";
}

std::string markdown(const Operations& operations) {
    std::string page =
        "# Operations\n\n"
        "Each step and setting has a name in the app, and a shorter one for commands and Python.\n"
        "[The command line](../how-to/command-line.md#steps) explains how a step is typed, and the keys\n"
        "`id=` and `input=`, which every step takes. `voxkiln ops --markdown` writes this page.\n";
    for (const Operation* operation : operations) {
        page += "\n## " + operation->name + "\n\n**" + operation->label + "**\n\n" + operation->help + "\n\n";
        page += markdownRow({"Setting", "Values", "Default", "Meaning"}) +
                markdownRow({"---", "---", "---", "---"});
        for (const Parameter& parameter : operation->parameters) {
            page += markdownRow({"**" + parameter.label + "** (`" + parameter.name + "`)",
                                 describeValues(parameter), describeDefault(parameter),
                                 describeMeaning(parameter)});
        }
    }
    return page;
}

}  // namespace

void execute(const OpsCommand& command) {
    const Registry registry = Registry::builtIn();
    Operations operations;
    if (command.name) {
        operations.push_back(&registry.get(*command.name));
    } else {
        for (const Operation& operation : registry.operations()) {
            operations.push_back(&operation);
        }
    }
    printResult(command.json       ? operationsJson(operations)
                : command.markdown ? markdown(operations)
                : command.name     ? details(*operations.front())
                                   : overview(operations));
}

}  // namespace voxkiln
