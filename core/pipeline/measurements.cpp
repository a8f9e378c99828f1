#include "core/pipeline/measurements.h"

#include <algorithm>

#include "core/ops/noise/sample.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostRemembered = 100'000;
constexpr std::size_t kMostSamples = 4;  // of 4 MiB each

}  // namespace

std::vector<NodeFrame> scopeOf(const NodeFrame& of, const Box& within) {
    const Scope scope = of.task()->measurement()->scope;
    if (scope == Scope::Frame) {
        return {of};
    }
    std::vector<NodeFrame> frames;
    for (std::int64_t number = 0; number < within.frameCount(); ++number) {
        const NodeFrame other{of.node, within.frame(number)};
        const Task* task = other.task();
        if (task != nullptr && task->measures() && task->measurement()->scope == scope &&
            (scope == Scope::All || other.frame.c == of.frame.c)) {
            frames.push_back(other);
        }
    }
    if (of.task()->measurement()->sampled() == nullptr || frames.size() <= kMostSampledFrames) {
        return frames;
    }
    std::vector<NodeFrame> few;
    for (std::size_t index = 0; index < kMostSampledFrames; ++index) {
        few.push_back(frames[(2 * index + 1) * frames.size() / (2 * kMostSampledFrames)]);
    }
    return few;
}

std::string Measurements::keyOf(const NodeFrame& of) {
    const Scope scope = of.task()->measurement()->scope;
    const Frame shared{scope == Scope::Frame ? of.frame.t : -1, scope == Scope::All ? -1 : of.frame.c};
    return NodeFrame{of.node, shared}.key();
}

void Measurements::listMissing(const NodeFrame& of, std::set<std::string>& listed,
                               std::vector<NodeFrame>& missing) const {
    for (const NodeFrame& step : upstreamOf(of)) {
        if (step.task() != nullptr && step.task()->measures() && !has(step) &&
            listed.insert(keyOf(step)).second) {
            for (const NodeFrame& member : scopeOf(step, Box::of(step.node->info.shape))) {
                for (const NodeFrame& measured : member.measuredInputs()) {
                    listMissing(measured, listed, missing);
                }
            }
            missing.push_back(step);
        }
    }
}

const FramedTable* Measurements::rowsOf(const Node& table) const {
    const auto found = tables_.find(table.key);
    return found != tables_.end() ? found->second.get() : table.known.get();
}

void Measurements::keepRowsOf(const std::vector<const Node*>& tables) {
    std::erase_if(
        tables_, [&](const auto& entry) { return std::ranges::count(tables, entry.first, &Node::key) == 0; });
}

std::shared_ptr<const Sample> Measurements::sampleOf(const std::string& key,
                                                     const std::function<Sample()>& take) {
    if (const auto found = std::ranges::find(samples_, key, &KeptSample::first); found != samples_.end()) {
        return found->second;
    }
    samples_.emplace_back(key, std::make_shared<const Sample>(take()));
    if (samples_.size() > kMostSamples) {
        samples_.erase(samples_.begin());
    }
    return samples_.back().second;
}

void Measurements::startJob() {
    estimates_.clear();
    if (exact_.size() > kMostRemembered) {
        exact_.clear();
    }
}

}  // namespace voxkiln
