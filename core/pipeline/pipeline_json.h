#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/pipeline/pipeline.h"

namespace voxkiln {

inline constexpr int kPipelineFormatVersion = 2;

std::string pipelineToJson(const Registry& registry, const Pipeline& pipeline);
/// Throws UsageError for malformed text, an unknown step or key, a bad value or a newer format version.
Pipeline pipelineFromJson(const Registry& registry, std::string_view text);

// Files that steps name are relative to the pipeline file's folder inside it, and absolute once it is loaded.
Pipeline loadPipeline(const Registry& registry, const std::filesystem::path& path);
void savePipeline(const Registry& registry, const Pipeline& pipeline, const std::filesystem::path& path);

// For other documents that hold a pipeline.
/// `pipeline`, checked, with `change` applied to each file that a step names. Throws UsageError.
Pipeline withFilesChanged(const Registry& registry, Pipeline pipeline,
                          const std::function<std::filesystem::path(const std::filesystem::path&)>& change);
Pipeline withAbsoluteFiles(const Registry& registry, const Pipeline& pipeline);
Pipeline withFilesSeenFrom(const Registry& registry, const Pipeline& pipeline,
                           const std::filesystem::path& document);
/// The reverse: relative files become absolute.
Pipeline withFilesFoundFrom(const Registry& registry, const Pipeline& pipeline,
                            const std::filesystem::path& document);
/// Absolute and through links, so that ".." leads where the system would take it.
std::filesystem::path realFolderOf(const std::filesystem::path& file);
/// `file` relative to the folder of `document`, if a relative path leads there.
std::filesystem::path pathSeenFrom(const std::filesystem::path& document, const std::filesystem::path& file);

}  // namespace voxkiln
