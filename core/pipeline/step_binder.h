#pragma once

#include <functional>
#include <set>

#include "core/pipeline/node.h"
#include "core/pipeline/pipeline.h"

namespace voxkiln {

struct BoundStep {
    Node node;
    std::set<std::string> notices;
};

struct StepLookups {
    /// The node that a setting names. Throws UsageError unless it is of that kind.
    std::function<NodePointer(const std::string& name, ResultKind)> node;
    Finder finder;
};

/// Binds a checked step to its inputs, channel by channel. `named` has the node's id and name.
BoundStep bindStep(const Operation& operation, const Step& step, Node named, const NodePointer& input,
                   const StepLookups& lookups);

}  // namespace voxkiln
