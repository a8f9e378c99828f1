#pragma once

#include <string>
#include <vector>

#include "core/formats/movie/movie.h"

// The MP4 file around one H.264 track (ISO/IEC 14496-12 and -15). Debian's only library for that is FFmpeg,
// whose build is under the GPL.

namespace voxkiln {

struct Mp4Track {
    MovieFormat format;
    std::string sequenceParameters;
    std::string pictureParameters;
    std::vector<std::uint64_t> frameBytes;
    std::vector<std::uint64_t> keyFrames;  ///< counted from 1

    /// What comes before the frames. Its length is always the same.
    std::string head() const;
    /// What follows them.
    std::string index() const;
};

std::string bigEndian(std::uint64_t number, int bytes = 4);

}  // namespace voxkiln
