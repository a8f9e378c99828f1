#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace voxkiln {

struct Table {
    using Cell = std::variant<std::int64_t, double, std::string>;

    std::vector<std::string> columns;
    std::vector<std::vector<Cell>> rows;

    bool operator==(const Table&) const = default;
};

}  // namespace voxkiln
