#pragma once

#include <optional>

#include "core/jobs/export.h"
#include "gui/model/devices/devices.h"
#include "gui/model/document/document.h"

namespace voxkiln {

enum class ExportRegion { Whole, Crop };

/// What the user picks in the export dialog. What is unset stays as the steps give it.
struct ExportChoices {
    std::filesystem::path path;  ///< its extension picks the format
    bool overwrite = false;
    bool compress = false;
    std::optional<DType> dtype;
    ExportRegion region = ExportRegion::Whole;
    std::optional<Range> channels;
    std::optional<Range> times;
};

/// An export that no longer depends on the document.
struct ExportPlan {
    std::shared_ptr<const Graph> graph;
    ExportRequest request;
};

/// Why the result cannot be exported now; empty if it can.
std::string obstacleToExport(const Document& document, const Devices& devices);
/// The document's steps, ending in `dtype` if that is set. Throws UsageError.
Pipeline stepsEndingIn(const Document& document, const std::optional<DType>& dtype);
/// Needs steps that can run. Throws UsageError; looks at no file.
ExportPlan planExport(const Document& document, const ExportChoices& choices);

}  // namespace voxkiln
