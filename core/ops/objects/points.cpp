#include "core/ops/objects/points.h"

#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/ops/objects/exchange.h"

namespace voxkiln {

std::uint32_t labelAt(const FramedTable& table, std::size_t row, std::size_t column) {
    const double number = table.finiteAt(row, column);
    if (!canHold(DType::UInt32, number)) {
        throw UsageError("row " + std::to_string(row + 1) + " of the table has " + formatNumber(number) +
                         " for a label, which must be a whole number from 0");
    }
    return static_cast<std::uint32_t>(number);
}

std::vector<TablePoint> pointsOf(const FramedTable& table, Frame frame, const VolumeInfo& stack) {
    const std::optional<std::size_t> numbers =
        table.findColumn("spot") ? table.findColumn("spot") : table.findColumn("label");
    const Placement toIndices = stack.placement.inverse();
    std::vector<TablePoint> points;
    for (const std::size_t row : table.rowsOf(frame, stack.shape)) {
        Vector3 index{};
        for (const Axis axis : kAxes) {
            const std::optional<std::size_t> physical = table.findColumn(axisName(axis) + "_um");
            const std::optional<std::size_t> plain = table.findColumn(axisName(axis));
            if (physical && stack.spacing[axis] && table.table().numberAt(row, *physical)) {
                index[axis] =
                    toIndices.rows[axis][axis] * table.finiteAt(row, *physical) + toIndices.rows[axis][3];
            } else if (plain) {
                index[axis] = table.finiteAt(row, *plain);
            } else if (stack.shape.space[axis] > 1) {
                throw UsageError("the table has no column " + axisName(axis) +
                                 (stack.spacing[axis] ? " or " + axisName(axis) + "_um"
                                                      : ", and the voxel size is unknown"));
            }
            index[axis] = std::clamp<double>(index[axis], -2 * kLongestAxis, 2 * kLongestAxis);
        }
        points.push_back({rounded(index), numbers ? labelAt(table, row, *numbers)
                                                  : static_cast<std::uint32_t>(points.size() + 1)});
    }
    return points;
}

std::vector<double> fieldAt(const Sweep& sweep, const Field& field, const std::vector<Index3>& voxels) {
    std::vector<double> values;
    for (const Box3& piece : sweep.pieces(field.arrays)) {
        const auto first = voxels.begin() + std::ssize(values);
        const auto end = std::find_if_not(first, voxels.end(), [&](const Index3& voxel) {
            return piece.contains(Box3::at(voxel, {1, 1, 1}));
        });
        if (first != end) {
            std::ranges::copy(voxelsAt(sweep.context, field.load(piece), offsetsIn(piece, {first, end})),
                              std::back_inserter(values));
        }
    }
    return values;
}

}  // namespace voxkiln
