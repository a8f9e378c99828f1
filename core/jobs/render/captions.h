#pragma once

#include "core/jobs/render/canvas.h"

namespace voxkiln {

/// Writes on one panel of a figure, in letters that grow with it.
class Captions {
public:
    explicit Captions(Canvas& panel);

    /// At the bottom right. `pixelSize` is in micrometres if `calibrated`, else in voxels.
    void addScaleBar(double pixelSize, bool calibrated);
    /// At the top right.
    void addClock(const Timing& timing, std::int64_t t, std::int64_t timePoints);
    /// At the top left, below earlier ones.
    void addName(const std::string& name, std::uint32_t colour);

private:
    Canvas& panel_;
    double size_;
    double margin_;
    int names_ = 0;
};

/// Such as "2.5 s" or "3 min 20 s", in units that suit the whole movie. Without known times it is "t = 7".
std::string formatMovieTime(const Timing& timing, std::int64_t t, std::int64_t timePoints);

}  // namespace voxkiln
