#include "gui/model/layers/display.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/ops/render/colour_map.h"

namespace voxkiln {

ChannelLook Display::firstLookOf(std::int64_t channel) const {
    const Content content = contentOf(channel);
    return {.colourMap = usualColourMap(channel),
            .autoContrast = isDiscrete(content) ? AutoContrast::Off : AutoContrast::Stack,
            .coloursObjects = content == Content::Labels};
}

void Display::reset(const VolumeInfo& stack) {
    // More than these add up to white.
    constexpr std::int64_t kShownAtFirst = 4;
    stack_ = stack;
    layers_.clear();
    chosenObjects_.clear();
    const Index3& size = stack.shape.space;
    state_ = {.position = {size[kZ] / 2, size[kY] / 2, size[kX] / 2}, .options = state_.options};
    state_.shown.resize(std::min(stack.shape.c, kShownAtFirst));
    std::iota(state_.shown.begin(), state_.shown.end(), 0);
    state_.options.profile.reset();
    state_.options.playing = Playing::Nothing;
    if (state_.options.comparison == Comparison::LayersBeside) {
        state_.options.comparison = Comparison::LeftAndRight;
    }
    if (normal() != kZ) {
        state_.options.filling = Filling::None;
    }
    announceAll();
}

void Display::reinterpret(const VolumeInfo& stack) {
    std::erase_if(state_.channels, [&](const auto& entry) {
        return entry.first < stack.shape.c && stack.content[entry.first] != stack_.content[entry.first];
    });
    stack_ = stack;
    for (StackLayer& layer : layers_) {
        layer.placeOn(stack);
    }
    announceAll();
}

void Display::announceAll() {
    emit layersChanged();
    emit placeChanged();
    emit optionsChanged();
    emit lookChanged();
    emit levelsChanged();
}

void Display::setFrame(Frame frame) {
    frame = {std::clamp<std::int64_t>(frame.t, 0, stack_.shape.t - 1),
             std::clamp<std::int64_t>(frame.c, 0, channelCount() - 1)};
    const Frame last = std::exchange(state_.frame, frame);
    if (std::vector<std::int64_t>& shown = state_.shown; !isShown(frame.c)) {
        if (shown.size() == kMostChannelsShown) {
            std::erase(shown, last.c);
        }
        shown.insert(std::ranges::lower_bound(shown, frame.c), frame.c);
    }
    if (last != frame) {
        emit placeChanged();
    }
    if (last.c != frame.c) {
        emit lookChanged();
    }
}

bool Display::isShown(std::int64_t channel) const {
    return std::ranges::binary_search(state_.shown, channel);
}

std::vector<std::int64_t> Display::ownChannelsToRead() const {
    const auto end = std::ranges::lower_bound(state_.shown, stack_.shape.c);
    return end == state_.shown.begin() ? std::vector<std::int64_t>{0}
                                       : std::vector(state_.shown.begin(), end);
}

bool Display::setShown(std::int64_t channel, bool shown) {
    std::vector<std::int64_t>& channels = state_.shown;
    if (isShown(channel) == shown) {
        return true;
    }
    if (channels.size() == (shown ? kMostChannelsShown : 1)) {
        return false;
    }
    if (shown) {
        setFrame({state_.frame.t, channel});
        return true;
    }
    std::erase(channels, channel);
    state_.frame.c = state_.frame.c == channel ? channels.front() : state_.frame.c;
    emit placeChanged();
    emit lookChanged();
    return true;
}

void Display::setPosition(const Index3& position) {
    Index3 inside{};
    for (const Axis axis : kAxes) {
        inside[axis] = std::clamp<std::int64_t>(position[axis], 0, stack_.shape.space[axis] - 1);
    }
    if (std::exchange(state_.position, inside) != inside) {
        emit placeChanged();
    }
}

Axis Display::normal() const {
    const Filling filling = state_.options.filling;
    return filling == Filling::XZ || filling == Filling::YZ ? static_cast<Axis>(filling) : kZ;
}

void Display::setSlice(std::int64_t slice) {
    Index3 moved = state_.position;
    moved[normal()] = slice;
    setPosition(moved);
}

bool Display::showsSlice(Axis normal) const {
    if (state_.options.filling != Filling::None) {
        return state_.options.filling == static_cast<Filling>(normal);
    }
    return normal == kZ || (state_.options.sideViews && stack_.shape.space[kZ] > 1);
}

bool Display::showsVolume() const {
    return state_.options.filling == Filling::None || state_.options.filling == Filling::Volume;
}

int Display::copies() const {
    const Comparison comparison = state_.options.comparison;
    return comparison == Comparison::SideBySide     ? 2
           : comparison == Comparison::LayersBeside ? 1 + static_cast<int>(layers_.size())
                                                    : 1;
}

void Display::setOptions(ViewOptions options) {
    if (options == state_.options) {
        return;
    }
    const Axis lastNormal = normal();
    const bool changesLook = options.outlinesObjects != state_.options.outlinesObjects;
    state_.options = options;
    if (normal() != lastNormal) {
        state_.options.profile.reset();
        emit placeChanged();
    }
    emit optionsChanged();
    if (changesLook) {
        emit lookChanged();
    }
}

Display::Channel& Display::channelIn(State& state, std::int64_t channel) const {
    const auto [entry, isNew] = state.channels.try_emplace(channel);
    if (isNew) {
        entry->second.look = firstLookOf(channel);
    }
    return entry->second;
}

ChannelLook Display::look(std::int64_t channel) const {
    const auto found = state_.channels.find(channel);
    ChannelLook own = found == state_.channels.end() ? firstLookOf(channel) : found->second.look;
    // Two conditions that each had a contrast of their own would look equally bright.
    if (const std::optional<std::int64_t> namesake = namesakeOf(channel);
        namesake && own.autoContrast == AutoContrast::Stack) {
        own.contrast = look(*namesake).contrast;
    }
    own.outlinesObjects = state_.options.outlinesObjects;
    own.chosenObjects = chosenObjects_.contains(channel) ? chosenObjects_.at(channel) : nullptr;
    return own;
}

Levels Display::levels(std::int64_t channel) const {
    const auto found = state_.channels.find(channel);
    if (found == state_.channels.end()) {
        return {};
    }
    const Channel& known = found->second;
    const bool ofPlane = !known.ofStack || known.look.autoContrast == AutoContrast::Plane;
    return (ofPlane ? known.ofPlane : known.ofStack).value_or(Levels{});
}

void Display::setContrast(const Interval& contrast) {
    if (contrast.low < contrast.high && std::isfinite(contrast.low) && std::isfinite(contrast.high)) {
        ChannelLook& look = channelIn(state_, state_.frame.c).look;
        look.contrast = contrast;
        look.autoContrast = AutoContrast::Off;
    }
    emit lookChanged();
}

void Display::setAutoContrast(AutoContrast follows) {
    Channel& channel = channelIn(state_, state_.frame.c);
    channel.look.autoContrast = follows;
    channel.fittedToStack = channel.ofStack.has_value();
    if (follows != AutoContrast::Off) {
        channel.look.contrast = levels(state_.frame.c).bulk;
    }
    emit lookChanged();
}

void Display::setGamma(double gamma) {
    if (gamma >= kGammaLimits.low && gamma <= kGammaLimits.high) {
        channelIn(state_, state_.frame.c).look.gamma = gamma;
    }
    emit lookChanged();
}

void Display::setColourMap(const std::string& name) {
    channelIn(state_, state_.frame.c).look.colourMap = name;
    emit lookChanged();
}

void Display::setOpacity(const OpacityCurve& curve) {
    channelIn(state_, state_.frame.c).look.opacity = curve;
    emit lookChanged();
}

void Display::chooseObjects(std::map<std::int64_t, ChosenObjects> labels) {
    if (labels != chosenObjects_) {
        chosenObjects_ = std::move(labels);
        emit lookChanged();
    }
}

void Display::noteLevels(std::int64_t channel, const Levels& levels, bool wholeStack) {
    auto& [look, ofPlane, ofStack, fittedToStack] = channelIn(state_, channel);
    const auto ends = [](const ChannelLook& of) {
        return std::array{of.contrast.low, of.contrast.high, of.range.low, of.range.high};
    };
    const auto before = ends(look);
    const bool isFirst = !ofPlane && !ofStack;
    (wholeStack ? ofStack : ofPlane) = levels;
    look.range = isFirst ? levels.range
                         : Interval{std::min(look.range.low, levels.range.low),
                                    std::max(look.range.high, levels.range.high)};
    const bool fitsStack = look.autoContrast == AutoContrast::Stack && !fittedToStack;
    if ((fitsStack && (wholeStack || isFirst)) || (look.autoContrast == AutoContrast::Plane && !wholeStack)) {
        look.contrast = levels.bulk;
    }
    fittedToStack = fittedToStack || wholeStack;
    if (ends(look) != before) {
        emit lookChanged();
    }
    emit levelsChanged();
}

bool Display::stretchesResult(std::int64_t channel, bool hasOtherScale) const {
    return state_.options.stretchResult || (hasOtherScale && look(channel).autoContrast != AutoContrast::Off);
}

ChannelLook Display::lookOfResult(std::int64_t channel, Content content, const Levels& levels,
                                  bool hasOtherScale) const {
    ChannelLook result = look(channel);
    result.coloursObjects = content == Content::Labels;
    if (isDiscrete(content)) {
        result.contrast = {0, 1};
    } else if (stretchesResult(channel, hasOtherScale) || isDiscrete(stack_.content[channel])) {
        result.contrast = levels.bulk;
    }
    return result;
}

}  // namespace voxkiln
