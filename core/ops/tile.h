#pragma once

#include <any>
#include <functional>
#include <vector>

#include "core/ops/engine/output.h"
#include "core/volume/framed_table.h"

namespace voxkiln {

/// A box of a volume, on the device.
struct Patch {
    DeviceArray array;
    Box3 box;
};

/// One box of a step's result to compute.
struct Tile {
    std::vector<Patch> inputs;  ///< one for each reading; it holds at least what inputBox asked for
    Box3 box;
    DType dtype = DType::Float32;
    DeviceBuffer clipFlag;
    const Table* measured = nullptr;  ///< what the step's measurement found
    Frame frame;
    /// For a step that goes through more than it can hold at once: computes any box of one of its readings.
    std::function<DeviceArray(std::size_t reading, const Box3&)> fetch;
    /// Where a step keeps something for its next tile of the same frame, which may lie anywhere.
    std::any* memo = nullptr;
    std::vector<const FramedTable*> tables;  ///< those that its settings name, in the order of declaration

    const DeviceArray& input() const { return inputs.front().array; }
    double measuredValue(std::size_t column = 0) const { return std::get<double>(measured->rows[0][column]); }
    /// For a step whose result lies on its input's grid.
    Output output() const { return {box.relativeTo(inputs.front().box), dtype, clipFlag}; }

    /// What `make` returns, made once for the tiles of a frame.
    template <class Make>
    auto remembered(const Make& make) const {
        using Kept = std::shared_ptr<const std::invoke_result_t<Make>>;
        std::any unkept;
        std::any& place = memo != nullptr ? *memo : unkept;
        if (!place.has_value()) {
            place = Kept(std::make_shared<std::invoke_result_t<Make>>(make()));
        }
        return std::any_cast<Kept>(place);
    }
};

}  // namespace voxkiln
