#pragma once

#include <mutex>

#include "core/pipeline/evaluator.h"
#include "core/session/preferences.h"

namespace voxkiln::python {

/// A device that any number of threads use, one after another. It is opened by its first job.
class SharedDevice {
public:
    /// `memory` is a size such as "4G"; if it is unset, the saved preferences decide.
    SharedDevice(DeviceInfo info, const std::optional<std::string>& memory);

    /// The sole use of the device, for as long as this lives.
    class Turn {
    public:
        Turn(SharedDevice& device, const JobControl& control);

        Context& context() const { return *device_.context_; }
        MemoryBudget budget() const { return device_.settings_.budgetFor(device_.info_); }
        /// For arrays. It is kept, because the memory pool is emptied when an evaluator ends.
        Evaluator& keptEvaluator() const;
        /// For files, which may have changed since an earlier job measured them.
        Evaluator freshEvaluator() const { return {context(), budget()}; }

    private:
        SharedDevice& device_;
        std::unique_lock<std::timed_mutex> lock_;
    };

private:
    DeviceInfo info_;
    ComputeSettings settings_;
    std::timed_mutex mutex_;
    std::optional<Context> context_;
    std::optional<Evaluator> evaluator_;
};

}  // namespace voxkiln::python
