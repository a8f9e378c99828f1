#pragma once

#include "core/formats/nd2/file.h"

namespace voxkiln {

/// Which of an ND2 file's frames make one series.
struct Nd2Sequence {
    std::int64_t first = 0;
    std::int64_t timeStride = 0;
    std::int64_t planeStride = 0;

    std::int64_t frameAt(std::int64_t t, std::int64_t z) const {
        return first + t * timeStride + z * planeStride;
    }
};

/// Follows the experiment's loops, and fills in T, Z, the z step, the series and notices. `recorded` is the
/// number of frames that the file claims. Throws FileError if a frame is missing.
Nd2Sequence readNd2Loops(const Nd2File& file, std::int64_t recorded, int series, FileContents& contents);

}  // namespace voxkiln
