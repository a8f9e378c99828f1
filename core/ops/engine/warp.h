#pragma once

#include <functional>

#include "core/ops/engine/resample.h"
#include "core/ops/engine/separable.h"
#include "core/ops/parameter.h"
#include "core/ops/task.h"

namespace voxkiln {

struct Sampling {
    Interpolation interpolation = Interpolation::Linear;
    Border border{BorderMode::Constant};

    bool copiesVoxels() const { return interpolation == Interpolation::Nearest; }
};

/// A number for each voxel of a box, in 64 bits of which 32 are the fraction. An axis of length 1 repeats.
struct CoordinateField {
    DeviceBuffer values;
    Index3 size{1, 1, 1};

    /// What is not finite, or beyond 2^29, lies nowhere and reads cval.
    static std::int64_t valueOf(double coordinate);
    static CoordinateField of(Context& context, const DeviceArray& coordinates, const Box3& region);
};

/// Where each result index lies in the input: at `matrix` of it, plus a field along the axes that have one.
struct CoordinateMap {
    Placement matrix;
    /// Set for an axis with a field: bounds of the field in a box of the result. They may be infinite.
    std::array<std::function<Interval(const Box3&)>, 3> fieldBounds;
};

/// The general resampler. The border rule extends the grid before interpolation, as SciPy's grid- modes do.
class Warp {
public:
    /// Throws UsageError if the matrix reaches farther than 2^30.
    Warp(const Index3& inputSize, const Index3& resultSize, CoordinateMap map, const Sampling& sampling);

    const Sampling& sampling() const { return sampling_; }
    Box3 inputBox(const Box3& box) const;
    /// Without the fields.
    Scratch scratch(const Box3& box, DType input) const;
    /// `input` holds inputBox(box), and the fields cover `box`. The output's region is not used.
    DeviceArray run(Context& context, const Patch& input, const Box3& box, const Output& output,
                    const std::array<CoordinateField, 3>& fields = {}) const;
    /// The box of the result that `output` asks for. Throws UsageError unless it lies inside.
    Box3 regionOf(const Output& output) const;
    /// From a whole array, with the output's region in the result's indices.
    DeviceArray run(Context& context, const DeviceArray& input, const Output& output) const;

private:
    static void trySampling(Context& context, const KernelSpec& kernel);
    std::int64_t term(Axis of, Axis along, std::int64_t index) const;
    std::vector<std::int64_t> termsAlong(Axis along, const Box3& box, std::int64_t firstPlane) const;
    bool keepsPlanes() const;
    Range taps(Axis axis, const Box3& box) const;
    Box3 sampledBox(const Box3& box) const;
    DeviceArray sample(Context& context, const Patch& input, const Box3& box, const Output& output,
                       const std::array<CoordinateField, 3>& fields, double cval) const;

    Index3 inputSize_;
    Index3 resultSize_;
    CoordinateMap map_;
    Sampling sampling_;
    Index3 onGrid_{};  ///< 1 where all coordinates are whole, so that there is nothing to interpolate
    Index3 margin_{};  ///< how far spline coefficients go on past the edge before the border rule holds
    SeparableFilter prefilter_;
};

}  // namespace voxkiln
