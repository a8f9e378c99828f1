#pragma once

#include "core/ops/composition.h"

// The box or ball of the morphological filters.

namespace voxkiln {

/// shape=box|ball, beside size=.
Parameter windowShapeParameter();

struct ShapedWindow {
    Index3 size{1, 1, 1};
    std::optional<Vector3> ballRadii;

    static ShapedWindow of(const Arguments& arguments);
    /// Adds the minimum or the maximum over it. For `reflected`, see windowsOver.
    Composition::Value addExtreme(Composition& steps, Composition::Value input, Fold fold,
                                  const Border& border, bool reflected = false) const;
};

}  // namespace voxkiln
