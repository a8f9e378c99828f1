#include "app/python/native/job.h"

namespace voxkiln::python {

Job::Job(Work work) : work_(std::move(work)) {
    ended_ = std::async(std::launch::async, [this] {
        shieldThreadFromInterruptions();
        return work_({stop_.get_token(), [this](const Progress& progress) {
                          const std::lock_guard lock(mutex_);
                          progress_ = progress;
                      }});
    });
}

Job::~Job() {
    cancel();
    ended_.wait();
}

bool Job::wait(double seconds) const {
    const bool ended = ended_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
    handlers_.reinstate();
    return ended;
}

Progress Job::progress() const {
    const std::lock_guard lock(mutex_);
    return progress_;
}

}  // namespace voxkiln::python
