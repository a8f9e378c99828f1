#include "core/base/platform_signals.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

namespace voxkiln {
namespace {

#ifdef _WIN32

constexpr std::array kInterruptions{SIGINT, SIGTERM};
std::atomic<int> notedSignal = 0;

extern "C" void noteSignal(int signal) {
    std::signal(signal, noteSignal);  // Windows resets the handler
    notedSignal = signal;
}

int waitingSignal() {
    return notedSignal;
}

#else

constexpr std::array kInterruptions{SIGINT, SIGTERM, SIGHUP};
std::atomic<unsigned> ignoredSignals = 0;

int waitingSignal() {
    sigset_t pending;
    sigpending(&pending);
    for (const int signal : kInterruptions) {
        if (sigismember(&pending, signal) == 1 && (ignoredSignals >> signal & 1U) == 0) {
            return signal;
        }
    }
    return 0;
}

#endif

}  // namespace

void holdInterruptions() {
#ifdef _WIN32
    for (const int signal : kInterruptions) {
        if (std::signal(signal, noteSignal) == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
#else
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGXFSZ);  // a limit on file size then shows as a failed write
    for (const int signal : kInterruptions) {
        sigaddset(&held, signal);
        struct sigaction inherited {};
        sigaction(signal, nullptr, &inherited);
        ignoredSignals |= inherited.sa_handler == SIG_IGN ? 1U << signal : 0;
    }
    pthread_sigmask(SIG_BLOCK, &held, nullptr);
#endif
}

bool wasInterrupted() {
    return waitingSignal() != 0;
}

void yieldToInterruption() {
    const int signal = waitingSignal();
    std::signal(signal, SIG_DFL);
#ifndef _WIN32
    sigset_t released;
    sigemptyset(&released);
    sigaddset(&released, signal);
    pthread_sigmask(SIG_UNBLOCK, &released, nullptr);
#endif
    std::raise(signal);
    std::_Exit(EXIT_FAILURE);
}

}  // namespace voxkiln
