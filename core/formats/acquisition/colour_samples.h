#pragma once

#include <string>

#include "core/formats/file_source.h"

namespace voxkiln {

/// Adds a channel that is one sample of a colour picture called `name`; `sample` is R, G, B or A.
inline void addColourSample(FileContents& contents, const std::string& name, char sample) {
    constexpr std::array kWords{"red", "green", "blue", "alpha"};
    const std::size_t place = std::string_view("RGBA").find(sample);
    contents.channelNames.push_back((name.empty() ? "" : name + " ") + kWords.at(place));
    contents.channelColours.emplace_back();
    if (sample != 'A') {
        contents.channelColours.back().emplace()[place] = 255;
    }
}

}  // namespace voxkiln
