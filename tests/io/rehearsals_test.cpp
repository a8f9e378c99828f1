#include "core/pipeline/rehearsals.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/device/device_choice.h"
#include "core/device/program_folder.h"
#include "core/pipeline/evaluator.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

std::ptrdiff_t programsAndVerdicts() {
    return std::distance(std::filesystem::directory_iterator(userProgramFolder()), {});
}

TEST(Rehearsals, LeaveNothingToPrepareButTheFirstStep) {
    const DeviceInfo device = chooseDevice(discoverDevices(), DeviceWishes::fromSystem()).device;
#ifdef _WIN32
    const std::string variable = "LOCALAPPDATA";
#else
    const std::string variable = "XDG_CACHE_HOME";
#endif
    const std::string before = environmentVariable(variable).value_or("");
    const std::filesystem::path cache = std::filesystem::path(::testing::TempDir()) /
                                        ("rehearsals-" + std::to_string(std::random_device()()));
    setEnvironmentVariable(variable, pathToUtf8(cache));

    const Registry registry = Registry::builtIn();
    Volume stack(VolumeInfo::of({.space = {9, 40, 50}}, DType::UInt16));
    std::ranges::fill(stack.bytes(), std::byte{1});
    const auto source = std::make_shared<MemorySource>(stack);
    const Pipeline pipeline{{parseStep(registry, "maximum"), parseStep(registry, "gaussian")}};
    Rehearsals rehearsals(registry, device);
    rehearsals.addSteps(pipeline, Graph(registry, pipeline, source));
    while (rehearsals.isBusy()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    const auto addsToTheCache = [&](const Step& step) {
        const std::ptrdiff_t files = programsAndVerdicts();
        Context context(device);
        Evaluator(context, MemoryBudget::forDevice(device))
            .evaluate(Graph(registry, {{step}}, source).result(), Box::of(stack.info().shape));
        return programsAndVerdicts() > files;
    };
    EXPECT_FALSE(addsToTheCache(pipeline.steps[1]));
    EXPECT_TRUE(addsToTheCache(pipeline.steps[0]));

    Rehearsals later(registry, device);
    later.addSteps(pipeline, Graph(registry, pipeline, source));
    EXPECT_FALSE(later.isBusy());
    setEnvironmentVariable(variable, before);
    std::filesystem::remove_all(cache);
}

}  // namespace
}  // namespace voxkiln
