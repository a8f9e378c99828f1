#include "core/pipeline/step_cache.h"

namespace voxkiln {
namespace {

/// Or a long slider drag would fill a large card with results that nobody will see again.
constexpr std::size_t kMostEntries = 64;

}  // namespace

std::optional<Patch> StepCache::find(const NodeFrame& of, const Box3& box) const {
    const std::string key = of.key();
    for (const Entry& entry : entries_) {
        if (entry.key == key && entry.patch.box.contains(box)) {
            return entry.patch;
        }
    }
    return {};
}

void StepCache::keep(const NodeFrame& of, const Patch& patch) {
    if (patch.array.bytes() > capacity_) {
        return;
    }
    const std::string key = of.key();
    entries_.remove_if(
        [&](const Entry& entry) { return entry.key == key && patch.box.contains(entry.patch.box); });
    entries_.push_front({key, patch});
    std::uint64_t bytes = 0;
    for (const Entry& entry : entries_) {
        bytes += entry.patch.array.bytes();
    }
    while (bytes > capacity_ || entries_.size() > kMostEntries) {
        bytes -= entries_.back().patch.array.bytes();
        entries_.pop_back();
    }
}

void StepCache::keepNotices(const NodeFrame& of, const std::vector<std::string>& notices) {
    notices_.remove_if([key = of.key()](const auto& entry) { return entry.first == key; });
    if (!notices.empty()) {
        notices_.emplace_front(of.key(), notices);
        notices_.resize(std::min(notices_.size(), kMostEntries));
    }
}

std::vector<std::string> StepCache::noticesOf(const NodeFrame& of) const {
    const auto found =
        std::ranges::find_if(notices_, [&](const auto& entry) { return entry.first == of.key(); });
    return found == notices_.end() ? std::vector<std::string>() : found->second;
}

}  // namespace voxkiln
