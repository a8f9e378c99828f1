#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/jobs/export.h"

// What a job reads, and how its result is recognised later.

namespace voxkiln {

/// The files and folders of every source that `node` is made from.
std::vector<std::filesystem::path> filesReadFor(const Node& node);

/// Differs if the inputs, the steps, the box or the program's version do. It visits every file of an input
/// that is a folder, because a changed chunk leaves the folder's own date as it was.
std::string jobKey(const Node& node, const ExportRequest& request);

/// Whether `output` is the finished result of the job with that key, and has lost no part since.
bool isResultOfJob(const std::filesystem::path& output, const std::string& key);
bool isResultOfAnyJob(const std::filesystem::path& output);
/// Makes that so for a finished export. A format without room for the key gets a hidden file beside it.
void markResultOfJob(const std::filesystem::path& output, const std::string& key);

}  // namespace voxkiln
