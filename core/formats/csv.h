#pragma once

#include <string>

#include "core/volume/table.h"

// RFC 4180 text. Text that a spreadsheet would run as a formula gets a leading apostrophe.

namespace voxkiln {

std::string csvHeader(const Table& table);
std::string csvRows(const Table& table);

}  // namespace voxkiln
