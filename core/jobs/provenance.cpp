#include "core/jobs/provenance.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/formats/json.h"
#include "core/formats/open.h"
#include "core/pipeline/pipeline_json.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson boxJson(const Box& box) {
    OrderedJson ranges = OrderedJson::array();
    for (const Range& range : {box.t, box.c, box.space[kZ], box.space[kY], box.space[kX]}) {
        ranges.push_back({range.begin, range.end});
    }
    return ranges;
}

JsonValue recordedPipeline(const Source& source) {
    return memberOf(parseJson(source.origin().provenance), "pipeline");
}

bool isNamedAsStack(const std::filesystem::path& path) {
    return std::ranges::any_of(readableFormats(), [&](const FileFormat& format) {
        return std::ranges::any_of(
            format.extensions, [&](const std::string& extension) { return hasExtension(path, extension); });
    });
}

/// The file or store that was written, even if it was opened through a link or by one of its levels.
std::filesystem::path exportedAs(const std::filesystem::path& opened) {
    std::error_code ignored;
    const std::filesystem::path real = trueNameOf(opened);
    return std::filesystem::exists(real / ".zarray", ignored) ? real.parent_path() : real;
}

}  // namespace

std::string pipelineRecord(const Registry& registry, const Pipeline& pipeline,
                           const std::filesystem::path& output) {
    return pipelineToJson(registry, withFilesSeenFrom(registry, pipeline, withoutTrailingSlash(output)));
}

std::string provenanceJson(const ExportRequest& request, const Report& report) {
    OrderedJson document{{"software", "Voxkiln " VOXKILN_VERSION}};
    if (OrderedJson pipeline = OrderedJson::parse(request.pipelineJson, nullptr, false);
        !pipeline.is_discarded()) {
        document["pipeline"] = std::move(pipeline);
    }
    if (request.box) {
        document["box"] = boxJson(*request.box);
    }
    if (!request.job.empty()) {
        document["job"] = request.job;
    }
    OrderedJson& measured = document["measured"] = OrderedJson::array();
    for (const MeasuredValue& value : report.measured) {
        measured.push_back({{"step", value.step},
                            {"name", value.name},
                            {"value", value.value},
                            {"over", boxJson(value.over)}});
    }
    return document.dump(-1, ' ', /*ensure_ascii=*/true, OrderedJson::error_handler_t::replace);
}

bool recordsPipeline(const Source& source) {
    const JsonValue pipeline = recordedPipeline(source);
    return !listMember(pipeline, "steps").empty();
}

Pipeline recoverPipeline(const Registry& registry, const Source& source) {
    const Origin origin = source.origin();
    const std::string name = origin.files.empty() ? "the stack" : quotePath(origin.files.front());
    if (!recordsPipeline(source)) {
        throw UsageError(name +
                         " records no steps; only a stack that Voxkiln has filtered does, and never an MRC");
    }
    try {
        const Pipeline recorded = pipelineFromJson(registry, formatJson(recordedPipeline(source)));
        return origin.files.empty()
                   ? recorded
                   : withFilesFoundFrom(registry, recorded, exportedAs(origin.files.front()));
    } catch (const UsageError& error) {
        throw UsageError("cannot use the steps that " + name + " records: " + error.what());
    }
}

Pipeline loadOrRecoverPipeline(const Registry& registry, const std::filesystem::path& path) {
    std::error_code ignored;
    return isNamedAsStack(path) || std::filesystem::is_directory(path, ignored)
               ? recoverPipeline(registry, *openSource(path))
               : loadPipeline(registry, path);
}

}  // namespace voxkiln
