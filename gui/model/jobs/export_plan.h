#pragma once

#include <optional>

#include <set>
#include "core/jobs/export.h"
#include "gui/model/devices/devices.h"
#include "gui/model/document/document.h"

namespace voxkiln {

enum class ExportRegion { Whole, Crop };

/// The result of an earlier step, written by the same run.
struct FurtherResult {
    std::string step;  ///< its id
    std::filesystem::path path;
    bool asOutlines = false;  ///< of its objects, plane by plane
};

/// What the user picks in the export dialog. What is unset stays as the steps give it.
struct ExportChoices {
    std::filesystem::path path;  ///< its extension picks the format
    std::set<std::filesystem::path> mayReplace;
    bool compress = false;
    bool sharded = false;
    std::optional<DType> dtype;  ///< of the last result alone, as are the channels
    ExportRegion region = ExportRegion::Whole;
    std::optional<Range> channels;
    std::optional<Range> times;
    std::vector<FurtherResult> further;
};

/// An export that no longer depends on the document.
struct ExportPlan {
    std::shared_ptr<const Graph> graph;
    std::vector<ExportItem> items;  ///< the last result, and then the further ones
};

/// The places of the steps that can be written beside the last result: those that are on, but for the last.
std::vector<std::size_t> furtherSteps(const Document& document);
/// Why the result cannot be exported now; empty if it can.
std::string obstacleToExport(const Document& document, const Devices& devices);
/// The document's steps, ending in `dtype` if that is set. Throws UsageError.
Pipeline stepsEndingIn(const Document& document, const std::optional<DType>& dtype);
/// The document's steps with one more for each further result that is wanted as outlines, which that result
/// then names. Needs steps that can run.
Pipeline stepsWithOutlines(const Document& document, std::vector<FurtherResult>& further);
/// Needs steps that can run. Throws UsageError; looks at no file.
ExportPlan planExport(const Document& document, const ExportChoices& choices);

}  // namespace voxkiln
