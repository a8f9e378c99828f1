#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "core/base/error.h"

namespace voxkiln {

struct Progress {
    std::string stage;    ///< such as "Measuring threshold" or "Filtering"
    double fraction = 0;  ///< of the whole job, 0 to 1
};

/// Lets a caller watch and stop a long job. `onProgress` is called on the thread that runs the job.
struct JobControl {
    std::stop_token stop;
    std::function<void(const Progress&)> onProgress;

    void throwIfCancelled() const {
        if (stop.stop_requested()) {
            throw Cancelled();
        }
    }
};

}  // namespace voxkiln
