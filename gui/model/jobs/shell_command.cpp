#include "gui/model/jobs/shell_command.h"

#include <algorithm>

#include <QOperatingSystemVersion>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/web.h"

namespace voxkiln {
namespace {

/// As a Windows program's start-up code splits its command line: backslashes count only before a quote.
std::string quotedForWindowsProgram(const std::string& argument) {
    std::string text = "\"";
    std::size_t backslashes = 0;
    for (const char letter : argument) {
        text.append(letter == '"' ? backslashes + 1 : 0, '\\');
        text += letter;
        backslashes = letter == '\\' ? backslashes + 1 : 0;
    }
    return text.append(backslashes, '\\') + '"';
}

std::string quotedForCommandPrompt(const std::string& argument) {
    if (argument.find_first_of("\r\n") != std::string::npos) {
        throw UsageError("the Command Prompt cannot take the line break in " + quote(argument) +
                         "; save the pipeline and use --pipeline");
    }
    std::string quoted = quotedForWindowsProgram(argument);
    if (argument.find_first_of("\"%!") == std::string::npos) {
        return quoted;
    }
    // cmd.exe expands variables even between quotes, and knows nothing of \". So it is shown no quotes at
    // all.
    std::string escaped;
    for (const char letter : quoted) {
        escaped.append(std::string_view("()%!^\"<>&|").find(letter) != std::string_view::npos ? 1 : 0, '^');
        escaped += letter;
    }
    return escaped;
}

/// --step cannot say that a step is off, so those go, and what named one names its input instead. Ids stay
/// only if any are used.
std::vector<Step> enabledStepsOf(const Registry& registry, const Pipeline& pipeline, bool usesIds) {
    std::vector<Step> steps;
    std::map<std::string, std::string> standIns;
    std::string lastVolume(kSourceId);
    const auto redirect = [&](std::string& reference) {
        reference = standIns.contains(reference) ? standIns[reference] : reference;
        usesIds = usesIds || std::ranges::find(steps, reference, &Step::id) != steps.end();
    };
    for (std::size_t index = 0; index < pipeline.steps.size(); ++index) {
        const Step& given = pipeline.steps[index];
        Step step = given.enabled ? checkedStep(registry, given) : given;
        step.id = pipeline.idOf(index);
        redirect(step.input);
        if (!step.enabled) {
            standIns[step.id] = step.input.empty() ? lastVolume : step.input;
            continue;
        }
        const Operation& operation = registry.get(step.operation);
        for (auto& [key, value] : step.settings) {
            if (operation.findParameter(SettingKey::parse(key).name)->kind == ParameterKind::Input) {
                redirect(value);
            }
        }
        lastVolume = operation.resultWith(step.settings) == ResultKind::Volume ? step.id : lastVolume;
        steps.push_back(std::move(step));
    }
    for (Step& step : steps) {
        step.id = usesIds ? step.id : "";
    }
    return steps;
}

/// A value with both kinds of quote, for one, would be read back as another.
std::string faithfulStepText(const Registry& registry, const Step& step) {
    std::string text = formatStep(step);
    bool isFaithful = false;
    try {
        isFaithful = parseStep(registry, text) == step;
    } catch (const UsageError&) {
        isFaithful = false;
    }
    if (!isFaithful) {
        throw UsageError("--step cannot hold the settings of " + quote(step.operation) +
                         "; save the pipeline and use --pipeline");
    }
    return text;
}

void appendOpenOptions(const OpenOptions& options, std::vector<std::string>& words) {
    if (options.series != 0) {
        words.insert(words.end(), {"--series", std::to_string(options.series)});
    }
    if (!options.axes.empty()) {
        words.insert(words.end(), {"--axes", options.axes});
    }
    if (!options.pages.empty()) {
        words.insert(words.end(), {"--pages", options.pages});
    }
    for (const auto& [key, value] : options.properties) {
        words.insert(words.end(), {"--set", join({key, value}, "=")});
    }
    if (options.spacing) {
        std::vector<std::string> steps;
        for (const std::optional<double>& step : *options.spacing) {
            steps.push_back(step ? formatNumber(*step) : "?");
        }
        words.insert(words.end(), {"--spacing", join(steps, ",")});
    }
    if (options.reach == Reach::Anywhere) {
        words.emplace_back("--allow-outside-files");
    }
    if (options.allowGaps) {
        words.emplace_back("--allow-gaps");
    }
}

std::string shellLine(std::vector<std::string> words, Shell shell) {
    for (std::string& word : words) {
        word = quoteForShell(word, shell);
    }
    return "voxkiln " + join(words, " ");
}

}  // namespace

std::string quoteForShell(const std::string& argument, Shell shell) {
    const auto isPlain = [](char letter) {
        return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') ||
               std::string_view("-_./:").find(letter) != std::string_view::npos;
    };
    if (!argument.empty() && std::ranges::all_of(argument, isPlain)) {
        return argument;
    }
    if (shell == Shell::CommandPrompt) {
        return quotedForCommandPrompt(argument);
    }
    std::string text = "'";
    for (const char letter : argument) {
        text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return text + "'";
}

std::string shellCommand(const Registry& registry, const StackReference& stack, const Pipeline& pipeline,
                         const ShellOutputs& outputs, Shell shell) {
    // Absolute, so that it works in any folder and no name is taken for an option.
    const auto word = [](const std::filesystem::path& path) {
        return pathToUtf8(isAddress(path) ? path : absoluteForm(path));
    };
    const std::vector<Step> steps = enabledStepsOf(registry, pipeline, !outputs.further.empty());
    const std::filesystem::path& output = outputs.path;
    std::span<const Step> remaining = steps;
    std::string preparation;
    std::vector<std::string> words;
    switch (stack.kind) {
        case StackReference::Kind::None: throw UsageError("the stack has no file; export it first");
        case StackReference::Kind::File:
            words = {"run", word(stack.file), word(output)};
            appendOpenOptions(stack.options, words);
            break;
        case StackReference::Kind::Sample:
            words = {"run", word(output.parent_path() / "voxkiln-sample.ome.tif"), word(output)};
            preparation = shellLine({"sample", words[1]}, shell) + "\n";
            break;
        case StackReference::Kind::Blank:
            if (steps.empty() || !registry.get(steps.front().operation).isGenerator) {
                throw UsageError("a new stack must start with a step that generates it");
            }
            words = {"generate", word(output), faithfulStepText(registry, steps.front())};
            remaining = remaining.subspan(1);
            break;
    }
    for (const Step& step : remaining) {
        words.insert(words.end(), {"--step", faithfulStepText(registry, step)});
    }
    if (outputs.dtype) {
        words.insert(words.end(), {"--dtype", dtypeName(*outputs.dtype)});
    }
    if (outputs.crop) {
        words.insert(words.end(), {"--crop", formatBox(*outputs.crop)});
    }
    if (outputs.sharded) {
        words.emplace_back("--sharded");
    }
    if (outputs.compress) {
        words.emplace_back("--compress");
    }
    for (const FurtherResult& result : outputs.further) {
        words.insert(words.end(), {"--also", join({result.step, word(result.path)}, "=")});
    }
    if (holdsUserCode(registry, {steps})) {
        words.emplace_back("--allow-custom-kernels");
    }
    return preparation + shellLine(std::move(words), shell);
}

std::string shellCommand(const Document& document, const ExportChoices& choices, Shell shell) {
    const ExportPlan plan = planExport(document, choices);
    const Box whole = Box::of(plan.graph->result().info.shape);
    const Box& box = *plan.items.front().request.box;
    if (box.t != whole.t || box.c != whole.c) {
        throw UsageError("a command writes all channels and time points; choose them all");
    }
    const auto crop = choices.region == ExportRegion::Crop ? std::optional(box.space) : std::nullopt;
    std::vector<FurtherResult> further = choices.further;
    const Pipeline steps = stepsWithOutlines(document, further);
    return shellCommand(document.registry(), document.stack(), steps,
                        {choices.path, choices.compress, choices.dtype, crop, further, choices.sharded},
                        shell);
}

Shell usualShell() {
    return QOperatingSystemVersion::currentType() == QOperatingSystemVersion::Windows ? Shell::CommandPrompt
                                                                                      : Shell::Posix;
}

}  // namespace voxkiln
