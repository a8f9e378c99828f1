#pragma once

#include <tuple>
#include <vector>

#include "core/pipeline/node.h"

namespace voxkiln {

/// One frame of one node: what the evaluator plans, caches and stages.
struct NodeFrame {
    const Node* node = nullptr;
    Frame frame;

    /// Null for a source.
    const Task* task() const { return node->source ? nullptr : node->channels[frame.c].task.get(); }
    /// One for each reading. An input with a single channel or time point serves them all.
    std::vector<NodeFrame> inputs() const;
    /// Those that a tile holds when it starts.
    std::vector<NodeFrame> heldInputs() const;
    /// What its task measures.
    std::vector<NodeFrame> measuredInputs() const;
    /// Whether a result can lie outside its type's range, given the type of the first input.
    bool mayClip(DType input) const;
    /// Equal for equal voxels, even in different graphs.
    std::string key() const;

    bool operator==(const NodeFrame&) const = default;
    bool operator<(const NodeFrame& other) const {
        return std::tie(node, frame.t, frame.c) < std::tie(other.node, other.frame.t, other.frame.c);
    }
};

std::string clippingNotice(const Node& node);

/// `last` and all that it is made from, each after its own inputs.
std::vector<NodeFrame> upstreamOf(const NodeFrame& last,
                                  std::vector<NodeFrame> (NodeFrame::*inputs)() const = &NodeFrame::inputs);

}  // namespace voxkiln
