#include "core/ops/task.h"
#include "core/volume/memory_source.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_fourier.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

Graph convolutionGraph(const Volume& input, const ref::Array& kernel, const std::string& settings) {
    return {registry(), pipelineOf({"convolve kernel=kernel.tif " + settings}),
            std::make_shared<MemorySource>(input),
            [&](const std::string&) { return std::make_shared<MemorySource>(volumeOf(kernel, Float32)); }};
}

TEST(FftConvolution, SpreadsANaNNoFurtherThanTheKernel) {
    ref::Array voxels = ref::Array::of(randomVolume({.space = {9, 19, 23}}, Float32));
    voxels.values[(4 * 19 + 6) * 23 + 3] = std::numeric_limits<double>::quiet_NaN();
    voxels.values.back() = std::numeric_limits<double>::infinity();
    const ref::Array kernel = ref::signedKernel({3, 4, 5});
    const Graph graph = convolutionGraph(volumeOf(voxels, Float32), kernel, "method=fft block=5,7,8");
    for (const DeviceKind kind : {DeviceKind::Cpu, DeviceKind::Gpu}) {
        EXPECT_TRUE(agrees(ref::Array::of(evaluate(contextFor(kind), graph.result()).volume),
                           ref::convolve(voxels, kernel, {}), 1e-5 * 1000));
    }
}

TEST(FftConvolution, IsChosenForLargeKernelsOnLargeStacks) {
    const auto worksInBlocks = [](const Index3& size, const Index3& kernel,
                                  const std::string& settings = "") {
        const Graph graph = convolutionGraph(Volume(VolumeInfo::of({.space = size}, UInt8)),
                                             ref::signedKernel(kernel), settings);
        return graph.result().channels[0].task->computedBox(Box3::of({1, 1, 1})).voxels() > 1;
    };
    EXPECT_TRUE(worksInBlocks({128, 1024, 1024}, {11, 11, 11}));
    EXPECT_FALSE(worksInBlocks({128, 1024, 1024}, {7, 7, 7}));
    EXPECT_FALSE(worksInBlocks({128, 1024, 1024}, {31, 31, 31}, "method=direct"));
    EXPECT_FALSE(worksInBlocks({20, 30, 40}, {11, 11, 11}));
}

}  // namespace
}  // namespace voxkiln::testing
