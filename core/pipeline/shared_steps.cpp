#include "core/pipeline/shared_steps.h"

#include <algorithm>

#include "core/pipeline/progress.h"

namespace voxkiln {
namespace {

struct StepUse {
    std::set<const Node*> results;
    Range channels;
};

std::map<const Node*, StepUse> usesOfSteps(const std::vector<const Node*>& results) {
    std::map<const Node*, StepUse> uses;
    for (const Node* result : results) {
        for (std::int64_t c = 0; c < std::ssize(result->channels) && !result->known; ++c) {
            if (!result->channels[c].task) {
                continue;
            }
            for (const NodeFrame& step : upstreamOf({result, {0, c}})) {
                StepUse& use =
                    uses.try_emplace(step.node, StepUse{{}, {step.frame.c, step.frame.c}}).first->second;
                use.results.insert(result);
                use.channels = {std::min(use.channels.begin, step.frame.c),
                                std::max(use.channels.end, step.frame.c + 1)};
            }
        }
    }
    return uses;
}

/// Whether a later step serves all the results that this one does.
bool isSharedLater(const Node* node, const std::map<const Node*, StepUse>& uses) {
    return std::ranges::any_of(uses, [&](const auto& later) {
        return later.second.results == uses.at(node).results && later.first->kind == ResultKind::Volume &&
               std::ranges::any_of(later.first->channels, [&](const Node::Channel& channel) {
                   return std::ranges::count(channel.inputs, node, &NodePointer::get) > 0;
               });
    });
}

}  // namespace

Report keepSharedSteps(EvaluatorMemory& memory, std::vector<const Node*> results, const JobControl& control) {
    memory.kept.whole.clear();
    std::vector<const Node*> order;
    for (const Node* result : results) {
        std::ranges::copy_if(nodesBehind(*result), std::back_inserter(order),
                             [&](const Node* node) { return std::ranges::count(order, node) == 0; });
    }
    std::ranges::copy_if(order, std::back_inserter(results),
                         [](const Node* node) { return node->kind != ResultKind::Volume; });
    const std::map<const Node*, StepUse> uses = usesOfSteps(results);
    std::erase_if(order, [&](const Node* node) {
        return node->source || node->kind != ResultKind::Volume || !uses.contains(node) ||
               uses.at(node).results.size() < 2 || isSharedLater(node, uses);
    });
    Report all;
    for (std::size_t index = 0; index < order.size(); ++index) {
        const Node& node = *order[index];
        Box box = Box::of(node.info.shape);
        box.c = uses.at(&node).channels;
        const Store store =
            Stages(memory.stations.front().budget, memory.kept).roomIfAny(node.info.dtype, box, true);
        if (!store.source) {
            all.notices.push_back("There is no room to keep " + node.name +
                                  ", so it is computed for each result.");
            continue;
        }
        const auto count = static_cast<double>(order.size());
        const JobControl portion =
            portionOf(control, static_cast<double>(index) / count, static_cast<double>(index + 1) / count);
        all.add(writeBox(memory, {node, box, portion, {}}, *store.sink));
        memory.kept.whole[node.key] = {box.c, store};
    }
    return all;
}

}  // namespace voxkiln
