#include "core/ops/render/colour_map.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/volume/channel_colour.h"

namespace voxkiln {
namespace {

struct ColourRamp {
    std::string name;
    std::string label;                 ///< empty if users cannot choose it
    std::vector<std::uint32_t> stops;  ///< evenly spaced
};

std::vector<ColourRamp> colourRamps() {
    return {{"grey", "Grey", {0x000000, 0xffffff}},
            {"green", "Green", {0x000000, 0x00ff00}},
            {"magenta", "Magenta", {0x000000, 0xff00ff}},
            {"cyan", "Cyan", {0x000000, 0x00ffff}},
            {"yellow", "Yellow", {0x000000, 0xffff00}},
            {"red", "Red", {0x000000, 0xff0000}},
            {"blue", "Blue", {0x000000, 0x0000ff}},
            {"fire", "Fire", {0x000000, 0x38106a, 0x9c2470, 0xe85430, 0xfcb020, 0xffffe0}},
            {"ice", "Ice", {0x000000, 0x10306c, 0x1878b4, 0x60cce0, 0xffffff}},
            {"inverted", "Inverted grey", {0xffffff, 0x000000}},
            {"hilo", "HiLo (clipping)", {0x000000, 0xffffff}},
            {"difference", "", {0xa0e0ff, 0x2080e0, 0x000000, 0xe07018, 0xffe0a0}}};
}

/// Empty if there is no such map.
std::vector<std::uint32_t> colourStopsOf(const std::string& name) {
    if (name.size() == 7 && name[0] == '#' &&
        name.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string::npos) {
        return {0, static_cast<std::uint32_t>(std::stoul(name.substr(1), nullptr, 16))};
    }
    const std::vector<ColourRamp> ramps = colourRamps();
    const auto ramp = std::ranges::find(ramps, name, &ColourRamp::name);
    return ramp == ramps.end() ? std::vector<std::uint32_t>() : ramp->stops;
}

}  // namespace

std::uint32_t colourBetween(std::uint32_t from, std::uint32_t to, double part) {
    std::uint32_t colour = 0xff000000;
    for (const unsigned shift : {0U, 8U, 16U}) {
        const double level = std::lerp(from >> shift & 0xffU, to >> shift & 0xffU, part);
        colour |= static_cast<std::uint32_t>(std::lround(level)) << shift;
    }
    return colour;
}

std::vector<ColourMap::Choice> ColourMap::choices() {
    std::vector<Choice> all;
    for (const ColourRamp& ramp : colourRamps()) {
        if (!ramp.label.empty()) {
            all.push_back({ramp.name, ramp.label});
        }
    }
    return all;
}

bool ColourMap::exists(const std::string& name) {
    return !colourStopsOf(name).empty();
}

std::string ColourMap::defaultFor(const VolumeInfo& stack, std::int64_t channel) {
    const auto [red, green, blue] = colourOfChannel(stack, channel);
    const auto colour = static_cast<std::uint32_t>(red << 16 | green << 8 | blue);
    for (const ColourRamp& ramp : colourRamps()) {
        if (ramp.stops == std::vector<std::uint32_t>{0, colour}) {
            return ramp.name;
        }
    }
    std::array<char, 16> name{};
    std::snprintf(name.data(), name.size(), "#%06x", colour);
    // Black would hide the channel.
    return colour == 0 ? "grey" : name.data();
}

ChannelLook ColourMap::lookOfDifferences(double largest) {
    return {.contrast = {-largest, largest}, .colourMap = "difference"};
}

ColourMap::ColourMap(const ChannelLook& look)
    : contrast_(look.contrast),
      scale_(static_cast<double>(colours_.size() - 2) / (contrast_.high - contrast_.low)),
      gamma_(look.gamma),
      stops_(colourStopsOf(exists(look.colourMap) ? look.colourMap : "grey")),
      coloursObjects_(look.coloursObjects),
      chosenObjects_(look.chosenObjects) {
    if (!std::isfinite(scale_) || !std::isfinite(contrast_.high - contrast_.low)) {
        // Ends that are too close or too far apart to divide by: values between them get one colour.
        contrast_.low = contrast_.high;
    }
    for (std::size_t entry = 0; entry < colours_.size(); ++entry) {
        colours_[entry] = colourAt(static_cast<double>(entry) / static_cast<double>(colours_.size() - 1));
    }
    if (look.colourMap == "hilo") {
        colours_.front() = 0xff0000ff;
        colours_.back() = 0xffff0000;
    }
}

std::uint32_t ColourMap::colourAt(double brightness) const {
    const std::size_t spans = stops_.size() - 1;
    const double position = std::pow(brightness, gamma_) * static_cast<double>(spans);
    const std::size_t span = std::min(static_cast<std::size_t>(position), spans - 1);
    return colourBetween(stops_[span], stops_[span + 1], position - static_cast<double>(span));
}

std::uint32_t ColourMap::exactly(double value) const {
    return !coloursObjects_ && value > contrast_.low && value < contrast_.high
               ? colourAt((value - contrast_.low) / (contrast_.high - contrast_.low))
               : (*this)(value);
}

std::uint32_t ColourMap::colourOfObject(double number) const {
    constexpr std::uint32_t kNotChosen = 0xff303030;
    return !chosenObjects_ || chosenObjects_->contains(number) ? colourOfHue(hueOfObject(number))
                                                               : kNotChosen;
}

double ColourMap::hueOfObject(double number) {
    // Steps of the golden ratio round the colour wheel keep objects with close numbers far apart.
    const double turns = std::min(number, 1e12) * 0.6180339887498949;
    return turns - std::floor(turns);
}

std::uint32_t ColourMap::colourOfHue(double hue) {
    constexpr std::array<std::uint32_t, 7> kWheel{0xff5050, 0xf0e040, 0x50e050, 0x40e0e0,
                                                  0x5878ff, 0xe858e8, 0xff5050};
    const double position = hue * (kWheel.size() - 1);
    const std::size_t span = std::min(static_cast<std::size_t>(position), kWheel.size() - 2);
    return colourBetween(kWheel[span], kWheel[span + 1], position - static_cast<double>(span));
}

}  // namespace voxkiln
