#include "core/pipeline/pipeline_json.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/pipeline/strict_json.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "voxkiln-pipeline";
constexpr std::uint64_t kLargestFile = 4 << 20;

/// A disabled step may be unfinished, and is then kept as it was typed. Its names must still be known.
Step checkedIfEnabled(const Registry& registry, const Step& step) {
    try {
        return checkedStep(registry, step);
    } catch (const UsageError&) {
        const auto isKnown = [&operation = registry.get(step.operation)](const auto& setting) {
            return operation.findParameter(SettingKey::parse(setting.first).name) != nullptr;
        };
        if (step.enabled || !std::ranges::all_of(step.settings, isKnown)) {
            throw;
        }
        return step;
    }
}

Json numberToJson(double number) {
    return number == std::floor(number) && std::abs(number) < 1e15 ? Json(std::llround(number))
                                                                   : Json(number);
}

/// Numbers, flags and lists are written as such, for other programs; anything with a unit as text.
Json valueToJson(const Value& value) {
    if (const auto* number = std::get_if<double>(&value)) {
        return numberToJson(*number);
    }
    if (const auto* flag = std::get_if<bool>(&value)) {
        return *flag;
    }
    if (const auto* indices = std::get_if<std::vector<int>>(&value)) {
        return *indices;
    }
    if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
        Json list = Json::array();
        std::ranges::transform(*numbers, std::back_inserter(list), numberToJson);
        return list;
    }
    const auto* axes = std::get_if<AxisValues>(&value);
    if (axes == nullptr || std::ranges::any_of(axes->values, &AxisValue::inMicrometres)) {
        return validUtf8(formatValue(value));
    }
    const auto axis = [&](std::size_t index) { return numberToJson(axes->values[index].number); };
    return axes->perAxis ? Json::array({axis(0), axis(1), axis(2)}) : axis(0);
}

Json settingToJson(const Parameter& parameter, const std::string& text) {
    try {
        return valueToJson(parseValue(parameter, text));
    } catch (const UsageError&) {
        return text;
    }
}

std::string valueToText(const std::string& key, const Json& value) {
    if (value.is_array() && !value.empty()) {
        std::vector<std::string> parts;
        for (const Json& part : value) {
            parts.push_back(valueToText(key, part));
        }
        return join(parts, ",");
    }
    if (!value.is_string() && !value.is_number() && !value.is_boolean()) {
        throw UsageError(quote(key) + " must be a number, a text or a list of them");
    }
    return value.is_string() ? value.get<std::string>() : value.dump();
}

Step stepFromJson(const Registry& registry, const Json& json) {
    requireOnlyFields(json, {"op", "id", "input", "enabled", "params"});
    const Parameter flag{.name = "enabled", .kind = ParameterKind::Flag};
    const bool enabled =
        std::get<bool>(parseValue(flag, valueToText("enabled", json.value("enabled", Json(true)))));
    const Json params = json.value("params", Json::object());
    if (!json.contains("op") || !params.is_object()) {
        throw UsageError("'op' must be given, and 'params' must be an object");
    }
    Step step{jsonTextField(json, "op"), jsonTextField(json, "id"), jsonTextField(json, "input"), enabled};
    for (const auto& item : params.items()) {
        step.settings[item.key()] = valueToText(item.key(), item.value());
    }
    return checkedIfEnabled(registry, step);
}

void upgrade(const Operation& operation, std::map<std::string, std::string>& settings, int version) {
    if (operation.upgrade != nullptr) {
        operation.upgrade(settings, version);
    }
    // In version 1, every default length was in voxels.
    for (const Parameter& parameter : operation.parameters) {
        const auto meetsCondition = [&](const auto& setting) {
            return SettingKey::parse(setting.first).name + "=" + setting.second == parameter.onlyWith;
        };
        if (version == 1 && parameter.followsProportions &&
            (parameter.onlyWith.empty() || std::ranges::any_of(settings, meetsCondition))) {
            settings.emplace(parameter.name, parameter.defaultValue);
        }
    }
}

}  // namespace

std::string pipelineToJson(const Registry& registry, const Pipeline& pipeline) {
    Json steps = Json::array();
    for (const Step& unchecked : pipeline.steps) {
        const Step step = checkedIfEnabled(registry, unchecked);
        Json json{{"op", step.operation}};
        if (!step.id.empty()) {
            json["id"] = step.id;
        }
        if (!step.input.empty()) {
            json["input"] = validUtf8(step.input);
        }
        if (!step.enabled) {
            json["enabled"] = false;
        }
        json["params"] = Json::object();
        for (const auto& [key, text] : step.settings) {
            const Parameter& parameter =
                *registry.get(step.operation).findParameter(SettingKey::parse(key).name);
            json["params"][key] = settingToJson(parameter, text);
        }
        steps.push_back(json);
    }
    const Json document{{"format", kFormatName}, {"version", kPipelineFormatVersion}, {"steps", steps}};
    return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Pipeline pipelineFromJson(const Registry& registry, std::string_view text) {
    const Json document = parseVersionedJson(text, "pipeline", kPipelineFormatVersion);
    requireOnlyFields(document, {"format", "version", "steps"});
    const Json steps = document.value("steps", Json());
    if (!steps.is_array() || steps.size() > kMostSteps) {
        throw UsageError("its \"steps\" must be a list of at most " + std::to_string(kMostSteps));
    }
    const auto version = static_cast<int>(jsonNumber(document.at("version")).value_or(0));
    Pipeline pipeline;
    for (const Json& step : steps) {
        try {
            Step read = stepFromJson(registry, step);
            upgrade(registry.get(read.operation), read.settings, version);
            pipeline.steps.push_back(std::move(read));
        } catch (const UsageError& error) {
            throw UsageError("step " + std::to_string(pipeline.steps.size() + 1) + ": " + error.what());
        }
    }
    return pipeline;
}

Pipeline withFilesChanged(const Registry& registry, Pipeline pipeline,
                          const std::function<fs::path(const fs::path&)>& change) {
    const auto update = [&](std::string& reference) {
        if (namesFile(reference) && !parseNumber(reference)) {
            reference = withForwardSlashes(change(pathFromUtf8(reference)));
            reference.insert(0, namesFile(reference) && !parseNumber(reference) ? "" : "./");
        }
    };
    for (Step& step : pipeline.steps) {
        step = checkedIfEnabled(registry, step);
        update(step.input);
        for (auto& [key, text] : step.settings) {
            const ParameterKind kind =
                registry.get(step.operation).findParameter(SettingKey::parse(key).name)->kind;
            text.insert(0, kind == ParameterKind::File && !namesFile(text) ? "./" : "");
            if (kind == ParameterKind::Input || kind == ParameterKind::File) {
                update(text);
            }
        }
    }
    return pipeline;
}

Pipeline withAbsoluteFiles(const Registry& registry, const Pipeline& pipeline) {
    return withFilesChanged(registry, pipeline,
                            [](const fs::path& file) { return realFolderOf(file) / file.filename(); });
}

fs::path realFolderOf(const fs::path& file) {
    return realForm(absoluteForm(file).parent_path());
}

fs::path pathSeenFrom(const fs::path& document, const fs::path& file) {
    return (realFolderOf(file) / file.filename()).lexically_proximate(realFolderOf(document));
}

Pipeline withFilesSeenFrom(const Registry& registry, const Pipeline& pipeline, const fs::path& document) {
    return withFilesChanged(registry, pipeline,
                            [&](const fs::path& file) { return pathSeenFrom(document, file); });
}

Pipeline withFilesFoundFrom(const Registry& registry, const Pipeline& pipeline, const fs::path& document) {
    return withFilesChanged(registry, pipeline, [&](const fs::path& file) {
        return inAnyEncoding(normalForm(foundFrom(realFolderOf(document), file)));
    });
}

Pipeline loadPipeline(const Registry& registry, const fs::path& path) {
    const std::string text = readTextFile(path, kLargestFile);
    try {
        return withFilesFoundFrom(registry, pipelineFromJson(registry, text), path);
    } catch (const UsageError& error) {
        throw UsageError("cannot use " + quotePath(path) + ": " + error.what());
    }
}

void savePipeline(const Registry& registry, const Pipeline& pipeline, const fs::path& path) {
    writeFileAtomically(path, pipelineToJson(registry, withFilesSeenFrom(registry, pipeline, path)));
}

}  // namespace voxkiln
