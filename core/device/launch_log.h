#pragma once

#include <deque>
#include <mutex>
#include <utility>

#include "core/device/opencl.h"

namespace voxkiln {

/// The launches whose end has not been seen. A driver may drop one and still run the commands after it, as
/// PoCL does if it cannot link a kernel, so no result may be read before they are all accounted for.
class LaunchLog {
public:
    explicit LaunchLog(bool isKept) : isKept_(isKept) {}

    bool isKept() const { return isKept_; }

    void add(const cl::Event& launch) {
        if (!isKept_) {
            return;
        }
        const std::lock_guard lock(mutex_);
        open_.push_back(launch);
        if (open_.size() >= kMostUnseen) {
            settle();
        }
    }

    /// Throws a cl::Error if one has failed. Call it after the wait for a result.
    void requireNoneFailed() {
        const std::lock_guard lock(mutex_);
        settle();
        if (hasFailure_) {
            isReported_ = true;
            throw cl::Error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a kernel did not run");
        }
    }

    /// For new work, which uses nothing of the work that has been given up.
    void forgetReportedFailure() {
        const std::lock_guard lock(mutex_);
        hasFailure_ = hasFailure_ && !std::exchange(isReported_, false);
    }

    void forgetAll() {
        const std::lock_guard lock(mutex_);
        open_.clear();
        hasFailure_ = isReported_ = false;
    }

private:
    static constexpr std::size_t kMostUnseen = 256;

    void settle() {
        for (; !open_.empty(); open_.pop_front()) {
            const cl_int status = open_.front().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
            if (status > CL_COMPLETE) {
                return;
            }
            hasFailure_ = hasFailure_ || status < CL_COMPLETE;
        }
    }

    bool isKept_;
    std::mutex mutex_;
    std::deque<cl::Event> open_;
    bool hasFailure_ = false;
    bool isReported_ = false;
};

}  // namespace voxkiln
