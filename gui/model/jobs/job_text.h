#pragma once

#include <string>

#include "gui/model/jobs/exporter.h"

// Exports in words.

namespace voxkiln {

/// Such as "under a second", "about 12 s" or "about 1.5 h".
std::string describeDuration(double seconds);
/// Where the job stands, in a sentence or a few.
std::string describeJob(const ExportJob& job);

}  // namespace voxkiln
