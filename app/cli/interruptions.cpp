#include "app/cli/interruptions.h"

#include <condition_variable>
#include <mutex>
#include <optional>

#include "core/base/platform_signals.h"

namespace voxkiln {
namespace {

// Signals belong to the process, and so does this.
std::mutex interruptionMutex;
std::optional<std::stop_source> interruptedJob;

}  // namespace

std::jthread watchInterruptions() {
    holdInterruptions();
    return std::jthread([](const std::stop_token& done) {
        std::unique_lock lock(interruptionMutex);
        std::condition_variable_any sleep;
        while (!sleep.wait_for(lock, done, std::chrono::milliseconds(20), wasInterrupted)) {
            if (done.stop_requested()) {
                return;
            }
        }
        if (!interruptedJob) {
            yieldToInterruption();
        }
        interruptedJob->request_stop();
    });
}

std::stop_token stopOnInterruption() {
    const std::lock_guard lock(interruptionMutex);
    return (interruptedJob ? *interruptedJob : interruptedJob.emplace()).get_token();
}

}  // namespace voxkiln
