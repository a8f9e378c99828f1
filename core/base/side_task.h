#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <stop_token>
#include <thread>
#include <utility>

#include "core/base/error.h"
#include "core/base/platform_process.h"

namespace voxkiln {

inline std::atomic<int> runningSideTasks = 0;

/// Work on a thread that nobody has to wait for, such as a call into a compiler, which cannot be stopped. It
/// may outlive its owner, so it must own all that it uses.
template <class Result>
class SideTask {
public:
    template <class Work>
    explicit SideTask(Work work) {
        std::packaged_task<Result()> task(std::move(work));
        result_ = task.get_future();
        ++runningSideTasks;
        thread_ = std::thread([task = std::move(task)]() mutable {
            std::exchange(task, {})();
            --runningSideTasks;
        });
    }
    ~SideTask() {
        if (isDone()) {
            thread_.join();
        } else {
            guardExit();
            thread_.detach();
        }
    }
    SideTask(const SideTask&) = delete;
    SideTask& operator=(const SideTask&) = delete;

    bool isDone() const { return !result_.valid() || endsIn({}); }
    /// Throws Cancelled.
    bool endsWithin(std::chrono::duration<double> patience, const std::stop_token& stop) const {
        const auto start = std::chrono::steady_clock::now();
        while (!endsIn(std::chrono::milliseconds(20))) {
            if (stop.stop_requested() || std::chrono::steady_clock::now() - start > patience) {
                guardExit();
                return stop.stop_requested() ? throw Cancelled() : false;
            }
        }
        return true;
    }
    /// Waits for the result, or throws what the work threw. Only once.
    Result take() { return result_.get(); }

private:
    bool endsIn(std::chrono::milliseconds time) const {
        return result_.wait_for(time) == std::future_status::ready;
    }
    static void guardExit() {
        skipCleanUpAtExitIf([] { return runningSideTasks > 0; });
    }

    std::future<Result> result_;
    std::thread thread_;
};

}  // namespace voxkiln
