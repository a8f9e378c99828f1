#pragma once

#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/nd2/file.h"

namespace voxkiln {

/// Which of an ND2 file's frames make one series, and what the experiment planned for it.
struct Nd2Sequence {
    std::int64_t first = 0;
    std::int64_t timeStride = 0;
    std::int64_t planeStride = 0;
    StagePosition point;          ///< in the list of positions
    double heightAboveFirst = 0;  ///< of that list
    bool runsDown = false;
    std::optional<double> interval;

    std::int64_t frameAt(std::int64_t t, std::int64_t z) const {
        return first + t * timeStride + z * planeStride;
    }
};

/// Follows the experiment's loops, and fills in T, Z, the z step, the series and notices. `recorded` is the
/// number of frames that the file claims. Throws FileError if a frame is missing.
Nd2Sequence readNd2Loops(const Nd2File& file, std::int64_t recorded, int series, FileContents& contents);

}  // namespace voxkiln
