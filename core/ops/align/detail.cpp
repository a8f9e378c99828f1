#include "core/ops/align/detail.h"

#include "core/ops/engine/formula_map.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/transform/project.h"

namespace voxkiln {

DetailFilter::DetailFilter(Context& context, DeviceArray mask, bool removesStripes)
    : context_(context), mask_(std::move(mask)), weights_(blurred(mask_)), removesStripes_(removesStripes) {}

DeviceArray DetailFilter::blurred(const DeviceArray& voxels) const {
    return gaussian(context_, voxels, {0, 4, 4}, 2, {BorderMode::Constant});
}

DeviceArray DetailFilter::operator()(const DeviceArray& voxels) const {
    const DeviceArray sum = blurred(formulaOfArrays(context_, "where(b, a, 0)", {voxels, mask_}));
    // What rounding leaves of an even image is no detail.
    DeviceArray detail =
        formulaOfArrays(context_, "where(d, where(abs(a - b / c) > 3e-6 * abs(a), a - b / c, 0), nan)",
                        {voxels, sum, weights_, mask_});
    return removesStripes_ ? varyingAlong(kX, varyingAlong(kY, detail)) : detail;
}

DeviceArray DetailFilter::varyingAlong(Axis axis, const DeviceArray& detail) const {
    const DeviceArray known = formulaOfArrays(context_, "where(b, a, 0)", {detail, mask_});
    return formulaOfArrays(context_, "a - b / c",
                           {detail, project(context_, known, axis, Projection::Sum),
                            project(context_, mask_, axis, Projection::Sum)});
}

}  // namespace voxkiln
