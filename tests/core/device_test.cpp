#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/device/device_choice.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/segment/threshold.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

namespace fs = std::filesystem;
using reference::Array;

class Choosing : public ::testing::Test {
protected:
    Choosing() {
        add(0, DeviceKind::Cpu, "cpu", 64, true);
        add(1, DeviceKind::Gpu, "integrated", 32, true);
        add(2, DeviceKind::Gpu, "small card", 4, false);
        add(2, DeviceKind::Gpu, "large card", 16, false);
        wishes_.gputoolsVariable = [this](const std::string& name) {
            return variables_.contains(name) ? std::optional(variables_.at(name)) : std::nullopt;
        };
    }

    void add(int platform, DeviceKind kind, const std::string& name, std::uint64_t memory, bool shares) {
        list_.devices.push_back({.number = static_cast<int>(list_.devices.size()),
                                 .platform = platform,
                                 .id = name,
                                 .name = name,
                                 .kind = kind,
                                 .memoryBytes = memory,
                                 .sharesHostMemory = shares});
    }

    std::string choice() const {
        const DeviceChoice chosen = chooseDevice(list_, wishes_);
        return chosen.device.name + " by " + chosen.decidedBy;
    }

    DeviceList list_;
    DeviceWishes wishes_;
    std::map<std::string, std::string> variables_;
};

TEST_F(Choosing, EachWishBeatsTheWeakerOnes) {
    EXPECT_EQ(choice(), "large card by the best GPU");
    variables_["gputools_id_platform"] = "1";
    EXPECT_EQ(choice(), "integrated by gputools_id_platform");
    wishes_.gputoolsFile = "# my card\r\nID_platform = 2\r\nid_device: 0 ; the first\r\n";
    EXPECT_EQ(choice(), "small card by ~/.gputools");
    wishes_.preference = "integrated";
    EXPECT_EQ(choice(), "integrated by the saved preference");
    wishes_.environment = " 0 ";
    EXPECT_EQ(choice(), "cpu by VOXKILN_DEVICE");
    wishes_.option = "3";
    EXPECT_EQ(choice(), "large card by --device");
}

TEST_F(Choosing, WindowsOwnLayerComesAfterAnyRealDriverForAGpu) {
    list_.devices.resize(2);
    add(2, DeviceKind::Gpu, "OpenCLOn12 / card", 128, false);
    add(2, DeviceKind::Cpu, "OpenCLOn12 / Microsoft Basic Render Driver", 128, true);
    EXPECT_EQ(choice(), "integrated by the best GPU");
    list_.devices[1].unusableBecause = "it is off";
    EXPECT_EQ(choice(), "OpenCLOn12 / card by the best GPU");
    list_.devices[2].unusableBecause = "it is off";
    EXPECT_EQ(choice(), "cpu by the best CPU");
}

TEST_F(Choosing, GputoolsCanAskForTheCpu) {
    variables_["gputools_use_gpu"] = "0";
    EXPECT_EQ(choice(), "cpu by gputools_use_gpu");
}

TEST_F(Choosing, AStaleSettingIsPassedOverOutLoud) {
    wishes_.preference = "sold card";
    wishes_.gputoolsFile = "id_platform = 7";
    EXPECT_EQ(
        chooseDevice(list_, wishes_).notice,
        "The saved device 'sold card' is not available. The settings in ~/.gputools name no usable device. "
        "Using large card.");
}

TEST_F(Choosing, AnExplicitWishIsNeverPassedOver) {
    wishes_.option = "4";
    EXPECT_TRUE(failsWith<UsageError>("from 0 to 3", [&] { choice(); }));
    wishes_.option = "3";
    list_.devices[3].unusableBecause = "it is old";
    EXPECT_TRUE(failsWith<DeviceError>("it is old", [&] { choice(); }));
    list_.devices.clear();
    EXPECT_TRUE(failsWith<DeviceError>("install", [&] { choice(); }));
}

TEST_F(Choosing, TakesSeveralInTheOrderGiven) {
    const auto names = [&] {
        std::vector<std::string> found;
        std::ranges::transform(chooseDevice(list_, wishes_).all(), std::back_inserter(found),
                               &DeviceInfo::name);
        return join(found, ", ");
    };
    wishes_.morePreferred = {"small card", "sold card", "large card", "small card"};
    EXPECT_EQ(names(), "large card, small card");
    EXPECT_EQ(chooseDevice(list_, wishes_).notice,
              "The saved device 'sold card' is not available. Using large card and small card.");
    wishes_.environment = "1";
    EXPECT_EQ(names(), "integrated");
    wishes_.option = "3, 0 ,2";
    EXPECT_EQ(names(), "large card, cpu, small card");
    for (const auto& [typed, words] : std::map<std::string, std::string>{{"1,1", "device 1 twice"},
                                                                         {"0,9", "has '9'"},
                                                                         {"0,", "has ''"},
                                                                         {"0 1", "commas"},
                                                                         {"", "names no"}}) {
        wishes_.option = typed;
        EXPECT_TRUE(failsWith<UsageError>(words, names));
    }
}

TEST_F(Choosing, GputoolsFileReadsTheSameHoweverItWasSaved) {
    for (const char* text :
         {"id_platform=2\rid_device=0\r", "[DEFAULT]\n ID_Platform\t: \"2\" \r\n\nid_device = 0.0",
          "use_gpu = Yes\nid_platform\xC2\xA0= '2'\nid_device = 00 # small\n"}) {
        wishes_.gputoolsFile = text;
        EXPECT_EQ(choice(), "small card by ~/.gputools") << text;
        EXPECT_EQ(chooseDevice(list_, wishes_).notice, "");
    }
}

TEST_F(Choosing, ASlipInTheGputoolsFileIsNamed) {
    for (const auto& [text, words] : std::map<std::string, std::string>{
             {"id_platfrom = 2", "unknown key 'id_platfrom'; did you mean 'id_platform'?"},
             {"id_device = 0,5", "id_device is '0,5', not a whole number"},
             {"id_device 1", "the line 'id_device 1'"}}) {
        wishes_.gputoolsFile = text;
        const DeviceChoice chosen = chooseDevice(list_, wishes_);
        EXPECT_NE(chosen.notice.find(words), std::string::npos) << chosen.notice;
        EXPECT_EQ(chosen.decidedBy, "the best GPU");
    }
}

TEST(EveryDevice, BlursOneBrightVoxelAsTheReferenceDoes) {
    const Array point = Array::from({31, 33, 35}, [](const Index3& at) {
        return at == Index3{15, 16, 17} ? 1000 : 0;
    });
    const Volume input = volumeOf(point, DType::Float32);
    const Array expected = reference::gaussian(point, {2, 3, 1.5});
    const DeviceList list = discoverDevices();
    ASSERT_FALSE(list.devices.empty());
    for (const DeviceInfo& device : list.devices) {
        if (device.unusableBecause.empty()) {
            Context context(device, {fs::path()});
            const DeviceArray onDevice = context.memory().allocate(DType::Float32, point.size);
            context.transfers().upload(onDevice, input.bytes());
            Volume result(input.info());
            context.transfers().download(gaussian(context, onDevice, {2, 3, 1.5}), result.bytes());
            EXPECT_TRUE(agrees(Array::of(result), expected, 1e-5 * expected.largestMagnitude()))
                << device.name;
        }
    }
}

KernelSpec storing(const std::string& expression) {
    return {.name = "store", .defines = {{"VALUE", expression}}, .generate = [] {
                return std::string("KERNEL store(int4 origin, __global int* out) { *out = VALUE; }");
            }};
}

std::int32_t storedBy(Context& context, const KernelSpec& spec) {
    std::int32_t value = 0;
    const DeviceBuffer buffer = context.memory().allocateBytes(sizeof value);
    context.kernels().run(spec, {{1, 1, 1}, 1}, {buffer});
    context.transfers().read(buffer, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

TEST(Programs, ABuildFailureShowsTheLogAndAffectsNoOtherKernel) {
    EXPECT_TRUE(
        failsWith<DeviceError>("no_such_name", [] { storedBy(nativeContext(), storing("no_such_name")); }));
    EXPECT_EQ(storedBy(nativeContext(), storing("6 * 7")), 42);
}

TEST(Programs, AreCompiledOnceAndAgainIfTheirFileIsDamagedOrTheDriverChanges) {
    const fs::path folder = TemporaryFile(fs::temp_directory_path()).path();
    const auto compilesIn = [&](const DeviceInfo& device) {
        Context context(device, {folder});
        EXPECT_EQ(storedBy(context, storing("6 * 7")) + storedBy(context, storing("6 * 7")), 84);
        EXPECT_EQ(context.kernels().counts().compiled + context.kernels().counts().loadedFromDisk, 1);
        return context.kernels().counts().compiled == 1;
    };
    DeviceInfo device = chosenDevice();
    EXPECT_TRUE(compilesIn(device));
    EXPECT_FALSE(compilesIn(device));
    const fs::path binary = fs::directory_iterator(folder)->path();
    fs::resize_file(binary, fs::file_size(binary) / 2);
    EXPECT_TRUE(compilesIn(device));
    device.driverVersion += " updated";
    EXPECT_TRUE(compilesIn(device));
    fs::remove_all(folder);
}

TEST(Programs, OnlyThoseUsedLastStayLoaded) {
    Context context(chosenDevice(), {.programCache = fs::path(), .loadedPrograms = 2});
    const auto builds = [&](int value) {
        const std::int64_t before = context.kernels().counts().compiled;
        EXPECT_EQ(storedBy(context, storing(std::to_string(value))), value);
        return context.kernels().counts().compiled > before;
    };
    EXPECT_TRUE(builds(1));
    EXPECT_TRUE(builds(2));
    EXPECT_FALSE(builds(1));
    EXPECT_TRUE(builds(3));
    EXPECT_FALSE(builds(1));
    EXPECT_TRUE(builds(2));
}

TEST(Programs, AQueuedLaunchOutlivesItsProgram) {
    Context context(chosenDevice(), {.programCache = fs::path(), .loadedPrograms = 1});
    std::vector<DeviceBuffer> buffers;
    for (std::int32_t launch = 0; launch < 6; ++launch) {
        buffers.push_back(context.memory().allocateBytes(sizeof launch));
        context.kernels().run(storing(std::to_string(1 + launch % 3)), {{1, 1, 1}, 1}, {buffers.back()});
    }
    for (std::int32_t launch = 0; launch < 6; ++launch) {
        std::int32_t value = 0;
        context.transfers().read(buffers[launch], std::as_writable_bytes(std::span(&value, 1)));
        EXPECT_EQ(value, 1 + launch % 3);
    }
}

TEST(Programs, DraggingASizeNeverWaitsForTheCompiler) {
    Context context(chosenDevice(), {fs::path()});
    Evaluator evaluator(context, MemoryBudget::forDevice(context.device()));
    const Volume input = randomVolume({.space = {6, 20, 20}}, DType::UInt16);
    const auto awaitedAfter = [&](const std::string& step) {
        evaluator.preview(graphOf(input, {step}).result(), Box::of(input.info().shape), Accuracy::Exact);
        return context.kernels().counts().awaited;
    };
    const std::int64_t forGaussian = awaitedAfter("gaussian sigma=1");
    EXPECT_GT(forGaussian, 0);
    EXPECT_EQ(awaitedAfter("gaussian sigma=7.3 mode=wrap"), forGaussian);
    EXPECT_EQ(awaitedAfter("gaussian sigma=0"), forGaussian);
    const std::int64_t forMedian = awaitedAfter("median size=7");
    EXPECT_EQ(awaitedAfter("median size=9"), forMedian);
}

TEST(Pool, ReusesMemoryAndKeepsToItsLimit) {
    Context context(chosenDevice());
    MemoryPool& pool = context.memory();
    pool.setLimit(1000);
    const DeviceBlock* first = pool.allocateBytes(600).get();
    const DeviceBuffer second = pool.allocateBytes(590);
    EXPECT_EQ(second.get(), first);
    EXPECT_TRUE(failsWith<OutOfMemory>("available", [&] { pool.allocateBytes(500); }));
    EXPECT_EQ(pool.bytesInUse(), 600U);
}

TEST(Arrays, AreIndexedBeyondTwoToThe31Voxels) {
    constexpr Index3 kSize{1300, 1300, 1300};
    constexpr std::uint64_t kVoxels = 1300ULL * 1300 * 1300;
    Context& context = nativeContext();
    if (context.device().largestAllocation < kVoxels || context.device().kind == DeviceKind::Cpu) {
        GTEST_SKIP() << "needs a GPU that takes 2.1 GiB in one buffer";
    }
    const DeviceArray array = context.memory().allocate(DType::UInt8, kSize);
    context.transfers().upload(array, {0, kSize[kZ]}, [](const Box3& piece, std::span<std::byte> voxels) {
        std::ranges::fill(voxels, std::byte{0});
        if (piece.contains(Box3::at({1299, 1299, 1299}, {1, 1, 1}))) {
            voxels.back() = std::byte{200};
        }
    });
    const DeviceArray blurred = applySeparable(context, array, {Fold::Maximum, {3, 3, 3}});
    const DeviceArray mask = threshold(context, blurred, 100);
    EXPECT_EQ(summarise(context, DType::UInt8, scanOf(mask)).sum, 8);
    EXPECT_EQ(histogram(context, DType::UInt8, scanOf(mask)).counts,
              (std::vector<std::uint64_t>{kVoxels - 8, 8}));
}

}  // namespace
}  // namespace voxkiln::testing
