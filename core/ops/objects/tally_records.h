#pragma once

#include "core/ops/engine/totals.h"
#include "core/ops/objects/tally.h"

// What kernels/label/tally.cl finds in one piece. Each function takes labels in order, and adds to an entry
// for each.

namespace voxkiln {

/// `labels` holds `piece`, and for shapes its halo.
struct TalliedPiece {
    Context& context;
    const Patch& labels;
    Box3 piece;
    std::span<const std::uint32_t> sorted;
};

void addPlaces(const TalliedPiece& of, const std::function<TalliedObject&(std::size_t)>& entry);
void addShapes(const TalliedPiece& of, const std::function<ShapeSums&(std::size_t)>& entry);
/// `values` holds the piece. For floats the sums are right only with what a `firstPass` has found.
void addValues(const TalliedPiece& of, const DeviceArray& values,
               const std::function<Totals&(std::size_t)>& entry,
               const std::function<const Totals&(std::size_t)>& firstPass = {});

}  // namespace voxkiln
