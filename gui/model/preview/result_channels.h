#pragma once

#include <map>
#include <vector>

#include "core/pipeline/graph.h"

namespace voxkiln {

/// Steps may drop, mix, add and reorder channels. The views draw each channel of a result in the place, and
/// the colour, of the source's channel that it comes from.
class ResultChannels {
public:
    ResultChannels() = default;
    ResultChannels(const Node& node, const Graph& graph);

    std::int64_t count() const { return std::ssize(sources_); }
    std::int64_t sourceOf(std::int64_t channel) const;
    /// Ascending. Empty if the steps drop that channel.
    std::vector<std::int64_t> madeFrom(std::int64_t sourceChannel) const;
    /// The result's channel to draw for each of the source's that is `visible`; of several, the one at
    /// `component`, or the last. If the result has none of those, its first stands in. So it is never empty.
    std::map<std::int64_t, std::int64_t> toDraw(const std::vector<std::int64_t>& visible,
                                                std::int64_t component) const;

private:
    std::vector<std::int64_t> sources_{0};
};

}  // namespace voxkiln
