#include "core/volume/column_table.h"

#include <bit>

namespace voxkiln {

void ColumnTable::Column::append(const Table::Cell& cell) {
    const auto type = static_cast<Type>(cell.index());
    if (values_.empty()) {
        type_ = type;
    } else if (type != type_) {
        types_.resize(values_.size(), type_);
        types_.push_back(type);
        type_ = Type::Mixed;
    }
    if (const auto* text = std::get_if<std::string>(&cell)) {
        if (texts_.empty() || texts_.back() != *text) {
            texts_.push_back(*text);
        }
        values_.push_back(std::ssize(texts_) - 1);
    } else {
        values_.push_back(type == Type::Real ? std::bit_cast<std::int64_t>(std::get<double>(cell))
                                             : std::get<std::int64_t>(cell));
    }
}

Table::Cell ColumnTable::Column::at(std::size_t row) const {
    const std::int64_t value = values_.at(row);
    switch (type_ == Type::Mixed ? types_[row] : type_) {
        case Type::Integer: return value;
        case Type::Real: return std::bit_cast<double>(value);
        default: return texts_[value];
    }
}

void ColumnTable::append(const Table& block) {
    names_ = block.columns;
    columns_.resize(names_.size());
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        for (const std::vector<Table::Cell>& row : block.rows) {
            columns_[index].append(row.at(index));
        }
    }
    rowCount_ += block.rows.size();
}

std::optional<double> ColumnTable::numberAt(std::size_t row, std::size_t index) const {
    const Table::Cell cell = at(row, index);
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
        return static_cast<double>(*whole);
    }
    const auto* number = std::get_if<double>(&cell);
    return number != nullptr ? std::optional(*number) : std::nullopt;
}

Table ColumnTable::asRows() const {
    Table table{names_, std::vector<std::vector<Table::Cell>>(rowCount_)};
    for (std::size_t row = 0; row < rowCount_; ++row) {
        table.rows[row].reserve(columns_.size());
        for (const Column& each : columns_) {
            table.rows[row].push_back(each.at(row));
        }
    }
    return table;
}

}  // namespace voxkiln
