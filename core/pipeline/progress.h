#pragma once

#include "core/base/job_control.h"

namespace voxkiln {

/// For a piece of a job, whose progress moves that of the whole from `begin` to `end`. `whole` must outlive
/// it.
inline JobControl portionOf(const JobControl& whole, double begin, double end) {
    return {whole.stop, [&whole, begin, end](const Progress& progress) {
                if (whole.onProgress) {
                    whole.onProgress({progress.stage, begin + progress.fraction * (end - begin)});
                }
            }};
}

}  // namespace voxkiln
