#pragma once

#include <optional>

#include "core/device/context.h"
#include "core/device/kernel_runner.h"
#include "core/fft/transform.h"

namespace voxkiln {

/// One pass of kernels/fourier/two_factors.cl over complex arrays, along an axis whose length has two short
/// factors. Each maker gives nothing for another length, if the lines do not fit the local memory, or if the
/// kernel is set aside.
class TwoFactorPass {
public:
    static std::optional<TwoFactorPass> toTransform(Context& context, Axis axis, std::int64_t length);
    static std::optional<TwoFactorPass> toFilterAlongZ(Context& context, std::int64_t length);

    void transform(const DeviceArray& from, const DeviceArray& to, bool inverse) const;
    /// Transforms, multiplies by `spectrum` or, for a `sign` of -1, by its conjugate, and transforms back.
    void filter(const DeviceArray& field, const DeviceArray& spectrum, float sign) const;

    struct Factoring;

private:
    TwoFactorPass(Context& context, const Factoring& factoring, const std::string& kernel);
    /// `trial` gets the transform of a few lines.
    std::optional<TwoFactorPass> ifItPasses(void (*trial)(const TwoFactorPass&, Transform)) const;
    void run(const DeviceArray& in, const DeviceArray& out, float scale, float sign) const;

    Context* context_;
    Axis axis_;
    std::int64_t length_;
    std::int64_t linesOfGroup_;
    double operationsOfGroup_;
    KernelSpec spec_;
    DeviceBuffer twiddles_;
};

}  // namespace voxkiln
