#pragma once

#include <optional>
#include <vector>

#include "core/device/device_array.h"

namespace voxkiln {

/// What a function over device arrays should make.
struct Output {
    std::optional<Box3> region;  ///< in the input's indices; all of it if unset
    std::optional<DType> dtype;  ///< the operation's own if unset
    DeviceBuffer clipFlag;       ///< an int that is set to 1 if a value does not fit `dtype`; may be null
};

/// The sizes in bytes of the arrays that a function needs besides its inputs and its result.
using Scratch = std::vector<std::uint64_t>;

}  // namespace voxkiln
