#include "core/session/project.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/web.h"
#include "core/pipeline/pipeline_json.h"
#include "core/pipeline/strict_json.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestProject = 8 << 20;

StrictJson stackReferenceToJson(const StackReference& stack, const fs::path& project) {
    if (stack.kind != StackReference::Kind::File) {
        return {{"built_in", stack.kind == StackReference::Kind::Sample ? "sample" : "blank"}};
    }
    StrictJson json{
        {"file", isAddress(stack.file) ? pathToUtf8(withoutSecrets(stack.file))
                                       : validUtf8(withForwardSlashes(pathSeenFrom(project, stack.file)))},
        {"series", stack.options.series}};
    if (!stack.options.axes.empty()) {
        json["axes"] = stack.options.axes;
    }
    if (!stack.options.pages.empty()) {
        json["pages"] = stack.options.pages;
    }
    if (!stack.options.properties.empty()) {
        json["properties"] = stack.options.properties;
    }
    if (stack.options.spacing) {
        for (const std::optional<double>& step : *stack.options.spacing) {
            json["spacing_um"].push_back(step ? StrictJson(*step) : StrictJson());
        }
    }
    return json;
}

std::optional<std::int64_t> wholeUpTo(const StrictJson& json, std::int64_t most) {
    const double number = jsonNumber(json).value_or(-1);
    const bool whole = number >= 0 && number <= static_cast<double>(most) && number == std::floor(number);
    return whole ? std::optional(static_cast<std::int64_t>(number)) : std::nullopt;
}

Spacing projectSpacing(const StrictJson& json) {
    if (!json.is_array() || json.size() != kAxes.size() ||
        !std::all_of(json.begin(), json.end(), [](const StrictJson& step) {
            const double size = jsonNumber(step).value_or(0);
            return step.is_null() || (size > 0 && std::isfinite(size));
        })) {
        throw UsageError(
            "'spacing_um' must be a list of z, y and x, each null or above 0 with a point for decimals");
    }
    Spacing spacing;
    for (const Axis axis : kAxes) {
        spacing[axis] = jsonNumber(json.at(static_cast<std::size_t>(axis)));
    }
    return spacing;
}

/// Keys and values are checked when the stack is opened.
Properties projectProperties(const StrictJson& json) {
    if (!json.is_object() || !std::all_of(json.begin(), json.end(), [](const StrictJson& value) {
            return value.is_string() || value.is_number();
        })) {
        throw UsageError(
            R"('properties' must hold texts or numbers, such as {"emission": "520nm", "na": 1.4})");
    }
    Properties properties;
    for (const auto& [key, value] : json.items()) {
        properties[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return properties;
}

StackReference stackReferenceFromJson(const StrictJson& json) {
    if (json.contains("built_in")) {
        requireOnlyFields(json, {"built_in"});
        const std::string name = lowercase(trim(jsonTextField(json, "built_in")));
        if (name != "sample" && name != "blank") {
            throw UsageError("there is no built-in stack " + quote(name) + "; " +
                             suggest(name, {"sample", "blank"}));
        }
        return {name == "sample" ? StackReference::Kind::Sample : StackReference::Kind::Blank};
    }
    requireOnlyFields(json, {"file", "series", "axes", "pages", "spacing_um", "properties", "built_in"});
    StackReference stack{StackReference::Kind::File, pathFromUtf8(jsonTextField(json, "file"))};
    if (stack.file.empty()) {
        throw UsageError("'file' must name the stack");
    }
    const auto series = wholeUpTo(json.value("series", StrictJson(0U)), std::numeric_limits<int>::max());
    if (!series) {
        throw UsageError("'series' must be a whole number from 0");
    }
    stack.options.series = static_cast<int>(*series);
    stack.options.axes = jsonTextField(json, "axes");
    stack.options.pages = jsonTextField(json, "pages");
    if (json.contains("properties")) {
        stack.options.properties = projectProperties(json["properties"]);
    }
    if (json.contains("spacing_um")) {
        stack.options.spacing = projectSpacing(json["spacing_um"]);
    }
    return stack;
}

Box3 projectCrop(const StrictJson& json) {
    requireOnlyFields(json, {"z", "y", "x"});
    Box3 crop;
    for (const Axis axis : kAxes) {
        const StrictJson range = json.value(axisName(axis), StrictJson());
        const bool isPair = range.is_array() && range.size() == 2;
        const auto begin = isPair ? wholeUpTo(range[0], kLongestAxis) : std::nullopt;
        const auto end = isPair ? wholeUpTo(range[1], kLongestAxis) : std::nullopt;
        if (!begin || !end || *begin >= *end) {
            throw UsageError(quote(axisName(axis)) +
                             " must list the first voxel and the one after the last, such as [0, 32]");
        }
        crop[axis] = {*begin, *end};
    }
    return crop;
}

Project projectFromJson(const Registry& registry, const StrictJson& document, const fs::path& folder) {
    requireOnlyFields(document,
                      {"format", "version", "saved_in", "source", "pipeline", "crop", "display", "layers"});
    const auto locate =
        [&, savedIn = pathFromUtf8(trim(jsonTextField(document, "saved_in")))](const fs::path& file) {
            const fs::path here = inAnyEncoding(normalForm(foundFrom(folder, file)));
            const fs::path there = normalForm(foundFrom(savedIn, file));
            return !leadsToFile(here) && isAbsolute(there) && leadsToFile(there) ? there : here;
        };
    const auto readField = [&](const std::string& name, const std::function<void(const StrictJson&)>& read) {
        try {
            if (document.contains(name)) {
                read(document[name]);
            }
        } catch (const UsageError& error) {
            throw UsageError("in " + quote(name) + ": " + error.what());
        }
    };
    Project project;
    const auto stackFrom = [&](const StrictJson& json) {
        StackReference stack = stackReferenceFromJson(json);
        if (stack.kind == StackReference::Kind::File) {
            // A name may really end in a space, so that is tried first.
            const fs::path trimmed = pathFromUtf8(trim(pathToUtf8(stack.file)));
            stack.file =
                isAddress(trimmed) ? trimmed : locate(leadsToFile(locate(stack.file)) ? stack.file : trimmed);
        }
        return stack;
    };
    readField("source", [&](const StrictJson& json) { project.stack = stackFrom(json); });
    readField("layers", [&](const StrictJson& json) {
        if (!json.is_array()) {
            throw UsageError("expected a list in [ ]");
        }
        std::transform(json.begin(), json.end(), std::back_inserter(project.layers), stackFrom);
    });
    readField("pipeline", [&](const StrictJson& json) {
        project.pipeline = withFilesChanged(registry, pipelineFromJson(registry, json.dump()), locate);
    });
    readField("crop", [&](const StrictJson& json) { project.crop = projectCrop(json); });
    readField("display", [&](const StrictJson& json) {
        if (!json.is_object()) {
            throw UsageError("expected an object in { }");
        }
        project.displayJson = json.dump();
    });
    return project;
}

}  // namespace

bool leadsToFile(const fs::path& path) {
    std::error_code ignored;
    for (fs::path outer = path; outer.has_relative_path(); outer = outer.parent_path()) {
        if (fs::exists(outer, ignored)) {
            return outer == path || fs::is_regular_file(outer, ignored);
        }
    }
    return false;
}

Project loadProject(const Registry& registry, const fs::path& path) {
    const std::string text = readTextFile(path, kLargestProject);
    try {
        return projectFromJson(registry, parseVersionedJson(text, "project", kProjectFormatVersion),
                               realFolderOf(path));
    } catch (const UsageError& error) {
        throw UsageError("cannot use " + quotePath(path) + ": " + error.what());
    }
}

void saveProject(const Registry& registry, const Project& project, const fs::path& path) {
    StrictJson document{{"format", "voxkiln-project"},
                        {"version", kProjectFormatVersion},
                        {"saved_in", withForwardSlashes(realFolderOf(path))}};
    if (project.stack.kind != StackReference::Kind::None) {
        document["source"] = stackReferenceToJson(project.stack, path);
    }
    for (const StackReference& layer : project.layers) {
        document["layers"].push_back(stackReferenceToJson(layer, path));
    }
    const Pipeline portable = withFilesSeenFrom(registry, project.pipeline, path);
    document["pipeline"] = StrictJson::parse(pipelineToJson(registry, portable));
    if (project.crop) {
        for (const Axis axis : kAxes) {
            document["crop"][axisName(axis)] = {(*project.crop)[axis].begin, (*project.crop)[axis].end};
        }
    }
    document["display"] = StrictJson::parse(project.displayJson);
    writeFileAtomically(path, document.dump(2, ' ', false, StrictJson::error_handler_t::replace) + "\n");
}

}  // namespace voxkiln
