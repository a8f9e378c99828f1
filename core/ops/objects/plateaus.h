#pragma once

#include "core/ops/pieces.h"

namespace voxkiln {

/// The depths of a Landscape whose heights are `levels`: in flat regions, the steps to the nearest seed or
/// slope. `heights` are those from before its lakes were filled, and `ids` is as for findBasins.
Store plateauDepths(const Sweep& sweep, const Field& levels, const Field& heights, const Field& ids,
                    int connectivity);

}  // namespace voxkiln
