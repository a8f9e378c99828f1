#pragma once

#include <functional>

#include "core/base/error.h"
#include "core/ops/engine/output.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/store.h"
#include "core/volume/table.h"

namespace voxkiln {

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
    /// Reports a finished piece and its share of the sweep; the shares add up to 1. Throws Cancelled.
    std::function<void(double share)> advance;

    // For Swept only.
    Store result;  ///< all of `box` must be written
    DeviceBuffer clipFlag;

    const Recorded* recorded = nullptr;  ///< of the first input

    /// For a survey only: passes the rows on, and leaves the table without any.
    std::function<void(Table&)> takeRows;

    /// Call it after each row of a table that may get long.
    void passOnIfLong(Table& table) const;
    /// What to make for `result`.
    Output output() const { return {{}, result.dtype(), clipFlag}; }
    /// For a step that goes through `box` so many times.
    void advanceBy(const Box3& piece, double passes = 1) const;
    bool fits(const Scratch& arrays) const;
    /// `region` in the largest pieces that fit, in raster order: slabs of planes, or else bands of rows, or
    /// else parts of a row. `uncut` axes stay whole. Throws the OutOfMemory that names the memory needed.
    std::vector<Box3> pieces(const Box3& region, const Needs& needs,
                             const std::vector<Axis>& uncut = {}) const;
    /// What the first input has recorded in `box`, for the reductions. It does not call `advance`.
    Scan scan() const;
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
