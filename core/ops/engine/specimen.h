#pragma once

#include <complex>

#include "core/device/context.h"
#include "core/device/kernel_runner.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/grids.h"

// What the trials of kernels are made of: small inputs, and the comparison with a known answer.

namespace voxkiln {

/// A voxel by its index. Most are real.
using VoxelValues = std::function<std::complex<double>(const Index3&)>;

/// Odd, and wider than what a group takes of a row.
inline constexpr Index3 kSpecimenSize{3, 7, 299};

/// A small array on the device, whose voxels the host knows.
class Specimen {
public:
    Specimen(Context& context, DType dtype, const Index3& size, const VoxelValues& valueAt);
    /// Irregular voxels up to `highest`, if the type holds that, and a few below 0. They differ with `seed`.
    Specimen(Context& context, DType dtype, const Index3& size, double highest, std::uint32_t seed = 0);
    /// The same, of the kernel's type IN. A few lie beyond what its type OUT holds.
    static Specimen forKernel(Context& context, const KernelSpec& kernel, const Index3& size = kSpecimenSize);

    double operator()(const Index3& index) const { return complexAt(index).real(); }
    std::complex<double> complexAt(const Index3& index) const { return values_[offsetOf(index, array.size)]; }
    /// Anywhere, by the border rule.
    double at(Index3 index, const Border& border) const;
    /// Those of a box, which may pass the edge, in raster order.
    std::vector<double> within(const Box3& box, const Border& border = {}) const;
    /// What float32 arithmetic on such voxels may be off by.
    double rounding() const { return 1e-5 * largest; }

    DeviceArray array;
    double largest = 0;  ///< magnitude

private:
    std::vector<std::complex<double>> values_;
};

/// Whether a voxel of this type holds `expected`, once that is rounded and clipped.
bool holdsAnswer(DType dtype, double found, double expected, double tolerance);
std::vector<std::complex<double>> voxelsOf(Context& context, const DeviceArray& array);

// These throw WrongAnswer. An answer of NaN accepts any value.
void expectVoxels(Context& context, const DeviceArray& found, const VoxelValues& answer,
                  double tolerance = 0);
void expectNumber(double found, double answer, double tolerance = 0);

inline Index3 operator+(const Index3& a, const Index3& b) {
    return {a[kZ] + b[kZ], a[kY] + b[kY], a[kX] + b[kX]};
}

}  // namespace voxkiln
