#pragma once

#include <filesystem>
#include <string>

#include "core/jobs/export.h"

namespace voxkiln {

/// For ExportRequest::pipelineJson. Files are named as seen from `output`, so that an export which is
/// shared does not tell where the user's folders are.
std::string pipelineRecord(const Registry& registry, const Pipeline& pipeline,
                           const std::filesystem::path& output);
/// How an exported volume was made, as one line of JSON in ASCII, which any format's header can hold.
std::string provenanceJson(const ExportRequest& request, const Report& report);

/// Whether `source` is an export that records at least one step.
bool recordsPipeline(const Source& source);
/// The steps that made it, which may hold custom code (holdsUserCode). Throws UsageError if it records none.
Pipeline recoverPipeline(const Registry& registry, const Source& source);
/// From a pipeline file or from an export, whichever `path` is.
Pipeline loadOrRecoverPipeline(const Registry& registry, const std::filesystem::path& path);

}  // namespace voxkiln
