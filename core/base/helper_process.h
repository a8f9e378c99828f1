#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/base/platform_process.h"

// The program voxkiln-helper runs the libraries and compilers that may crash or never return.

namespace voxkiln {

struct HelperRequest {
    std::string service;
    std::string argument;
    /// The helper gives up after so much work. Waiting for a slow disk does not count.
    double processorSeconds = 0;
};

/// A running voxkiln-helper. One thread at a time may use it.
class HelperProcess {
public:
    /// Throws Error if the program is missing or cannot be started.
    HelperProcess();

    /// Nothing if the helper has crashed or given up. It is then of no more use.
    std::optional<std::string> ask(const HelperRequest& request) const;
    bool isOurs() const { return child_.isOurs(); }

private:
    ChildProcess child_;
};

/// The helper's side: answers requests until the program that started it has gone.
void serveHelperRequests(const std::function<std::string(const HelperRequest&)>& answer);

}  // namespace voxkiln
