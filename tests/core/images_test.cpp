#include "core/device/images.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/direct_convolution.h"
#include "core/ops/transform/shift.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class DeviceImages : public ::testing::Test {
protected:
    void SetUp() override {
        if (!context_.device().hasImages) {
            GTEST_SKIP() << "the device has no images";
        }
    }

    void TearDown() override { context_.images().setStorage(Storage::Auto); }

    Evaluation evaluateFrom(Storage storage, const Volume& input, const std::string& step) {
        context_.images().setStorage(storage);
        return evaluate(input, {step});
    }

    Context& context_ = nativeContext();
};

TEST_F(DeviceImages, OneToFourChannelsComeBackAsTheyWent) {
    const Index3 size{3, 6, 9};
    int tried = 0;
    for (const DType type : {DType::UInt8, DType::Int16, DType::Float32}) {
        for (int channels = 1; channels <= 4; ++channels) {
            if (const auto cause = context_.images().obstacle({type, channels}, size)) {
                // OpenCL promises four channels only.
                EXPECT_LT(channels, 3) << *cause;
                EXPECT_NE(cause->find("has no images of"), std::string::npos) << *cause;
                continue;
            }
            const Volume input = randomVolume({.space = {size[kZ], size[kY], size[kX] * channels}}, type);
            const DeviceArray before = context_.memory().allocate(type, input.info().shape.space);
            const DeviceArray after = context_.memory().allocate(type, before.size);
            const DeviceImage image = context_.images().allocate({type, channels}, size);
            context_.transfers().upload(before, input.bytes());
            context_.images().copy(before, image);
            context_.images().copy(image, after);
            Volume output(input.info());
            context_.transfers().download(after, output.bytes());
            EXPECT_TRUE(hasSameBits(output, input)) << image.format.name();
            ++tried;
        }
    }
    EXPECT_GE(tried, 6);
}

TEST_F(DeviceImages, GiveTheBitsOfBuffers) {
    for (const auto& [type, step] : std::vector<std::pair<DType, std::string>>{
             {DType::UInt16, "rotate angle=20 direction=1,2,3"},
             {DType::Int8, "shift offset=1.5 interpolation=nearest mode=wrap"},
             {DType::Float64, "flip"},
             {DType::Complex64, "flip"},
             {DType::UInt16, "rotate angle=20 interpolation=cubic mode=mirror"},
             {DType::Float32, "zoom factor=1.7"}}) {
        for (const Index3& size : {Index3{5, 9, 14}, Index3{1, 9, 14}}) {
            const Volume input = randomVolume({.space = size}, type);
            const Evaluation fromImage = evaluateFrom(Storage::Image, input, step);
            EXPECT_TRUE(hasSameBits(fromImage.volume, evaluateFrom(Storage::Buffer, input, step).volume))
                << step;
            const bool isMissing = context_.images().obstacle(ImageFormat::holding(type), size).has_value();
            EXPECT_EQ(fromImage.report.notices.size(), isMissing ? 1U : 0U) << step;
        }
    }
}

TEST_F(DeviceImages, GiveTheBitsOfBuffersInDirectConvolution) {
    const auto uploaded = [&](const Volume& volume) {
        DeviceArray array = context_.memory().allocate(volume.info().dtype, volume.info().shape.space);
        context_.transfers().upload(array, volume.bytes());
        return array;
    };
    const DeviceArray input = uploaded(randomVolume({.space = {5, 9, 21}}, DType::UInt16));
    const DeviceArray kernel = uploaded(randomVolume({.space = {2, 3, 4}}, DType::Float32));
    const auto from = [&](Storage storage) {
        context_.images().setStorage(storage);
        Volume result(VolumeInfo::of({.space = input.size}, DType::Float32));
        context_.transfers().download(convolveDirectly(context_, input, kernel, kernel.box(), {}, {}),
                                      result.bytes());
        return result;
    };
    EXPECT_TRUE(hasSameBits(from(Storage::Image), from(Storage::Buffer)));
    EXPECT_TRUE(context_.images().takeNotices().empty());
}

TEST_F(DeviceImages, AStackTooLongForAnImageFallsBackWithANotice) {
    const auto length = static_cast<std::int64_t>(context_.device().largestImage3d) + 1;
    const Volume input = randomVolume({.space = {1, 2, length}}, DType::UInt16);
    const Evaluation result = evaluateFrom(Storage::Image, input, "shift offset=0.5");
    ASSERT_EQ(result.report.notices.size(), 1U);
    EXPECT_NE(result.report.notices[0].find("voxels a side"), std::string::npos);
    const Evaluation plain = evaluateFrom(Storage::Auto, input, "shift offset=0.5");
    EXPECT_TRUE(hasSameBits(result.volume, plain.volume));
    EXPECT_TRUE(plain.report.notices.empty());
}

TEST_F(DeviceImages, AnImageGivesWayWhenMemoryIsShort) {
    const DeviceArray array = context_.memory().allocate(DType::UInt16, {16, 64, 64});
    ASSERT_EQ(context_.images().obstacle({DType::UInt16}, array.size), std::nullopt);
    context_.memory().trim();
    context_.memory().setLimit(context_.memory().bytesInUse() + 2 * array.bytes());
    context_.images().setStorage(Storage::Image);
    shift(context_, array, {0.5, 0, 0});
    context_.memory().setLimit(context_.device().memoryBytes);
    const std::vector<std::string> notices = context_.images().takeNotices();
    ASSERT_EQ(notices.size(), 1U);
    EXPECT_NE(notices[0].find("no memory"), std::string::npos);
}

TEST_F(DeviceImages, WhatCannotBeIsRefused) {
    Images& images = context_.images();
    EXPECT_TRUE(failsWith<DeviceError>("5 x float32", [&] {
        images.allocate({DType::Float32, 5}, {2, 2, 2});
    }));
    EXPECT_TRUE(failsWith<DeviceError>("float64", [&] { images.allocate({DType::Float64}, {2, 2, 2}); }));
    EXPECT_TRUE(failsWith<UsageError>("does not match", [&] {
        images.copy(context_.memory().allocate(DType::UInt8, {2, 2, 2}),
                    images.allocate({DType::UInt8, 4}, {2, 2, 2}));
    }));
}

TEST(DeviceWithoutImages, FallsBackWithANotice) {
    DeviceInfo device = chosenDevice();
    device.hasImages = false;
    Context context(device, {.storage = Storage::Image});
    const Graph graph = graphOf(rowOf(DType::UInt16, {1, 2, 3}), {"flip"});
    const Evaluation result = evaluate(context, graph.result());
    EXPECT_TRUE(hasSameBits(result.volume, rowOf(DType::UInt16, {3, 2, 1})));
    ASSERT_EQ(result.report.notices.size(), 1U);
    EXPECT_NE(result.report.notices[0].find("has no images"), std::string::npos);
}

}  // namespace
}  // namespace voxkiln::testing
