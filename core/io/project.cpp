#include "core/io/project.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/pipeline/pipeline_json.h"
#include "core/pipeline/strict_json.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestProject = 8 << 20;

std::string withForwardSlashes(const fs::path& path) {
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

StrictJson stackReferenceToJson(const StackReference& stack, const fs::path& project) {
    if (stack.kind != StackReference::Kind::File) {
        return {{"built_in", stack.kind == StackReference::Kind::Sample ? "sample" : "blank"}};
    }
    StrictJson json{{"file", withForwardSlashes(pathSeenFrom(project, stack.file))},
                    {"series", stack.options.series}};
    if (!stack.options.axes.empty()) {
        json["axes"] = stack.options.axes;
    }
    if (stack.options.spacing) {
        for (const std::optional<double>& step : *stack.options.spacing) {
            json["spacing_um"].push_back(step ? StrictJson(*step) : StrictJson());
        }
    }
    return json;
}

bool isWholeUpTo(const StrictJson& json, std::int64_t most) {
    const double number = json.is_number() ? json.get<double>() : -1;
    return number >= 0 && number <= static_cast<double>(most) && number == std::floor(number);
}

Spacing projectSpacing(const StrictJson& json) {
    if (!json.is_array() || json.size() != kAxes.size() ||
        !std::all_of(json.begin(), json.end(), [](const StrictJson& step) {
            return step.is_null() || (step.is_number() && step > 0);
        })) {
        throw UsageError("'spacing_um' must be a list of z, y and x, each above 0 or null");
    }
    Spacing spacing;
    for (const Axis axis : kAxes) {
        const StrictJson& step = json.at(static_cast<std::size_t>(axis));
        spacing[axis] = step.is_null() ? std::nullopt : std::optional(step.get<double>());
    }
    return spacing;
}

StackReference stackReferenceFromJson(const StrictJson& json) {
    if (json.contains("built_in")) {
        requireOnlyFields(json, {"built_in"});
        const std::string name = jsonTextField(json, "built_in");
        if (name != "sample" && name != "blank") {
            throw UsageError("there is no built-in stack " + quote(name) + "; " +
                             suggest(name, {"sample", "blank"}));
        }
        return {name == "sample" ? StackReference::Kind::Sample : StackReference::Kind::Blank};
    }
    requireOnlyFields(json, {"file", "series", "axes", "spacing_um", "built_in"});
    StackReference stack{StackReference::Kind::File, pathFromUtf8(jsonTextField(json, "file"))};
    if (stack.file.empty()) {
        throw UsageError("'file' must name the stack");
    }
    const StrictJson series = json.value("series", StrictJson(0U));
    if (!isWholeUpTo(series, std::numeric_limits<int>::max())) {
        throw UsageError("'series' must be a whole number from 0");
    }
    stack.options.series = series.get<int>();
    stack.options.axes = jsonTextField(json, "axes");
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
        if (!range.is_array() || range.size() != 2 || !isWholeUpTo(range[0], kLongestAxis) ||
            !isWholeUpTo(range[1], kLongestAxis) || range[0] >= range[1]) {
            throw UsageError(quote(axisName(axis)) +
                             " must list the first voxel and the one after the last, such as [0, 32]");
        }
        crop[axis] = {range[0].get<std::int64_t>(), range[1].get<std::int64_t>()};
    }
    return crop;
}

Project projectFromJson(const Registry& registry, const StrictJson& document, const fs::path& folder) {
    requireOnlyFields(document, {"format", "version", "saved_in", "source", "pipeline", "crop", "display"});
    const auto locate = [&,
                         savedIn = pathFromUtf8(jsonTextField(document, "saved_in"))](const fs::path& file) {
        const fs::path here = (folder / file).lexically_normal();
        const fs::path there = (savedIn / file).lexically_normal();
        return !leadsToFile(here) && there.is_absolute() && leadsToFile(there) ? there : here;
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
    readField("source", [&](const StrictJson& json) { project.stack = stackReferenceFromJson(json); });
    if (project.stack.kind == StackReference::Kind::File) {
        project.stack.file = locate(project.stack.file);
    }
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
    const Pipeline portable = withFilesChanged(
        registry, project.pipeline, [&](const fs::path& file) { return pathSeenFrom(path, file); });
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
