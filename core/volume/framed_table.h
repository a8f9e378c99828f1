#pragma once

#include <map>

#include "core/volume/column_table.h"
#include "core/volume/source.h"

namespace voxkiln {

/// A table as the input of a step. Its columns t and c say which frames a row belongs to: all of them, where
/// the column is missing or holds no number.
class FramedTable {
public:
    explicit FramedTable(ColumnTable table);

    const ColumnTable& table() const { return table_; }
    /// In upper or lower case.
    std::optional<std::size_t> findColumn(std::string_view name) const;
    /// In order. A stack with one channel takes the rows of any.
    std::vector<std::size_t> rowsOf(Frame frame, const Shape& stack) const;
    /// Throws UsageError unless the cell holds a finite number.
    double finiteAt(std::size_t row, std::size_t column) const;

private:
    static constexpr std::int64_t kEvery = -1;

    ColumnTable table_;
    /// By t, and then by c.
    std::map<std::int64_t, std::map<std::int64_t, std::vector<std::size_t>>> rows_;
};

/// A file of rows that a step names. It has no voxels.
class TableSource : public Source {
public:
    virtual std::shared_ptr<const FramedTable> table() const = 0;
    const VolumeInfo& info() const final { return info_; }

private:
    void readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const final;

    VolumeInfo info_;
};

}  // namespace voxkiln
