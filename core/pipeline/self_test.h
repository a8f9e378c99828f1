#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/device/context.h"
#include "core/ops/registry.h"

namespace voxkiln {

struct SelfTestResult {
    std::string operation;
    bool passed = false;
    std::string detail;  ///< why it failed
};

SelfTestResult testOperation(Context& context, const Registry& registry, const Operation& operation,
                             const std::stop_token& stop = {});

/// Runs every operation on the device against known answers. A failure in one does not stop the others.
/// `onResult` hears of each as it finishes.
std::vector<SelfTestResult> runSelfTest(Context& context, const Registry& registry,
                                        const JobControl& control = {},
                                        const std::function<void(const SelfTestResult&)>& onResult = {});

}  // namespace voxkiln
