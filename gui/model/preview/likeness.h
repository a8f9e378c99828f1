#pragma once

#include "gui/model/preview/preview_engine.h"

namespace voxkiln {

struct Likeness {
    double psnr = 0;             ///< in dB
    std::optional<double> ssim;  ///< not for a crop that is thinner than its window
};

/// Of the preview's selected channel to the same box of `reference`, whose values there are the data range.
/// `result` describes the whole of what was previewed. Throws UsageError if the reference does not fit it.
Likeness measureLikeness(const Registry& registry, Evaluator& evaluator, const Preview& preview,
                         const VolumeInfo& result, const Source& reference, const JobControl& control);

}  // namespace voxkiln
