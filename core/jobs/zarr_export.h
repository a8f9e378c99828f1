#pragma once

#include "core/jobs/export.h"

namespace voxkiln::zarr {

/// Computes the chunks of the request, or of its part, that no earlier run has left. Once all are there it
/// completes the store and moves it into place. The request has passed checkExport, and names its `job`.
Report exportStore(Evaluator* evaluator, const Node& node, const ExportRequest& request,
                   const JobControl& control);

/// Whether the store in `folder`, which is open as `source`, has every chunk that exportStore writes.
bool isWholeExport(const std::filesystem::path& folder, const Source& source);

}  // namespace voxkiln::zarr
