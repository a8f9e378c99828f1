#pragma once

#include "core/device/context.h"
#include "core/device/kernel_spec.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"

namespace voxkiln {

enum class Interpolation { Nearest, Linear, Cubic };

/// The input voxels that one result is made from, along one axis.
std::int64_t tapCount(Interpolation interpolation);

/// An input coordinate, split so that it is as precise at the far end of a long axis as at its start.
struct Coordinate {
    std::int64_t whole = 0;
    double fraction = 0;  ///< from 0, and below 1

    std::int64_t firstTap(Interpolation interpolation) const;
};

/// Where each result index lies along one axis of the input array.
struct AxisSamples {
    std::vector<Coordinate> coordinates;
    bool onGrid = false;  ///< all are whole, and cubic interpolation has no prefilter to undo on this axis
};

/// Cubic interpolation takes B-spline coefficients and not voxels. These weights make them, to within 1e-6.
std::vector<float> cubicPrefilter();

class Specimen;
/// What the kernels should find at `place`, for their trials. Cubic interpolation takes the voxels for
/// coefficients, except along an axis on which `place` is whole.
double interpolateSpecimen(const Specimen& specimen, const Vector3& place, Interpolation interpolation,
                           const Border& border);
/// That of a resampling kernel, by its number of TAPS.
Interpolation interpolationOf(const KernelSpec& kernel);

/// Samples the input on a grid whose axes stay apart. Edges repeat. The output's region is not used.
DeviceArray resampleAxes(Context& context, const DeviceArray& input,
                         const std::array<AxisSamples, 3>& samples, Interpolation interpolation,
                         const Output& output);

}  // namespace voxkiln
