#pragma once

#include "core/ops/sweep.h"
#include "core/ops/task.h"

// The stages that a swept step is made of. Each goes through the sweep's box once.

namespace voxkiln {

/// The patch's own array, if that is all of `box`.
DeviceArray partOf(Context& context, const Patch& patch, const Box3& box);

/// Voxels that are made when they are asked for.
struct Field {
    DType dtype = DType::Float32;
    std::function<DeviceArray(const Box3&)> load;
    std::size_t arrays = 2;  ///< of four bytes a voxel, that loading takes at most

    static Field of(const Sweep& sweep, const Store& store);
    /// As in voxelFormula, with constants.
    static Field ofFormula(const Sweep& sweep, std::string_view formula, const std::vector<Field>& inputs,
                           const std::array<double, 4>& constants = {}, DType dtype = DType::Float32);
    /// For a function of each voxel alone.
    static Field ofFunction(const Field& input, DType dtype,
                            const std::function<DeviceArray(const DeviceArray&)>& function);
};

/// `to` may be a store that the field reads.
void saveField(const Sweep& sweep, const Field& field, const Store& to);
Store stored(const Sweep& sweep, const Field& field);
/// `store` itself, if it has that type.
Store converted(const Sweep& sweep, const Store& store, DType dtype, const DeviceBuffer& clipFlag = {});
/// One box of what a tiled task makes of the stores.
DeviceArray runOnStores(const Sweep& sweep, const TiledTask& task, const std::vector<Store>& inputs,
                        const Box3& box);
Scratch scratchOnStores(const TiledTask& task, const std::vector<Store>& inputs, const Box3& box);
/// All of it.
Store filtered(const Sweep& sweep, const TiledTask& task, const std::vector<Store>& inputs);

/// Shows `visit` these boxes of a store in turn, and meanwhile uploads the next two. Planes that two share
/// are copied on the device.
void streamBoxes(Context& context, const Store& store, const std::vector<Box3>& boxes,
                 const std::function<void(std::size_t, const Patch&)>& visit);

/// For pieces that depend on each other. It visits all in order, and then back and forth those beside one
/// whose visit has changed something, until none does.
void settle(const std::vector<Box3>& pieces, const std::function<bool(std::size_t piece)>& visit);

}  // namespace voxkiln
