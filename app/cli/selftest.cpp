#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/device/kernel_runner.h"
#include "core/device/proofs.h"
#include "core/pipeline/self_test.h"

namespace voxkiln {
namespace {

void testDevice(const DeviceInfo& device) {
    printResult("Device " + std::to_string(device.number) + ": " + device.name + "\n");
    Context context(device, {.triesAnew = true});
    const std::vector<SelfTestResult> results =
        runSelfTest(context, Registry::builtIn(), {}, [](const SelfTestResult& result) {
            printResult(result.passed ? "ok      " + result.operation + "\n"
                                      : "FAILED  " + result.operation + ": " + result.detail + "\n");
        });
    for (const std::string& account : context.kernels().proofs().accounts()) {
        printResult("Set aside: " + account + "\n");
    }
    const auto failed = std::ranges::count(results, false, &SelfTestResult::passed);
    if (failed > 0) {
        throw DeviceError(
            std::to_string(failed) + " of " + std::to_string(results.size()) +
            " operations failed on this device; update its driver, or choose another with --device");
    }
    printResult("All " + std::to_string(results.size()) + " operations passed.\n");
}

}  // namespace

void execute(const SelfTestCommand& command) {
    const DeviceChoice choice = chooseDeviceFor(discoverDevices(), command.device);
    if (!choice.notice.empty()) {
        printMessage(choice.notice.c_str());
    }
    std::ranges::for_each(choice.all(), testDevice);
}

}  // namespace voxkiln
