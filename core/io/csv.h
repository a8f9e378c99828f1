#pragma once

#include <string>

#include "core/volume/table.h"

namespace voxkiln {

/// The table as RFC 4180 text under a header row. Text that a spreadsheet would run as a formula gets a
/// leading apostrophe.
std::string formatCsv(const Table& table);

}  // namespace voxkiln
