#pragma once

#include "core/fft/library_plan.h"

namespace voxkiln {

/// The recent plans of one Context: `context.attachment<FftPlans>()`.
class FftPlans {
public:
    using Planner = PlanningLibrary::Planner;

    explicit FftPlans(Context& context, Planner vkFft = planWithVkFft, Planner clFft = planWithClFft);
    ~FftPlans();
    FftPlans(const FftPlans&) = delete;
    FftPlans& operator=(const FftPlans&) = delete;

    /// Both arrays are complex64 of the transform's storedSize(), and may be the same. If they differ, `from`
    /// is kept. A new plan takes seconds, and is announced to the running job.
    void run(const Transform& transform, const DeviceArray& from, const DeviceArray& to);
    /// Transforms `field`, multiplies it by `spectrum` or, for a `sign` of -1, by its conjugate, and
    /// transforms it back, in fewer passes than those steps take. False, and nothing is done, where there is
    /// no such way.
    bool tryToFilter(const Transform& forward, const DeviceArray& field, const DeviceArray& spectrum,
                     float sign);
    /// The library to try first for transforms that name none. Call it before the first run.
    void prefer(FftLibrary library);
    std::int64_t plansMade() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace voxkiln
