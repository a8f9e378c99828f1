#include "core/volume/framed_table.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {

FramedTable::FramedTable(ColumnTable table) : table_(std::move(table)) {
    const auto indexAt = [this](std::size_t row, const std::optional<std::size_t>& column) {
        const std::optional<double> number = column ? table_.numberAt(row, *column) : std::nullopt;
        if (number && !(*number >= 0 && *number < kLongestAxis && *number == std::floor(*number))) {
            throw UsageError("row " + std::to_string(row + 1) + " of the table has " + formatNumber(*number) +
                             " for t or c, which count time points and channels from 0");
        }
        return number ? std::llround(*number) : kEvery;
    };
    const std::optional<std::size_t> t = findColumn("t");
    const std::optional<std::size_t> c = findColumn("c");
    for (std::size_t row = 0; row < table_.rowCount(); ++row) {
        rows_[indexAt(row, t)][indexAt(row, c)].push_back(row);
    }
}

std::optional<std::size_t> FramedTable::findColumn(std::string_view name) const {
    const std::vector<std::string>& names = table_.names();
    const auto found =
        std::ranges::find(names, lowercase(name), [](const std::string& own) { return lowercase(own); });
    return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::vector<std::size_t> FramedTable::rowsOf(Frame frame, const Shape& stack) const {
    std::vector<std::size_t> found;
    for (const std::int64_t t : {kEvery, frame.t}) {
        const auto ofTime = rows_.find(t);
        if (ofTime == rows_.end()) {
            continue;
        }
        for (const auto& [c, rows] : ofTime->second) {
            if (c == kEvery || c == frame.c || stack.c == 1) {
                found.insert(found.end(), rows.begin(), rows.end());
            }
        }
    }
    std::ranges::sort(found);
    return found;
}

double FramedTable::finiteAt(std::size_t row, std::size_t column) const {
    const double number = table_.numberAt(row, column).value_or(std::nan(""));
    if (!std::isfinite(number)) {
        throw UsageError("row " + std::to_string(row + 1) + " of the table has no number for " +
                         quote(table_.names()[column]));
    }
    return number;
}

void TableSource::readFrame(Frame /*frame*/, const Box3& /*box*/, int /*level*/,
                            std::span<std::byte> /*out*/) const {
    throw UsageError("a table has no voxels");
}

}  // namespace voxkiln
