#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/volume/table.h"

namespace voxkiln {

/// Takes a table a few rows at a time. All blocks have the same columns, and a block may have no rows.
using RowSink = std::function<void(const Table& block)>;

/// A table that may be long, in eight bytes a cell.
class ColumnTable {
public:
    class Column {
    public:
        enum class Type : std::uint8_t { Integer, Real, Text, Mixed };

        void append(const Table::Cell& cell);
        Table::Cell at(std::size_t row) const;
        Type type() const { return type_; }
        /// The int64 or float64 values of such a column.
        std::span<const std::byte> bytes() const { return std::as_bytes(std::span(values_)); }
        bool operator==(const Column&) const = default;

    private:
        Type type_ = Type::Mixed;
        std::vector<std::int64_t> values_;  ///< an integer, the bits of a real, or a place in `texts_`
        std::vector<Type> types_;           ///< of each cell, if they are mixed
        std::vector<std::string> texts_;
    };

    void append(const Table& block);

    const std::vector<std::string>& names() const { return names_; }
    std::size_t rowCount() const { return rowCount_; }
    const Column& column(std::size_t index) const { return columns_.at(index); }
    Table::Cell at(std::size_t row, std::size_t index) const { return column(index).at(row); }
    /// Nothing for text.
    std::optional<double> numberAt(std::size_t row, std::size_t index) const;
    /// Five times the size.
    Table asRows() const;
    bool operator==(const ColumnTable&) const = default;

private:
    std::vector<std::string> names_;
    std::vector<Column> columns_;
    std::size_t rowCount_ = 0;
};

}  // namespace voxkiln
