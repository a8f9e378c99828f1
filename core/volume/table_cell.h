#pragma once

#include <optional>

#include "core/volume/table.h"

namespace voxkiln {

/// Nothing for text.
inline std::optional<double> cellNumber(const Table::Cell& cell) {
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
        return static_cast<double>(*whole);
    }
    const auto* number = std::get_if<double>(&cell);
    return number != nullptr ? std::optional(*number) : std::nullopt;
}

}  // namespace voxkiln
