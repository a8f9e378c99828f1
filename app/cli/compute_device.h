#pragma once

#include <optional>

#include "app/cli/console.h"
#include "app/cli/options.h"
#include "core/io/preferences.h"
#include "core/pipeline/evaluator.h"

namespace voxkiln {

/// The device that a command's options and the saved preferences ask for. It is opened only when it is
/// needed, but a bad option is refused at once.
class ComputeDevice {
public:
    explicit ComputeDevice(const ComputeOptions& options);

    Evaluator& open(ConsoleJob& job);
    /// For a job that makes its own evaluator.
    Context& openContext(ConsoleJob& job);
    MemoryBudget budgetFor(const Context& context) const { return settings_.budgetFor(context.device()); }

private:
    std::optional<std::string> device_;
    ComputeSettings settings_;
    std::optional<Context> context_;
    std::optional<Evaluator> evaluator_;
};

}  // namespace voxkiln
