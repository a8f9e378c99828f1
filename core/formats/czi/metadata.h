#pragma once

#include <map>
#include <span>

#include "core/volume/volume.h"

namespace voxkiln {

/// What we use of a CZI file's XML.
struct CziMetadata {
    struct Channel {
        std::string name;
        std::optional<Colour> colour;
    };

    Spacing spacing;
    std::map<std::int64_t, Channel> channels;
    std::map<std::int64_t, std::string> sceneNames;
    std::int64_t timePoints = 0;  ///< as planned; 0 if it is not stated
    std::int64_t planes = 0;      ///< likewise
    bool damaged = false;
};

CziMetadata parseCziMetadata(std::span<const std::byte> xml);

}  // namespace voxkiln
