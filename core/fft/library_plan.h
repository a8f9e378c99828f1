#pragma once

#include "core/base/error.h"
#include "core/fft/plan.h"

namespace voxkiln {

/// A plan must be made anew. As after a lack of memory, which is the likeliest cause, so must the tile.
class PlanRevoked : public OutOfMemory {
public:
    using OutOfMemory::OutOfMemory;
};

/// An FFT library, whose plans must give a known answer before they are used.
struct PlanningLibrary {
    using Planner = std::function<std::unique_ptr<FftPlan>(const OpenDevice&, const Transform&)>;

    std::string name;
    Planner planner;
    /// Whether a plan can come out wrong after one like it was right, so that each must be tried.
    bool isFickle = false;

    /// Throws DeviceError if there is no right plan. The trial has the transform's own size. It takes its
    /// room from the pool, or else borrows `spare`, an array of that size whose voxels wait on the host.
    std::unique_ptr<FftPlan> plan(Context& context, const Transform& transform,
                                  const DeviceArray& spare) const;
    /// The same, for a library that can give way to another: null, with `cause` set, if it is set aside.
    std::unique_ptr<FftPlan> tryToPlan(Context& context, const Transform& transform, const DeviceArray& spare,
                                       std::string& cause) const;
};

}  // namespace voxkiln
