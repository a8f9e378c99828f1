#include "core/pipeline/node_frame.h"

#include <set>

#include "core/ops/task.h"

namespace voxkiln {
namespace {

using InputList = std::vector<NodeFrame> (NodeFrame::*)() const;

void visit(const NodeFrame& current, InputList inputs, std::set<NodeFrame>& seen,
           std::vector<NodeFrame>& order) {
    if (seen.insert(current).second) {
        for (const NodeFrame& input : (current.*inputs)()) {
            visit(input, inputs, seen, order);
        }
        order.push_back(current);
    }
}

}  // namespace

std::vector<NodeFrame> NodeFrame::inputs() const {
    std::vector<NodeFrame> found;
    if (node->source) {
        return found;
    }
    const std::vector<NodePointer>& nodes = node->channels[frame.c].inputs;
    const auto add = [&](const Node& input, Frame read) {
        found.push_back({&input, {input.info.shape.t == 1 ? 0 : read.t, read.c}});
    };
    if (task()->readings) {
        for (const Reading& reading : task()->readings(frame)) {
            add(*nodes[reading.input], reading.frame);
        }
        return found;
    }
    for (const NodePointer& input : nodes) {
        add(*input, {frame.t, frame.c * input->info.shape.c / std::ssize(node->channels)});
    }
    return found;
}

std::vector<NodeFrame> NodeFrame::heldInputs() const {
    std::vector<NodeFrame> found = inputs();
    if (!node->source && task()->tiled() != nullptr && task()->tiled()->fetchesReadings) {
        found.resize(1);
    }
    return found;
}

std::vector<NodeFrame> NodeFrame::measuredInputs() const {
    std::vector<NodeFrame> found;
    if (task()->measurement()->scanned() == nullptr) {
        return inputs();
    }
    for (const auto& probe : node->channels[frame.c].probes) {
        found.push_back({probe.get(), frame});
    }
    return found.empty() ? std::vector{inputs().front()} : found;
}

std::string NodeFrame::key() const {
    return node->key + " " + std::to_string(frame.t) + " " + std::to_string(frame.c);
}

bool NodeFrame::mayClip(DType input) const {
    const DType result = node->info.dtype;
    return isInteger(result) ? result != input || task()->precision != Precision::Copies
                             : result != DType::Float64 && input == DType::Float64;
}

std::string clippingNotice(const Node& node) {
    return "In " + node.name + ", values outside the range of " + dtypeName(node.info.dtype) +
           " were clipped.";
}

std::vector<NodeFrame> upstreamOf(const NodeFrame& last, InputList inputs) {
    std::set<NodeFrame> seen;
    std::vector<NodeFrame> order;
    visit(last, inputs, seen, order);
    return order;
}

}  // namespace voxkiln
