#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/ops/render/channel_look.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// Adds two colours byte by byte, as light adds up, and stops each at 255.
inline std::uint32_t addLight(std::uint32_t a, std::uint32_t b) {
    const std::uint32_t lowBits = (a & 0x7f7f7f7fU) + (b & 0x7f7f7f7fU);
    const std::uint32_t carries = ((a & b) | ((a | b) & lowBits)) & 0x80808080U;
    return (lowBits ^ ((a ^ b) & 0x80808080U)) | (carries >> 7U) * 0xffU;
}

/// An opaque colour that is so large a `part` of the way from one to the other.
std::uint32_t colourBetween(std::uint32_t from, std::uint32_t to, double part);

/// Turns voxel values into colours.
class ColourMap {
public:
    struct Choice {
        std::string name;
        std::string label;
    };

    static std::vector<Choice> choices();
    /// Whether `name` is one of the choices, or "#rrggbb" for a ramp from black to that colour.
    static bool exists(const std::string& name);
    /// The file's own colour for the channel if it has one, else a colour that blends well with the others.
    static std::string defaultFor(const VolumeInfo& stack, std::int64_t channel);
    /// A look that draws 0 black, and differences of up to `largest` blue or orange by their sign.
    static ChannelLook lookOfDifferences(double largest);

    /// Where on the colour wheel an object lies, from 0 up to 1.
    static double hueOfObject(double number);
    static std::uint32_t colourOfHue(double hue);

    explicit ColourMap(const ChannelLook& look);

    /// 0xffRRGGBB. The two end colours are kept for values at or past the ends. NaN is drawn as the lowest.
    std::uint32_t operator()(double value) const {
        if (coloursObjects_) {
            return value >= 1 ? colourOfObject(value) : 0xff000000;
        }
        if (value >= contrast_.high) {
            return colours_.back();
        }
        return value > contrast_.low
                   ? colours_[1 + static_cast<std::size_t>((value - contrast_.low) * scale_)]
                   : colours_.front();
    }
    /// The same without a table, which is slower.
    std::uint32_t exactly(double value) const;

private:
    std::uint32_t colourAt(double brightness) const;
    std::uint32_t colourOfObject(double number) const;

    std::array<std::uint32_t, 2048> colours_{};
    Interval contrast_;
    double scale_;
    double gamma_;
    std::vector<std::uint32_t> stops_;
    bool coloursObjects_;
    ChosenObjects chosenObjects_;
};

}  // namespace voxkiln
