#pragma once

#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// Straight-line code of minima and maxima that finds one rank in each of a block of overlapping windows.
struct SelectionNetwork {
    struct Instruction {
        enum class Kind { Load, Minimum, Maximum, Result };

        Kind kind;
        Index3 at{};  ///< of a Load, from the first window's corner; of a Result, in the block
        int a = -1;   ///< the positions of the instructions whose values it takes
        int b = -1;
    };

    std::vector<Instruction> instructions;

    static SelectionNetwork build(const Index3& window, std::int64_t rank, const Index3& block);
};

}  // namespace voxkiln
