#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/pipeline/evaluator.h"

namespace voxkiln {

/// One of `count` shares of a job, numbered from 1.
struct Part {
    std::int64_t number = 1;
    std::int64_t count = 1;
};

struct ExportRequest {
    std::filesystem::path path;  ///< its extension picks the format
    std::optional<Box> box;      ///< of the result; all of it if unset
    bool overwrite = false;
    std::string pipelineJson;                   ///< recorded, with measured values, where the format has room
    std::vector<std::filesystem::path> inputs;  ///< besides the node's own; never overwritten or written into
    bool compress = false;
    std::optional<Part> part;  ///< for OME-Zarr. Parts may run in any order or at once, and be repeated
    bool sharded = false;  ///< OME-Zarr 0.5 instead of 0.4. Labels inside an image have the version of that
    std::string job;       ///< the jobKey, to record in the output; for OME-Zarr it is worked out if empty
};

/// Throws unless a new file may be put at `request.path`: its folder can be written, it is not an input, and
/// it replaces nothing without `overwrite`.
void checkDestination(const ExportRequest& request);
/// Throws UsageError, which says what can be written, unless the extension suits the result.
void requireFittingName(const Node& node, const std::filesystem::path& path);
/// Whether another job has left unfinished work under that name, which only `overwrite` discards.
bool discardsUnfinishedExport(const Node& node, const ExportRequest& request);
/// Throws what exportResult would throw before it starts, so that a caller need not open a device first.
void checkExport(const Node& node, const ExportRequest& request);

/// Writes a volume or table under a temporary name and renames it, so that a failed or cancelled export
/// leaves nothing behind and an earlier file intact. `evaluator` may be null if `node` is a source, which
/// needs no device. OME-Zarr is the exception in that it leaves its work in a JobManifest, and resumes.
Report exportResult(Evaluator* evaluator, const Node& node, const ExportRequest& request,
                    const JobControl& control = {});

/// One of the results of a run.
struct ExportItem {
    const Node* node = nullptr;
    ExportRequest request;
};

/// The part of `to` that lies where `box` of `from` does.
Box correspondingBox(const Node& from, const Box& box, const Node& to);
/// As checkExport, and that no two have one name.
void checkExports(const std::vector<ExportItem>& items);
/// Writes each in turn, once all are checked. Steps that several whole results share are computed once.
Report exportResults(Evaluator* evaluator, const std::vector<ExportItem>& items,
                     const JobControl& control = {});

}  // namespace voxkiln
