#include "core/pipeline/pipeline.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

void checkId(const std::string& id) {
    const auto isPlain = [](unsigned char letter) {
        return letter >= 0x80 || letter == '_' || letter == '-' || (letter >= '0' && letter <= '9') ||
               ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
    };
    if (!std::ranges::all_of(id, isPlain) || id != validUtf8(id) || id == kSourceId || parseNumber(id)) {
        throw UsageError(
            "the id " + quote(id) +
            " cannot be used; an id has letters, digits, '_' and '-', and is not a number or 'source'");
    }
}

/// The ids that we give read the same in any case. Those of the user, and files, are as they were typed.
std::string plainReference(std::string_view typed) {
    const std::string lower = lowercase(trim(typed));
    const bool ours = lower == kSourceId || (lower.starts_with("step") && parseInteger(lower.substr(4)));
    return ours ? lower : std::string(trim(typed));
}

const Parameter& parameterNamed(const Operation& operation, const std::string& name) {
    if (const Parameter* parameter = operation.findParameter(name)) {
        return *parameter;
    }
    std::vector<std::string> names(operation.parameters.size());
    std::ranges::transform(operation.parameters, names.begin(), &Parameter::name);
    names.insert(names.end(), {"id", "input"});
    throw UsageError("unknown key " + quote(name) + "; " + suggest(name, names));
}

void checkTogether(const Operation& operation, const std::map<std::string, std::string>& settings) {
    for (const Parameter& parameter : operation.parameters) {
        if (parameter.required && !settings.contains(parameter.name)) {
            throw UsageError(parameter.name + "= is missing");
        }
        // An advanced setting without effect gets a notice from the graph instead.
        if (parameter.onlyWith.ends_with('=') && !parameter.advanced && settings.contains(parameter.name) &&
            settings.contains(parameter.onlyWith.substr(0, parameter.onlyWith.size() - 1))) {
            throw UsageError("give either " + parameter.onlyWith + " or " + parameter.name + "=, not both");
        }
    }
}

/// Splits at spaces outside quotes, except those beside = or a comma.
std::vector<std::string> wordsOf(std::string_view text) {
    std::vector<std::string> words;
    bool startsWord = true;
    bool joinsNext = false;
    while (!text.empty()) {
        const std::string_view next = text.substr(0, text.starts_with("\xC2\xA0") ? 2 : 1);
        text.remove_prefix(next.size());
        if (trim(next).empty()) {
            startsWord = startsWord || !joinsNext;
            continue;
        }
        const char letter = next[0];
        const bool opensValue = joinsNext && words.back().ends_with('=');
        joinsNext = letter == '=' || letter == ',';
        if (words.empty() || (startsWord && !joinsNext)) {
            words.emplace_back();
        }
        startsWord = false;
        if (opensValue && (letter == '"' || letter == '\'')) {
            const auto close = text.find(letter);
            if (close == std::string_view::npos) {
                throw UsageError("a quote is not closed after " + quote(words.back()));
            }
            words.back() += text.substr(0, close);
            text.remove_prefix(close + 1);
        } else {
            words.back() += letter;
        }
    }
    return words;
}

}  // namespace

std::string Pipeline::idOf(std::size_t index) const {
    const std::string& id = steps.at(index).id;
    return id.empty() ? "step" + std::to_string(index + 1) : id;
}

bool namesFile(std::string_view reference) {
    return reference.find_first_of("./\\") != std::string_view::npos;
}

SettingKey SettingKey::parse(std::string_view key) {
    const auto at = key.find('@');
    SettingKey parsed{lowercase(trim(key.substr(0, at)))};
    if (at != std::string_view::npos) {
        parsed.channel = parseInteger(trim(key.substr(at + 1)));
        if (parsed.channel.value_or(-1) < 0) {
            throw UsageError("in " + quote(key) +
                             ", '@' must be followed by a channel number, counted from 0");
        }
    }
    return parsed;
}

std::string settingFor(const Step& step, const std::string& name, std::int64_t channel) {
    auto found = step.settings.find(name + "@" + std::to_string(channel));
    found = found != step.settings.end() ? found : step.settings.find(name);
    return found != step.settings.end() ? found->second : "";
}

Step checkedStep(const Registry& registry, const Step& step) {
    const Operation& operation = registry.get(step.operation);
    Step checked{operation.name, plainReference(step.id), plainReference(step.input), step.enabled};
    checkId(checked.id);
    for (const auto& [key, text] : step.settings) {
        const auto [name, channel] = SettingKey::parse(key);
        const Parameter& parameter = parameterNamed(operation, name);
        if (channel && (name == "dtype" || name == "channels")) {
            throw UsageError(name + "= cannot differ between channels");
        }
        const std::string canonical = channel ? name + "@" + std::to_string(*channel) : name;
        const Value value =
            parseValue(parameter, parameter.kind == ParameterKind::Input ? plainReference(text) : text);
        if (!checked.settings.emplace(canonical, formatValue(value)).second) {
            throw UsageError(canonical + "= is given twice");
        }
    }
    checkTogether(operation, checked.settings);
    return checked;
}

bool holdsUserCode(const Registry& registry, const Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.steps,
                               [&](const Step& step) { return registry.get(step.operation).runsUserCode; });
}

Step parseStep(const Registry& registry, std::string_view text) {
    const std::vector<std::string> words = wordsOf(trim(text));
    if (words.empty()) {
        throw UsageError("a step is empty; write it as \"NAME key=value ...\"");
    }
    Step step{.operation = registry.get(words[0]).name};
    try {
        std::string* lastValue = nullptr;
        for (std::size_t i = 1; i < words.size(); ++i) {
            const auto sign = words[i].find('=');
            if (sign == std::string::npos && lastValue != nullptr && isLengthUnit(words[i])) {
                *lastValue += words[i];
                continue;
            }
            if (sign == std::string::npos) {
                throw UsageError("expected key=value, not " + quote(words[i]));
            }
            const auto [entry, isNew] =
                step.settings.emplace(lowercase(words[i].substr(0, sign)), words[i].substr(sign + 1));
            if (!isNew) {
                throw UsageError(quote(entry->first) + " is given twice");
            }
            lastValue = &entry->second;
        }
        for (const auto& [key, field] : {std::pair{"id", &step.id}, std::pair{"input", &step.input}}) {
            if (const auto entry = step.settings.extract(key)) {
                *field = entry.mapped();
            }
        }
        return checkedStep(registry, step);
    } catch (const UsageError& error) {
        throw UsageError(error.problem().in(step.operation));
    }
}

std::string formatStep(const Step& step) {
    std::string text = step.operation;
    const auto append = [&](const std::string& key, const std::string& value) {
        const bool plain = value.find_first_of(" \t\"'\xA0") == std::string::npos && !value.ends_with(',') &&
                           !value.ends_with('=');
        const std::string mark = plain ? "" : value.find('"') == std::string::npos ? "\"" : "'";
        text += value.empty() ? "" : " " + key + "=" + mark + value + mark;
    };
    append("id", step.id);
    append("input", step.input);
    for (const auto& [key, value] : step.settings) {
        append(key, value);
    }
    return text;
}

}  // namespace voxkiln
