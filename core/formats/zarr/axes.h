#pragma once

#include <string>

#include "core/formats/zarr/node.h"

namespace voxkiln::zarr {

struct NamedAxes {
    std::string letters;     ///< one of TCZYX for each dimension, or ? for a spare one of length 1
    std::string assumption;  ///< a notice, if some had to be guessed
};

/// `listed` holds the axes of a multiscale image. If it is null, the array's own names serve.
NamedAxes nameAxes(const StoreNode& array, const std::vector<std::int64_t>& shape, const JsonValue& listed);

}  // namespace voxkiln::zarr
