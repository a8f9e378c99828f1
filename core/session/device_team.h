#pragma once

#include <deque>

#include "core/pipeline/evaluator.h"
#include "core/session/preferences.h"

namespace voxkiln {

/// One device or several, open, with the evaluator that gives them tiles.
class DeviceTeam {
public:
    /// With the budgets of `settings`, unless `budgets` has one for each device.
    DeviceTeam(const std::vector<DeviceInfo>& devices, const ComputeSettings& settings,
               const std::vector<MemoryBudget>& budgets = {});

    Evaluator& evaluator() { return *evaluator_; }
    /// For a job that has one device, and its own evaluators.
    Context& firstContext() { return contexts_.front(); }
    /// A sentence on how many tiles each has computed, if there are several.
    std::vector<std::string> tally() const;

private:
    std::deque<Context> contexts_;
    std::unique_ptr<Evaluator> evaluator_;
};

}  // namespace voxkiln
