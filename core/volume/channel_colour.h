#pragma once

#include "core/volume/volume.h"

namespace voxkiln {

/// The file's own colour; else white for a lone channel, magenta and green for two, and a fixed series for
/// more. Of two, the one with the shorter wavelength is green.
inline Colour colourOfChannel(const VolumeInfo& info, std::int64_t channel) {
    constexpr Colour kWhite{255, 255, 255};
    constexpr std::array<Colour, 2> kPair{{{255, 0, 255}, {0, 255, 0}}};
    constexpr std::array<Colour, 6> kSeries{
        {{0, 255, 255}, {255, 0, 255}, {255, 255, 0}, {0, 0, 255}, {0, 255, 0}, {255, 0, 0}}};
    const bool startsGreen =
        info.shape.c == 2 && info.optics[0].emission && info.optics[0].emission < info.optics[1].emission;
    const Colour usual = info.shape.c == 1   ? kWhite
                         : info.shape.c == 2 ? kPair.at(startsGreen ? 1 - channel : channel)
                                             : kSeries.at(channel % kSeries.size());
    return info.channelColours.empty() ? usual : info.channelColours.at(channel).value_or(usual);
}

}  // namespace voxkiln
