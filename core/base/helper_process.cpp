#include "core/base/helper_process.h"

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform_signals.h"

namespace voxkiln {
namespace {

/// Beside a program or the Python module; from the library, in the folder of the programs.
std::filesystem::path helperProgram() {
    const std::filesystem::path folder = codeFolder();
    for (const char* way : {".", VOXKILN_LIBRARY_TO_PROGRAMS}) {
        std::filesystem::path program = folder / way / VOXKILN_HELPER;
        if (std::error_code ignored; std::filesystem::exists(program, ignored)) {
            return program;
        }
    }
    throw Error("the program " VOXKILN_HELPER " is missing from " + quotePath(folder) +
                "; install Voxkiln again");
}

template <class Number>
bool sendNumber(const Connection& to, Number number) {
    return to.send(std::as_bytes(std::span(&number, 1)));
}

template <class Number>
bool receiveNumber(const Connection& from, Number& number) {
    return from.receive(std::as_writable_bytes(std::span(&number, 1)));
}

bool sendText(const Connection& to, const std::string& text) {
    return sendNumber<std::uint64_t>(to, text.size()) && to.send(std::as_bytes(std::span(text)));
}

bool receiveText(const Connection& from, std::string& text) {
    std::uint64_t size = 0;
    if (!receiveNumber(from, size)) {
        return false;
    }
    text.resize(size);
    return from.receive(std::as_writable_bytes(std::span(text)));
}

/// Ends the helper if an answer takes too much work, or nobody waits for it any more.
class Watchdog {
public:
    explicit Watchdog(const Connection& parent)
        : thread_([this, parent](const std::stop_token& stop) {
              for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
                  const std::lock_guard lock(mutex_);
                  if (deadline_ && (processorSeconds() > *deadline_ || !parent.isOpen())) {
                      std::_Exit(EXIT_FAILURE);
                  }
              }
          }) {}

    void allow(std::optional<double> seconds) {
        const std::lock_guard lock(mutex_);
        deadline_ = seconds ? std::optional(processorSeconds() + *seconds) : std::nullopt;
    }

private:
    std::mutex mutex_;
    std::optional<double> deadline_;
    std::jthread thread_;
};

}  // namespace

HelperProcess::HelperProcess() : child_(helperProgram()) {
    // Or else the file that it is asked about would be blamed.
    if (bool ready = false; !receiveNumber(child_.connection(), ready)) {
        throw Error("the program " VOXKILN_HELPER " in " + quotePath(codeFolder()) +
                    " does not start; install Voxkiln again");
    }
}

std::optional<std::string> HelperProcess::ask(const HelperRequest& request) const {
    const Connection& helper = child_.connection();
    std::string answer;
    const bool answered = sendText(helper, request.service) && sendText(helper, request.argument) &&
                          sendNumber(helper, request.processorSeconds) && receiveText(helper, answer);
    return answered ? std::optional(std::move(answer)) : std::nullopt;
}

void serveHelperRequests(const std::function<std::string(const HelperRequest&)>& answer) {
    holdInterruptions();  // Ctrl+C reaches all of a terminal's programs, and is for the parent to act on
    const Connection parent = Connection::toParent();
    sendNumber(parent, true);
    Watchdog watchdog(parent);
    HelperRequest request;
    while (receiveText(parent, request.service) && receiveText(parent, request.argument) &&
           receiveNumber(parent, request.processorSeconds)) {
        watchdog.allow(request.processorSeconds);
        const std::string reply = answer(request);
        watchdog.allow({});
        sendText(parent, reply);
    }
}

}  // namespace voxkiln
