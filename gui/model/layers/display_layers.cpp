// The further stacks of a Display, whose channels follow those of the open one.

#include "core/ops/render/colour_map.h"
#include "gui/model/layers/display.h"

namespace voxkiln {

Range Display::channelsOfLayer(std::size_t layer) const {
    const std::int64_t first = layer == 0 ? stack_.shape.c : channelsOfLayer(layer - 1).end;
    return {first, first + layers_.at(layer).source->info().shape.c};
}

std::int64_t Display::channelCount() const {
    return layers_.empty() ? stack_.shape.c : channelsOfLayer(layers_.size() - 1).end;
}

std::optional<std::size_t> Display::layerOf(std::int64_t channel) const {
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
        if (channelsOfLayer(layer).contains({channel, channel + 1})) {
            return layer;
        }
    }
    return {};
}

std::string Display::nameOf(std::int64_t channel) const {
    const std::optional<std::size_t> layer = layerOf(channel);
    if (!layer) {
        return channel < std::ssize(stack_.channelNames) ? stack_.channelNames[channel] : "";
    }
    const VolumeInfo& info = layers_[*layer].source->info();
    const std::int64_t own = channel - channelsOfLayer(*layer).begin;
    const bool isNamed = !info.channelNames.empty() && !info.channelNames[own].empty();
    const std::string part = isNamed ? info.channelNames[own] : std::to_string(own);
    return (info.shape.c > 1 ? part + " of " : "") + layers_[*layer].name;
}

std::optional<std::int64_t> Display::namesakeOf(std::int64_t channel) const {
    const std::optional<std::size_t> layer = layerOf(channel);
    const VolumeInfo* info = layer ? &layers_[*layer].source->info() : nullptr;
    if (!layer || info->channelNames.empty() || info->dtype != stack_.dtype) {
        return {};
    }
    const std::string& name = info->channelNames[channel - channelsOfLayer(*layer).begin];
    const auto found = std::ranges::find(stack_.channelNames, name);
    return name.empty() || found == stack_.channelNames.end()
               ? std::nullopt
               : std::optional(found - stack_.channelNames.begin());
}

Content Display::contentOf(std::int64_t channel) const {
    const std::optional<std::size_t> layer = layerOf(channel);
    return layer ? layers_[*layer].source->info().content[channel - channelsOfLayer(*layer).begin]
                 : stack_.content[std::min(channel, stack_.shape.c - 1)];
}

std::string Display::usualColourMap(std::int64_t channel) const {
    const std::optional<std::size_t> layer = layerOf(channel);
    if (!layer) {
        return ColourMap::defaultFor(stack_, std::min(channel, stack_.shape.c - 1));
    }
    const VolumeInfo& info = layers_[*layer].source->info();
    if (info.shape.c > 1) {
        return ColourMap::defaultFor(info, channel - channelsOfLayer(*layer).begin);
    }
    // Grey on grey could not be told apart.
    constexpr std::array kColours{"magenta", "green", "cyan", "yellow", "red", "blue"};
    return kColours.at((*layer + (stack_.shape.c > 1 ? 2 : 0)) % kColours.size());
}

void Display::addLayer(StackLayer layer) {
    constexpr std::int64_t kShownOfALayer = 4;
    if (layers_.size() == kMostLayers) {
        throw UsageError("there can be " + std::to_string(kMostLayers) + " layers at most; close one first");
    }
    layer.placeOn(stack_);
    layers_.push_back(std::move(layer));
    const auto [first, end] = channelsOfLayer(layers_.size() - 1);
    for (std::int64_t channel = first;
         channel < std::min(end, first + kShownOfALayer) && state_.shown.size() < kMostChannelsShown;
         ++channel) {
        state_.shown.push_back(channel);
    }
    announceAll();
}

void Display::removeLayer(std::size_t layer) {
    const Range gone = channelsOfLayer(layer);
    const auto isGone = [&](std::int64_t channel) { return gone.contains({channel, channel + 1}); };
    const auto moved = [&](std::int64_t channel) {
        return channel < gone.end ? channel : channel - gone.size();
    };
    layers_.erase(layers_.begin() + static_cast<std::ptrdiff_t>(layer));
    for (auto& [number, channel] : std::exchange(state_.channels, {})) {
        if (!isGone(number)) {
            state_.channels[moved(number)] = std::move(channel);
        }
    }
    std::erase_if(state_.shown, isGone);
    std::ranges::transform(state_.shown, state_.shown.begin(), moved);
    state_.shown.resize(std::max<std::size_t>(state_.shown.size(), 1));
    state_.frame.c = isGone(state_.frame.c) ? state_.shown.front() : moved(state_.frame.c);
    if (layers_.empty() && state_.options.comparison == Comparison::LayersBeside) {
        state_.options.comparison = Comparison::LeftAndRight;
    }
    announceAll();
}

}  // namespace voxkiln
