#pragma once

#include <cmath>
#include <map>
#include <span>

#include "core/formats/acquisition/stated_grid.h"

namespace voxkiln {

/// What we use of a CZI file's XML.
struct CziMetadata {
    struct Channel {
        std::string name;
        std::optional<Colour> colour;
        Optics optics;
    };

    Spacing spacing;
    std::map<std::int64_t, Channel> channels;
    std::map<std::int64_t, std::string> sceneNames;
    std::int64_t timePoints = 0;  ///< as planned; 0 if it is not stated
    std::int64_t planes = 0;      ///< likewise
    Optics optics;                ///< of a channel that is not listed
    std::map<std::int64_t, StagePosition> sceneMiddles;
    std::optional<double> interval;
    std::vector<double> timeOffsets;
    bool damaged = false;
};

CziMetadata parseCziMetadata(std::span<const std::byte> xml);

/// What we use of a sub-block's own XML.
struct CziTileTags {
    StagePosition middle;
    double date = NAN;  ///< in seconds since 1970
};

CziTileTags parseCziTileTags(std::span<const std::byte> xml);

}  // namespace voxkiln
