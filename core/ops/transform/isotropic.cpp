#include "core/ops/transform/isotropic.h"

#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Vector3 isotropicFactors(const Index3& size, const Spacing& spacing, const std::optional<double>& side) {
    double finest = std::numeric_limits<double>::infinity();
    for (const Axis axis : kAxes) {
        if (size[axis] > 1 && !spacing[axis]) {
            throw UsageError("the voxel size along " + axisName(axis) + " is unknown", Remedy::SetVoxelSize);
        }
        finest = size[axis] > 1 ? std::min(finest, spacing[axis].value_or(0)) : finest;
    }
    Vector3 factor{};
    for (const Axis axis : kAxes) {
        factor[axis] = size[axis] > 1 ? spacing[axis].value_or(0) / side.value_or(finest) : 1;
        const double length = factor[axis] * static_cast<double>(size[axis]);
        if (!(length > 0.5 && length <= kLongestAxis)) {
            throw UsageError("voxels of " + formatNumber(side.value_or(finest)) + " um would make " +
                             formatNumber(length, 3) + " of them along " + axisName(axis) +
                             "; choose another voxel_size=");
        }
    }
    return factor;
}

Task prepareIsotropic(const Arguments& arguments) {
    std::optional<double> side;
    if (arguments.has("voxel_size")) {
        side = arguments.number("voxel_size");
    }
    return zoomTask(arguments,
                    isotropicFactors(arguments.input().shape.space, arguments.input().spacing, side));
}

}  // namespace

DeviceArray makeIsotropic(Context& context, const DeviceArray& input, const Spacing& spacing,
                          std::optional<double> side, Interpolation interpolation, const Output& output) {
    const Vector3 factor = isotropicFactors(input.size, spacing, side);
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = std::llrint(static_cast<double>(input.size[axis]) * factor[axis]);
    }
    return zoom(context, input, size, interpolation, true, output);
}

Operation isotropicOperation() {
    return {.name = "isotropic",
            .label = "Make isotropic",
            .family = "Transform",
            .help = "Zooms so that voxels become cubes, as nearly as a whole number of them allows.",
            .footprint = Footprint::Mapped,
            .parameters = {{.name = "voxel_size",
                            .label = "Voxel size",
                            .help = "The side of the cubes in micrometres; the finest spacing if not given.",
                            .limits = {1e-9, 1e9},
                            .slider = {0.05, 2}},
                           interpolationParameter(),
                           antialiasParameter()},
            .prepare = prepareIsotropic,
            .knownAnswer = {.input = known::ramp,
                            .result = [](double z, double y,
                                         double x) { return known::ramp(z / 2 - 0.25, y, x); },
                            .tolerance = 0.01,
                            .spacing = {1.0, 0.5, 0.5}},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
