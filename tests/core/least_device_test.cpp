// With VOXKILN_TEST_LEAST_DEVICE set, the driver becomes the least that we promise to run on: work-groups of
// 256, 32 KiB of local memory, no fp64 and no images. It says so and refuses more, to the FFT libraries too.

#ifdef __linux__

#include <dlfcn.h>

#include <cstring>
#include <regex>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/opencl.h"
#include "tests/core/support/workshop.h"

namespace {

constexpr size_t kLeastGroup = 256;
constexpr cl_ulong kLeastLocalBytes = 32 << 10;

bool isLeastDevice() {
    static const bool kIsSet = voxkiln::environmentVariable("VOXKILN_TEST_LEAST_DEVICE").has_value();
    return kIsSet;
}

template <class Function>
Function* driverFunction(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

template <class Number>
void lowerAnswer(void* answer, Number most, int count = 1) {
    for (Number& number : std::span(static_cast<Number*>(answer), count)) {
        number = std::min(number, most);
    }
}

bool usesDoubles(std::string_view source) {
    const std::regex type(R"(\bdouble\d*\b)");
    for (auto at = source.find("double"); at != std::string::npos; at = source.find("double", at + 1)) {
        const std::size_t start = source.rfind('\n', at) + 1;
        const std::string line(source.substr(start, source.find('\n', at) - start));
        if (std::regex_search(line.substr(0, line.find("//")), type)) {
            return true;
        }
    }
    return false;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void* answer,
                                  size_t* answered) {
    const cl_int status =
        driverFunction<decltype(clGetDeviceInfo)>(__func__)(device, what, size, answer, answered);
    if (!isLeastDevice() || status != CL_SUCCESS || answer == nullptr) {
        return status;
    }
    switch (what) {
        case CL_DEVICE_MAX_WORK_GROUP_SIZE: lowerAnswer(answer, kLeastGroup); break;
        case CL_DEVICE_MAX_WORK_ITEM_SIZES: lowerAnswer(answer, kLeastGroup, 3); break;
        case CL_DEVICE_LOCAL_MEM_SIZE: lowerAnswer(answer, kLeastLocalBytes); break;
        case CL_DEVICE_IMAGE_SUPPORT: lowerAnswer<cl_bool>(answer, CL_FALSE); break;
        case CL_DEVICE_DOUBLE_FP_CONFIG: lowerAnswer<cl_device_fp_config>(answer, 0); break;
        case CL_DEVICE_EXTENSIONS:
            if (char* name = std::strstr(static_cast<char*>(answer), "cl_khr_fp64")) {
                std::fill_n(name, std::strlen("cl_khr_fp64"), ' ');
            }
            break;
        default: break;
    }
    return status;
}

extern "C" cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                                const size_t* lengths, cl_int* status) {
    for (cl_uint i = 0; i < count && isLeastDevice(); ++i) {
        if (usesDoubles(
                {texts[i], lengths != nullptr && lengths[i] > 0 ? lengths[i] : std::strlen(texts[i])})) {
            count = 0;  // which the driver refuses
        }
    }
    return driverFunction<decltype(clCreateProgramWithSource)>(__func__)(context, count, texts, lengths,
                                                                         status);
}

extern "C" cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                                const cl_image_desc* shape, void* voxels, cl_int* status) {
    return driverFunction<decltype(clCreateImage)>(__func__)(isLeastDevice() ? nullptr : context, flags,
                                                             format, shape, voxels, status);
}

extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                         const size_t* offset, const size_t* items, const size_t* group,
                                         cl_uint waits, const cl_event* waitFor, cl_event* event) {
    if (isLeastDevice()) {
        size_t members = 1;
        for (cl_uint axis = 0; axis < axes && group != nullptr; ++axis) {
            members *= group[axis];
        }
        cl_ulong localBytes = 0;
        const cl_int status = clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE,
                                                       sizeof localBytes, &localBytes, nullptr);
        if (status != CL_SUCCESS || members > kLeastGroup || localBytes > kLeastLocalBytes) {
            return CL_OUT_OF_RESOURCES;
        }
    }
    return driverFunction<decltype(clEnqueueNDRangeKernel)>(__func__)(queue, kernel, axes, offset, items,
                                                                      group, waits, waitFor, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace voxkiln::testing {
namespace {

/// Or the conformance suite would prove nothing on it.
TEST(LeastDevice, RunsTheKernelsForGpusAndRefusesWhatItLacks) {
    if (!isLeastDevice()) {
        GTEST_SKIP() << "VOXKILN_TEST_LEAST_DEVICE is not set";
    }
    Context& context = contextFor(DeviceKind::Gpu);
    EXPECT_EQ(context.device().largestWorkGroup, kLeastGroup);
    EXPECT_EQ(context.device().localMemoryBytes, kLeastLocalBytes);
    EXPECT_FALSE(context.device().hasDoubles || context.device().hasImages || context.prefersVectors());
    const auto launch = [&](std::int64_t group, const std::string& type, int count) {
        const auto source = [] {
            return "KERNEL probe(int4 origin, __global float* out) { __local TYPE shared[COUNT];"
                   "shared[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[ITEM_X] = "
                   "shared[origin.y]; }";
        };
        context.kernels().run({.name = "probe",
                               .group = {1, 1, group},
                               .defines = {{"TYPE", type}, {"COUNT", std::to_string(count)}},
                               .generate = source},
                              {{1, 1, group}, 1}, {context.memory().allocateBytes(4096)});
        context.finish();
    };
    EXPECT_NO_THROW(launch(256, "float", 4096));
    EXPECT_THROW(launch(512, "float", 4096), DeviceError);
    EXPECT_THROW(launch(256, "float", 8193), DeviceError);
    EXPECT_THROW(launch(256, "double", 256), DeviceError);
}

}  // namespace
}  // namespace voxkiln::testing

#endif
