#pragma once

#include <functional>

#include "core/base/error.h"
#include "core/ops/engine/output.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/store.h"
#include "core/volume/framed_table.h"
#include "core/volume/table.h"

namespace voxkiln {

/// For a sweep whose inputs are on the device. Kernels on objects count voxels in an int, halos included.
inline constexpr std::int64_t kMostResidentVoxels = std::int64_t{1} << 29;

/// One frame of a step that walks through its inputs in its own order, because its pieces depend on each
/// other or because it must know where they lie.
struct Sweep {
    /// All the arrays that a piece takes on the device at once.
    using Needs = std::function<Scratch(const Box3& piece)>;

    Context& context;
    std::string stepName;  ///< for messages
    Frame frame;
    Box3 box;                   ///< to compute or to measure
    std::vector<Store> inputs;  ///< each holds what inputBox asks for, as far as it is in the stack
    std::uint64_t deviceBytes = 0;
    std::uint64_t hostBytes = 0;  ///< the budget of RAM, which the stores use too
    /// Room for passing results. Throws OutOfMemory if neither RAM nor the temporary folder has it.
    std::function<Store(DType, const Box3&)> makeStore;
    /// Reports a finished piece and its share of the sweep. Throws Cancelled.
    std::function<void(double share)> advance;
    double passes = 1;  ///< about how often the step goes through `box`, for the progress bar
    /// Larger pieces are no faster, and a step may hold a copy of one on the host.
    std::int64_t mostPieceVoxels = std::int64_t{1} << 26;

    const Recorded* recorded = nullptr;      ///< of the first input
    std::vector<const FramedTable*> tables;  ///< as in Tile
    const Table* measured = nullptr;

    /// For a survey only: passes the rows on.
    std::function<void(const Table&)> takeRows;
    std::vector<std::vector<Table::Cell>> spareRows;

    /// An empty row at the end of a table that may get long, whose earlier rows it passes on from time to
    /// time.
    std::vector<Table::Cell>& addRow(Table& table);
    void advanceBy(const Box3& piece) const;
    /// `piece` and the voxels that touch it, within `box`.
    Box3 withHalo(const Box3& piece) const { return intersection(piece.grown({1, 1, 1}, {1, 1, 1}), box); }
    bool fits(const Scratch& arrays) const;
    /// `region` in the largest pieces that fit, in raster order: slabs of planes, or else bands of rows, or
    /// else parts of a row. `uncut` axes stay whole. Throws the OutOfMemory that names the memory needed.
    std::vector<Box3> pieces(const Box3& region, const Needs& needs,
                             const std::vector<Axis>& uncut = {}) const;
    /// Those of `box`, for so many arrays of four bytes a voxel, which may have a halo.
    std::vector<Box3> pieces(std::size_t arrays) const;
    /// What is recorded in `box`, for the reductions. It does not call `advance`.
    Scan scan(const Store& store) const;
};

/// Unlike a failed allocation, it would only come again with smaller pieces.
class DoesNotFit : public OutOfMemory {
public:
    using OutOfMemory::OutOfMemory;
};

/// Throws DoesNotFit for a step that no tiling fits.
[[noreturn]] void refuseDeviceMemory(const std::string& stepName, std::uint64_t needed,
                                     std::uint64_t available, const DeviceInfo& device,
                                     const std::string& otherRemedy);

}  // namespace voxkiln
