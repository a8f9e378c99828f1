#include "core/pipeline/node_frame.h"

#include <set>

#include "core/ops/task.h"

namespace voxkiln {
namespace {

void visit(const NodeFrame& current, std::set<NodeFrame>& seen, std::vector<NodeFrame>& order) {
    if (seen.insert(current).second) {
        for (const NodeFrame& input : current.inputs()) {
            visit(input, seen, order);
        }
        order.push_back(current);
    }
}

}  // namespace

std::vector<NodeFrame> NodeFrame::inputs() const {
    std::vector<NodeFrame> found;
    if (!node->source) {
        for (const auto& input : node->channels[frame.c].inputs) {
            const Shape& shape = input->info.shape;
            const auto fixed = task()->fixedChannels.find(found.size());
            const std::int64_t channel = fixed != task()->fixedChannels.end()
                                             ? fixed->second
                                             : frame.c * shape.c / std::ssize(node->channels);
            found.push_back({input.get(), {shape.t == 1 ? 0 : frame.t, channel}});
        }
    }
    return found;
}

std::vector<NodeFrame> NodeFrame::measuredInputs() const {
    std::vector<NodeFrame> found;
    if (task()->survey) {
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
    return isInteger(result) ? result != input || task()->narrows || task()->mayClip
                             : result != DType::Float64 && input == DType::Float64;
}

std::string clippingNotice(const Node& node) {
    return "In " + node.name + ", values outside the range of " + dtypeName(node.info.dtype) +
           " were clipped.";
}

std::vector<NodeFrame> upstreamOf(const NodeFrame& last) {
    std::set<NodeFrame> seen;
    std::vector<NodeFrame> order;
    visit(last, seen, order);
    return order;
}

}  // namespace voxkiln
