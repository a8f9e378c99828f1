#include "core/ops/measure/positions.h"

namespace voxkiln {
namespace {

bool hasWorldInMicrometres(const VolumeInfo& stack) {
    return stack.world && !stack.isPlacedWithoutUnit;
}

}  // namespace

void appendPosition(TableRow& row, const Vector3& index, const VolumeInfo& stack) {
    const Vector3 position = stack.placement.apply(index);
    for (const Axis axis : kAxes) {
        stack.spacing[axis] ? row.emplace_back(position[axis]) : row.emplace_back("");
    }
}

void appendExtent(TableRow& row, const Index3& voxels, const VolumeInfo& stack) {
    for (const Axis axis : kAxes) {
        const std::optional<double>& step = stack.spacing[axis];
        row.push_back(step ? Table::Cell(static_cast<double>(voxels[axis]) * *step) : Table::Cell(""));
    }
}

void appendWorldColumns(Table& table, const VolumeInfo& stack) {
    if (hasWorldInMicrometres(stack)) {
        table.columns.insert(table.columns.end(), {"world_z_um", "world_y_um", "world_x_um"});
    }
}

void appendWorldPosition(TableRow& row, const Vector3& index, const VolumeInfo& stack) {
    if (!stack.world || !hasWorldInMicrometres(stack)) {
        return;
    }
    const Vector3 inSource = stack.placement.apply(index);
    const Placement& toWorld = stack.world->fromSource;
    const Vector3 position = toWorld.apply(inSource);
    for (const Axis axis : kAxes) {
        const bool isKnown = std::ranges::all_of(kAxes, [&](Axis along) {
            return stack.spacing[along] || toWorld.rows[axis][along] * inSource[along] == 0;
        });
        row.push_back(isKnown ? Table::Cell(position[axis]) : Table::Cell(""));
    }
}

}  // namespace voxkiln
