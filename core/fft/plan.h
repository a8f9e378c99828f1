#pragma once

#include <functional>
#include <memory>

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/fft/transform.h"

namespace voxkiln {

/// One library's kernels for one Transform, which has at least one axis to transform and none of length 1.
class FftPlan {
public:
    FftPlan() = default;
    virtual ~FftPlan() = default;
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;

    /// Queues the transform. Returns the scratch memory that the queued kernels use, which may be null.
    virtual DeviceBuffer enqueue(Context& context, const DeviceArray& from, const DeviceArray& to) = 0;
};

// Both may run on any thread, and throw DeviceError if the library cannot plan.
std::unique_ptr<FftPlan> planWithVkFft(const OpenDevice& device, const Transform& transform);
std::unique_ptr<FftPlan> planWithClFft(const OpenDevice& device, const Transform& transform);
/// Our own kernel, several times as fast there as the libraries, which are made for GPUs. Null on a GPU,
/// for a length that it does not take, and if it is set aside.
std::unique_ptr<FftPlan> planForCpu(Context& context, const Transform& transform);
/// Our own kernel for the axes of a GPU's complex transform that VkFFT would pad to twice their length, and
/// `planRest` for the others. Null if it takes no axis.
std::unique_ptr<FftPlan> planForAwkwardLengths(
    Context& context, const Transform& transform,
    const std::function<std::unique_ptr<FftPlan>(const Transform&)>& planRest);

}  // namespace voxkiln
