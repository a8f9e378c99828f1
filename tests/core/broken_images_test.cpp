// A driver whose images hold other values than were stored, made by standing in for one OpenCL call.

#ifdef __linux__

#include <dlfcn.h>

#include "core/device/opencl.h"
#include "tests/core/support/workshop.h"

namespace {
bool imagesAreBroken = false;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                                             const size_t* origin, const size_t* region, cl_uint waits,
                                             const cl_event* waitFor, cl_event* event) {
    const auto real = reinterpret_cast<decltype(&clEnqueueCopyBufferToImage)>(dlsym(RTLD_NEXT, __func__));
    // Rows of the wrong length, as with a wrong pitch.
    const std::array<size_t, 3> copied{region[0] - (imagesAreBroken ? 1 : 0), region[1], region[2]};
    return real(queue, from, to, offset, origin, copied.data(), waits, waitFor, event);
}

namespace voxkiln::testing {
namespace {

TEST(BrokenImages, AreFoundByTheProbeAndLeftAlone) {
    if (!chosenDevice().hasImages) {
        GTEST_SKIP() << "the device has no images";
    }
    Context context(chosenDevice(), {.storage = Storage::Image});
    const Graph graph = graphOf(rowOf(DType::UInt16, {1, 2, 3}), {"flip"});
    imagesAreBroken = true;
    const Evaluation result = evaluate(context, graph.result());
    imagesAreBroken = false;
    EXPECT_TRUE(hasSameBits(result.volume, rowOf(DType::UInt16, {3, 2, 1})));
    ASSERT_EQ(result.report.notices.size(), 1U);
    EXPECT_NE(result.report.notices[0].find("do not give back what was stored"), std::string::npos);
}

}  // namespace
}  // namespace voxkiln::testing

#endif
