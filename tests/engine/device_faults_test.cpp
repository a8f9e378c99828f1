// A driver, a program cache or a temporary folder that fails: the right result or a clear error.

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <iostream>
#include <set>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/proofs.h"
#include "core/device/transfers.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/workshop.h"
#include "tests/engine/driver_fault.h"
#include "tests/engine/scratch_folder.h"

namespace voxkiln::testing {
namespace {

namespace fs = std::filesystem;
using enum DriverFault::Kind;
using reference::Array;

struct Scenario {
    std::string name;
    std::vector<std::string> steps;
    std::uint64_t budget = 1 << 20;
    Index3 size{6, 10, 12};
    bool isPreview = false;
    ContextOptions options{fs::path()};
};

void PrintTo(const Scenario& scenario, std::ostream* out) {
    *out << scenario.name;
}

std::vector<Scenario> quickScenarios() {
    constexpr Index3 kLarger{12, 20, 24};
    return {
        {"local", {"median size=3 mode=wrap", "gaussian sigma=0.5 dtype=uint8"}, 60'000, kLarger},
        {"pinned", {"maximum size=3"}, 24'000, kLarger, false, {fs::path(), DeviceKind::Gpu}},
        {"mapped", {"zoom factor=1.5", "project"}},
        {"images", {"zoom factor=1.5"}, 1 << 20, {6, 10, 12}, false, {fs::path(), {}, Storage::Image}},
        {"measured", {"maximum size=3", "threshold method=otsu"}, 24'000, kLarger},
        {"table", {"gaussian sigma=1", "statistics"}},
        {"blocks", {"convolve kernel=kernel.tif method=fft"}},
        {"vkfft", {"fft library=vkfft"}},
        {"whole", {"threshold value=30000", "label", "distance"}},
        {"sweep", {"threshold value=30000", "label"}, 24'000, kLarger},
        {"survey", {"threshold value=30000", "label", "measure intensity=source"}},
        {"preview", {"maximum size=3", "threshold method=otsu", "maximum size=3"}, 1 << 20, kLarger, true},
    };
}

/// These have many launches, or plans that take seconds.
std::vector<Scenario> thoroughScenarios() {
    return {
        {"clfft", {"fft library=clfft"}},
        {"bluestein", {"fft library=vkfft"}, 1 << 20, {1, 1, 101}},
        {"deconvolution", {"richardson_lucy psf=kernel.tif iterations=2"}},
        {"staged", std::vector<std::string>(4, "maximum size=9"), 60'000, {30, 30, 30}},
        {"normalized", {"gaussian sigma=1", "normalize", "integral"}},
        {"probes", {"gaussian sigma=1", "ssim other=source"}, 1 << 20, {8, 10, 12}},
        {"host", {"threshold value=20000", "split", "filter_objects"}},
        {"carried", {"expression formula=a*1e-7", "beam_propagation"}, 40'000, {40, 10, 12}},
    };
}

class FaultyDriver : public ::testing::TestWithParam<Scenario> {
protected:
    void TearDown() override {
        context_.reset();
        EXPECT_TRUE(DriverFault::memoryReferences() == referencesAtStart_ || plansByRunningKernels())
            << "device memory has leaked";
    }

    /// VkFFT does so for a prime length. If they fail, it gives no cause, and leaks its tables.
    static bool plansByRunningKernels() { return GetParam().name == "bluestein"; }

    Evaluation compute() {
        Evaluator evaluator(*context_, {GetParam().budget, GetParam().budget});
        const Box whole = Box::of(graph_.result().info.shape);
        if (!GetParam().isPreview) {
            return evaluator.evaluate(graph_.result(), whole);
        }
        // The second fills in from the cache, which must hold nothing that a failure has left unfinished.
        const Box crop = Box::in({}, Box3::at({2, 3, 4}, {5, 6, 7}));
        try {
            evaluator.preview(graph_.step(0), crop, Accuracy::QuickFirst);
        } catch (const OutOfMemory&) {
            EXPECT_TRUE(DriverFault::hasStruck());
        }
        return evaluator.preview(graph_.result(), crop, Accuracy::Exact);
    }

    struct Outcomes {
        std::vector<Evaluation> results;
        std::vector<std::string> errors;
    };

    /// Lets the fault strike at each call in turn. Only `Expected` may be thrown.
    template <class Expected>
    Outcomes strikeEachCall(DriverFault::Kind kind) {
        Outcomes outcomes;
        std::set<std::int64_t> repeated;
        for (std::int64_t spared = 0;; ++spared) {
            const std::int64_t before = DriverFault::memoryReferences();
            {
                const DriverFault fault(*context_, kind, spared);
                try {
                    Evaluation result = compute();
                    if (!DriverFault::hasStruck()) {
                        return outcomes;
                    }
                    outcomes.results.push_back(std::move(result));
                } catch (const Expected& error) {
                    outcomes.errors.emplace_back(error.what());
                }
            }
            EXPECT_EQ(context_->memory().bytesInUse(), 0U) << "after call " << spared;
            context_->memory().trim();
            // A table or a plan that is kept now is not allocated again, so later calls come sooner.
            // Only once for each call, or a leak would never let this end.
            const std::int64_t kept = DriverFault::memoryReferences() - before;
            if (kept > 0 && repeated.insert(spared).second) {
                spared -= std::min(kept, spared + 1);
            }
        }
    }

    void expectAllRight(const std::vector<Evaluation>& results) {
        const Evaluation undisturbed = compute();
        for (const Evaluation& result : results) {
            EXPECT_TRUE(result.table == undisturbed.table);
            EXPECT_TRUE(hasSameBits(result.volume, undisturbed.volume));
        }
    }

    static void expectAllSay(const std::vector<std::string>& errors, const std::string& words) {
        for (const std::string& error : errors) {
            EXPECT_TRUE(error.find(words) != std::string::npos ||
                        (plansByRunningKernels() && error.find("VkFFT cannot plan") != std::string::npos))
                << error;
        }
    }

    std::int64_t referencesAtStart_ = DriverFault::memoryReferences();
    std::optional<Context> context_{std::in_place, chosenDevice(), GetParam().options};
    Graph graph_{registry(), pipelineOf(GetParam().steps),
                 std::make_shared<MemorySource>(
                     randomVolume({.space = GetParam().size}, DType::UInt16, {0.5, 0.2, 0.2})),
                 [](const std::string&) {
                     return std::make_shared<MemorySource>(
                         volumeOf({.space = {3, 3, 3}}, DType::Float32,
                                  [](Frame, const Index3& at) { return 1 + at[kZ] + at[kY] * at[kX]; }));
                 }};
};

// One test, since a context takes long to load its kernels. The first part needs it fresh.
TEST_P(FaultyDriver, GivesTheRightResultOrAClearError) {
    const Outcomes exhausted = strikeEachCall<Error>(AllAllocations);
    EXPECT_GT(exhausted.errors.size(), 3U);
    expectAllSay(exhausted.errors, "memory");
    expectAllRight(exhausted.results);

    const Outcomes hiccups = strikeEachCall<DeviceError>(OneAllocation);
    EXPECT_GT(hiccups.results.size(), 3U);
    EXPECT_EQ(hiccups.errors, std::vector<std::string>());
    expectAllRight(hiccups.results);

    for (const DriverFault::Kind kind : {LostDevice, SilentlyLostDevice}) {
        const Outcomes lost = strikeEachCall<DeviceError>(kind);
        EXPECT_FALSE(lost.errors.empty());
        expectAllSay(lost.errors, "device");
        expectAllRight(lost.results);  // it may be lost when all has been read
    }
}

const auto kScenarioName = [](const auto& named) { return named.param.name; };
INSTANTIATE_TEST_SUITE_P(Quick, FaultyDriver, ::testing::ValuesIn(quickScenarios()), kScenarioName);
INSTANTIATE_TEST_SUITE_P(DISABLED_Thorough, FaultyDriver, ::testing::ValuesIn(thoroughScenarios()),
                         kScenarioName);

::testing::AssertionResult dilatesRightly(Context& context) {
    const Volume input = randomVolume({.space = {4, 5, 6}}, DType::UInt16);
    return agrees(Array::of(evaluate(context, graphOf(input, {"maximum size=3"}).result()).volume),
                  reference::windowFilter(Array::of(input), {3, 3, 3}, {}, reference::maximumOf));
}

TEST(FailedBuild, IsReportedWithItsLogAndTriedAgainNextTime) {
    Context context(chosenDevice(), {fs::path()});
    const Volume input = rowOf(DType::UInt16, {1, 5, 9});
    const Graph graph = graphOf(input, {"threshold value=4"});
    {
        const DriverFault fault(context, OneBuild, 0);
        EXPECT_TRUE(
            failsWith<DeviceError>("choose another device\n", [&] { evaluate(context, graph.result()); }));
    }
    EXPECT_EQ(context.memory().bytesInUse(), 0U);
    EXPECT_TRUE(hasSameBits(evaluate(context, graph.result()).volume, rowOf(DType::UInt8, {0, 1, 1})));
}

TEST(FailedBuild, OfAVariantIsTriedOnceMoreBeforeThatIsSetAside) {
    Context context(chosenDevice(), {fs::path()});
    const DriverFault fault(context, OneBuild, 0);
    EXPECT_TRUE(dilatesRightly(context));
    EXPECT_TRUE(DriverFault::hasStruck());
    EXPECT_TRUE(context.kernels().proofs().accounts().empty());
}

class SharedPrograms : public ::testing::Test {
protected:
    /// Runs a kernel that is quick to compile, and says whether it had to be.
    static bool compilesWith(const fs::path& cache) {
        Context context(chosenDevice(), {cache});
        std::int32_t value = 0;
        const DeviceBuffer buffer = context.memory().allocateBytes(sizeof value);
        context.kernels().run(
            {.name = "store",
             .generate =
                 [] { return std::string("KERNEL store(int4 origin, __global int* out) { *out = 42; }"); }},
            {{1, 1, 1}, 1}, {buffer});
        context.transfers().read(buffer, std::as_writable_bytes(std::span(&value, 1)));
        EXPECT_EQ(value, 42);
        return context.kernels().counts().compiled == 1;
    }

    fs::path binary() const { return fs::directory_iterator(folder_.path())->path(); }

    ScratchFolder folder_;
};

TEST_F(SharedPrograms, ACorruptFileIsReplaced) {
    ASSERT_TRUE(compilesWith(folder_.path()));
    std::string flipped = readSmallFile(binary(), 1 << 28);
    flipped[flipped.size() / 2] ^= 1;
    const std::string foreign = "whole, but not a program";
    for (const std::string& content : {std::string(), flipped, digest(foreign) + foreign}) {
        writeFileAtomically(binary(), content);
        EXPECT_TRUE(compilesWith(folder_.path()));
    }
    EXPECT_FALSE(compilesWith(folder_.path()));
}

// Permissions would not stop root.
TEST_F(SharedPrograms, ACacheThatCannotBeWrittenOnlyCostsTime) {
    ASSERT_TRUE(compilesWith(folder_.path()));
    const fs::path file = binary();
    EXPECT_TRUE(compilesWith(file / "below a file"));
    fs::remove(file);
    fs::create_directory(file);
    EXPECT_TRUE(compilesWith(folder_.path()));
    EXPECT_EQ(folder_.fileCount(), 1);
}

TEST_F(SharedPrograms, TwoProcessesShareOneCache) {
    constexpr const char* kVariable = "VOXKILN_TEST_SHARED_CACHE";
    if (const auto shared = environmentVariable(kVariable)) {
        // Each keeps reading, removing and writing the one file.
        for (int round = 0; round < 4; ++round) {
            if (!compilesWith(*shared)) {
                for (const fs::directory_entry& entry : fs::directory_iterator(*shared)) {
                    if (std::error_code ignored; entry.path().extension() == ".bin") {
                        fs::remove(entry, ignored);
                    }
                }
            }
        }
        return;
    }
    std::string program = fs::read_symlink("/proc/self/exe");
    std::string filter = "--gtest_filter=SharedPrograms.TwoProcessesShareOneCache";
    std::string setting = kVariable + ("=" + folder_.path().string());
    const std::array<char*, 3> arguments{program.data(), filter.data(), nullptr};
    std::vector<char*> variables{setting.data()};
    for (char** variable = environ; *variable != nullptr; ++variable) {
        variables.push_back(*variable);
    }
    variables.push_back(nullptr);
    std::array<pid_t, 2> children{};
    for (pid_t& child : children) {
        ASSERT_EQ(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), variables.data()),
                  0);
    }
    for (const pid_t child : children) {
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
    }
    compilesWith(folder_.path());
    EXPECT_FALSE(compilesWith(folder_.path()));
    EXPECT_EQ(folder_.fileCount(), 1);
}

/// Jobs with no RAM for their stages, and a temporary folder of their own.
class Spilling : public ::testing::Test {
protected:
    Spilling() {
        // The driver may need the real folder to compile.
        thresholded_ = compute(optional_);
        labelled_ = compute(needed_);
        setenv("TMPDIR", folder_.path().c_str(), 1);
    }
    void TearDown() override {
        setenv("TMPDIR", real_.c_str(), 1);
        EXPECT_EQ(nativeContext().memory().bytesInUse(), 0U);
    }

    static Volume compute(const Graph& graph) {
        return Evaluator(nativeContext(), {24'000, 0})
            .evaluate(graph.result(), Box::of(graph.result().info.shape))
            .volume;
    }

    fs::path real_ = fs::temp_directory_path();
    ScratchFolder folder_;
    Volume input_ = randomVolume({.space = {12, 20, 24}}, DType::UInt16);
    Graph optional_ = graphOf(input_, {"maximum size=3", "threshold method=otsu"});
    Graph needed_ = graphOf(input_, {"threshold value=30000", "label"});
    Volume thresholded_;
    Volume labelled_;
};

TEST_F(Spilling, LeavesNothingEvenWhileItRuns) {
    int looks = 0;
    const Evaluation result =
        Evaluator(nativeContext(), {24'000, 0})
            .evaluate(needed_.result(), Box::of(input_.info().shape), {.onProgress = [&](const Progress&) {
                          ++looks;
                          EXPECT_EQ(folder_.fileCount(), 0);
                      }});
    EXPECT_GT(looks, 2);
    EXPECT_TRUE(hasSameBits(result.volume, labelled_));
}

TEST_F(Spilling, WithoutAFolderAStageIsComputedAgainOrRefused) {
    // No file can be made, even by root, in a folder whose path leaves no room for a name.
    fs::path deep = folder_.path();
    for (std::size_t left = PATH_MAX - 8 - deep.native().size(); left > 1;) {
        const std::size_t length = std::min<std::size_t>(left - 1, 200);
        deep /= std::string(length, 'd');
        left -= length + 1;
    }
    fs::create_directories(deep);
    for (const fs::path& unusable : {folder_.path() / "missing", deep}) {
        setenv("TMPDIR", unusable.c_str(), 1);
        EXPECT_TRUE(hasSameBits(compute(optional_), thresholded_));
        EXPECT_TRUE(failsWith<Error>("set TMPDIR to a disk with room", [&] { compute(needed_); }));
    }
}

TEST_F(Spilling, AFolderThatFillsUpIsNamed) {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit full{2000, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    for (const Graph* graph : {&optional_, &needed_}) {
        setrlimit(RLIMIT_FSIZE, &full);
        const auto failed =
            failsWith<FileError>("temporary folder " + quotePath(folder_.path()), [&] { compute(*graph); });
        setrlimit(RLIMIT_FSIZE, &before);
        EXPECT_TRUE(failed);
    }
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(folder_.fileCount(), 0);
}

TEST(Loader, LeavesTheWholeListOfDriversForChildProcesses) {
    // A new process, because the drivers are looked for only once.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto printList = [] {
        setenv("OCL_ICD_FILENAMES", "first.so:second.so", 1);
        discoverDevices();
        std::cerr << environmentVariable("OCL_ICD_FILENAMES").value_or("") << '\n';
        std::_Exit(0);
    };
    EXPECT_EXIT(printList(), ::testing::ExitedWithCode(0), "first.so:second.so");
}

}  // namespace
}  // namespace voxkiln::testing
