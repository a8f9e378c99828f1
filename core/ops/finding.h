#pragma once

#include "core/ops/task.h"

// Some steps cannot even say how large their result is before they have looked at voxels, as when tiles are
// stitched. What they must find first is a table.

namespace voxkiln {

/// How a finding gets at the step's inputs.
struct Inspection {
    Context& context;
    std::string stepName;  ///< for messages
    std::uint64_t deviceBytes = 0;
    std::function<DeviceArray(const Reading&, const Box3&)> fetch;
    /// Reports how much is done, from 0 to 1. Throws Cancelled.
    std::function<void(double)> reportDone;
    /// Keeps what it is given until a finding comes whose first input is another.
    std::any& memo;
};

struct Found {
    std::shared_ptr<const FramedTable> rows;
    std::vector<std::string> notices;  ///< as in Remarks

    static Found of(const Table& rows, std::vector<std::string> notices = {}) {
        ColumnTable columns;
        columns.append(rows);
        return {std::make_shared<const FramedTable>(std::move(columns)), std::move(notices)};
    }
};

struct Finding {
    /// Serves until the rows are found, so that settings can be checked without a device.
    Found standIn;
    /// Unset if there is nothing to find, so that the stand-in is final.
    std::function<Found(const Inspection&)> find;
    std::string identity;               ///< the settings that `find` depends on
    std::string activity = "Matching";  ///< for the progress
};

}  // namespace voxkiln
