#include "gui/model/preview/result_channels.h"

#include <algorithm>

namespace voxkiln {

ResultChannels::ResultChannels(const Node& node, const Graph& graph) : sources_(node.info.shape.c) {
    for (std::int64_t channel = 0; channel < count(); ++channel) {
        // It may come from another file, which has more channels.
        sources_[channel] = std::min(sourceChannelOf(node, channel), graph.source().info.shape.c - 1);
    }
}

std::int64_t ResultChannels::sourceOf(std::int64_t channel) const {
    return sources_[std::clamp<std::int64_t>(channel, 0, count() - 1)];
}

std::vector<std::int64_t> ResultChannels::madeFrom(std::int64_t sourceChannel) const {
    std::vector<std::int64_t> made;
    for (std::int64_t channel = 0; channel < count(); ++channel) {
        if (sources_[channel] == sourceChannel) {
            made.push_back(channel);
        }
    }
    return made;
}

std::map<std::int64_t, std::int64_t> ResultChannels::toDraw(const std::vector<std::int64_t>& visible,
                                                            std::int64_t component) const {
    std::map<std::int64_t, std::int64_t> drawn;
    for (const std::int64_t sourceChannel : visible) {
        if (const std::vector<std::int64_t> made = madeFrom(sourceChannel); !made.empty()) {
            drawn[sourceChannel] = made[std::min<std::int64_t>(component, std::ssize(made) - 1)];
        }
    }
    return drawn.empty() ? toDraw({sources_.front()}, component) : drawn;
}

}  // namespace voxkiln
