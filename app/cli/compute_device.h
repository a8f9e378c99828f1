#pragma once

#include <optional>

#include "app/cli/console.h"
#include "app/cli/options.h"
#include "core/base/read_cache_limit.h"
#include "core/session/device_team.h"

namespace voxkiln {

/// The devices that a command's options and the saved preferences ask for. They are opened only when they are
/// needed, but a bad option is refused at once.
class ComputeDevice {
public:
    explicit ComputeDevice(const ComputeOptions& options);

    Evaluator& open(ConsoleJob& job);
    /// Says how many tiles each took, if several are open.
    void tellTally(ConsoleJob& job) const;
    /// The first device, for a job that makes its own evaluator.
    Context& openContext(ConsoleJob& job);
    MemoryBudget budgetFor(const Context& context) const { return settings_.budgetFor(context.device()); }

private:
    DeviceChoice choose(ConsoleJob& job) const;

    std::optional<std::string> device_;
    ComputeSettings settings_;
    std::string preferencesProblem_;
    std::optional<ReadCacheLimit> readCaches_;
    std::optional<Context> context_;
    std::optional<DeviceTeam> team_;
};

}  // namespace voxkiln
