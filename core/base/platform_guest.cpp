#include "core/base/platform_guest.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

namespace voxkiln {

#ifdef _WIN32

// Ctrl+C has a thread of its own there.
void shieldThreadFromInterruptions() {}

struct HostSignalHandlers::Saved {};

HostSignalHandlers::HostSignalHandlers() = default;

void HostSignalHandlers::reinstate() const {}

// Libraries get a copy of a variable there.
KeptVariable::KeptVariable(const char* name) : name_(name), place_(nullptr) {}
KeptVariable::~KeptVariable() = default;

#else

namespace {

constexpr std::array kHostSignals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGQUIT, SIGPIPE, SIGXFSZ};

/// LLVM's handlers can be told by this flag.
bool runsOnlyOnce(const struct sigaction& action) {
    return (static_cast<unsigned>(action.sa_flags) & static_cast<unsigned>(SA_RESETHAND)) != 0;
}

}  // namespace

void shieldThreadFromInterruptions() {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

struct HostSignalHandlers::Saved {
    std::array<struct sigaction, kHostSignals.size()> actions{};
};

HostSignalHandlers::HostSignalHandlers() : saved_(std::make_unique<Saved>()) {
    for (std::size_t index = 0; index < kHostSignals.size(); ++index) {
        sigaction(kHostSignals[index], nullptr, &saved_->actions[index]);
    }
}

void HostSignalHandlers::reinstate() const {
    struct sigaction current {};
    sigaction(kHostSignals[0], nullptr, &current);
    if (runsOnlyOnce(current) && !runsOnlyOnce(saved_->actions[0])) {
        for (std::size_t index = 0; index < kHostSignals.size(); ++index) {
            sigaction(kHostSignals[index], &saved_->actions[index], nullptr);
        }
    }
}

KeptVariable::KeptVariable(const char* name)
    : name_(name), place_(std::getenv(name)), value_(place_ != nullptr ? place_ : "") {}

KeptVariable::~KeptVariable() {
    // In place too, because setenv is not safe beside other threads.
    if (place_ != nullptr && std::getenv(name_) == place_ && value_ != place_) {
        std::ranges::copy(value_, place_);
    }
}

#endif

HostSignalHandlers::~HostSignalHandlers() = default;

}  // namespace voxkiln
