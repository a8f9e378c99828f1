#include <algorithm>
#include <bit>
#include <cinttypes>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "core/base/error.h"
#include "core/base/plain_numbers.h"
#include "core/device/launch_log.h"
#include "core/device/memory_pool.h"
#include "core/device/opencl.h"
#include "core/fft/plan.h"

namespace voxkiln {
namespace {

/// VkFFT neither asks how a launch ends nor tells why one fails, so its launches pass through here.
struct VkFftLaunches {
    static inline thread_local std::vector<cl::Event>* events = nullptr;  ///< if they are wanted
    static inline thread_local cl_int failure = CL_SUCCESS;

    static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                          const size_t* items, const size_t* group, cl_uint waits, const cl_event* after,
                          cl_event* /*none*/) {
        return failure = clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, waits, after,
                                                events != nullptr ? &events->emplace_back()() : nullptr);
    }
};

}  // namespace
}  // namespace voxkiln

// VkFFT switches the locale of the whole process and restores it from a freed string; PlainNumbers does that
// job for one thread. It also prints a kernel that fails to build to standard output, where results go.
#define VKFFT_BACKEND 3
#define setlocale(category, name) (static_cast<char*>(nullptr))
#define printf(...) static_cast<void>(0)
#define clEnqueueNDRangeKernel voxkiln::VkFftLaunches::enqueue
#include <vkFFT.h>
#undef clEnqueueNDRangeKernel
#undef printf
#undef setlocale

namespace voxkiln {
namespace {

/// VkFFT's axes run from x outwards. Those of length 1 are left out, and neighbours in the batch are joined.
void describeAxes(const Transform& transform, VkFFTConfiguration& configuration) {
    std::uint64_t batch = 1;
    for (const Axis axis : {kX, kY, kZ}) {
        if (!transform.axes[axis]) {
            batch *= transform.size[axis];
            continue;
        }
        if (batch > 1) {
            configuration.omitDimension[configuration.FFTdim] = 1;
            configuration.size[configuration.FFTdim++] = batch;
            batch = 1;
        }
        configuration.size[configuration.FFTdim++] = transform.size[axis];
    }
    configuration.numberBatches = batch;
}

/// On some GPUs VkFFT takes 32 bytes of each row at a time along z and y. Twice that is quicker, if the lines
/// still fit one pass. A complex transform can keep half of a power of two in registers. 0 is VkFFT's own
/// choice.
std::uint64_t bytesAcrossLines(const Transform& transform, const DeviceInfo& device) {
    constexpr std::uint64_t kWide = 64;
    const bool fits = std::ranges::all_of(std::array{kZ, kY}, [&](Axis axis) {
        const auto length = static_cast<std::uint64_t>(transform.axes[axis] ? transform.size[axis] : 1);
        return isSmoothLength(static_cast<std::int64_t>(length)) &&
               length * (std::has_single_bit(length) && !transform.real ? kWide / 2 : kWide) <
                   device.localMemoryBytes;
    });
    return fits ? kWide : 0;
}

class VkFftPlan final : public FftPlan {
public:
    VkFftPlan(const OpenDevice& device, const Transform& transform)
        : inverse_(transform.inverse),
          device_(device.device()),
          openContext_(device.context()),
          queue_(device.compute()),
          bytes_(transform.bytes()),
          scratchBytes_(bytes_) {
        VkFFTConfiguration configuration{};
        describeAxes(transform, configuration);
        configuration.device = &device_;
        configuration.context = &openContext_;
        configuration.buffer = &to_;
        configuration.bufferSize = &bytes_;
        configuration.userTempBuffer = 1;
        configuration.tempBuffer = &scratch_;
        configuration.tempBufferSize = &scratchBytes_;  // VkFFT raises it if it pads a length
        if (transform.real) {
            configuration.performR2C = 1;
        } else {
            configuration.isInputFormatted = 1;
            configuration.inputBuffer = &from_;
            configuration.inputBufferSize = &bytes_;
        }
        configuration.coalescedMemory = bytesAcrossLines(transform, device.info);
        configuration.normalize = 1;
        configuration.useLUT = 1;  // or it calls native_sin, whose accuracy is up to the driver
        (inverse_ ? configuration.makeInversePlanOnly : configuration.makeForwardPlanOnly) = 1;

        const PlainNumbers plainNumbers;
        // After a failure VkFFT has cleaned up by itself.
        VkFftLaunches::failure = CL_SUCCESS;
        const VkFFTResult result = initializeVkFFT(&application_, configuration);
        if (result != VKFFT_SUCCESS) {
            // Not a reason to take the other library, which rounds differently.
            if (result == VKFFT_ERROR_FAILED_TO_ALLOCATE || result == VKFFT_ERROR_MALLOC_FAILED ||
                VkFftLaunches::failure == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
                throwTranslated(cl::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "planning with VkFFT"));
            }
            throw DeviceError("VkFFT cannot plan a transform of " + formatSize(transform.size) +
                              " on this device (error " + std::to_string(result) + ")");
        }
        const VkFFTPlan& plan = *(inverse_ ? application_.localFFTPlan_inverse : application_.localFFTPlan);
        needsScratch_ = std::ranges::max(plan.numAxisUploads) > 1;
    }

    ~VkFftPlan() override { deleteVkFFT(&application_); }

    DeviceBuffer enqueue(Context& context, const DeviceArray& from, const DeviceArray& to) override {
        DeviceBuffer scratch = needsScratch_ ? context.memory().allocateBytes(scratchBytes_) : nullptr;
        from_ = from.buffer->buffer()();
        to_ = to.buffer->buffer()();
        scratch_ = scratch ? scratch->buffer()() : nullptr;
        VkFFTLaunchParams launch{};
        launch.commandQueue = &queue_;
        VkFftLaunches::failure = CL_SUCCESS;
        std::vector<cl::Event> launched;
        VkFftLaunches::events = context.openDevice().launches->isKept() ? &launched : nullptr;
        const VkFFTResult result = VkFFTAppend(&application_, inverse_ ? 1 : -1, &launch);
        VkFftLaunches::events = nullptr;
        if (VkFftLaunches::failure != CL_SUCCESS) {
            throwTranslated(cl::Error(VkFftLaunches::failure, "starting VkFFT's kernels"));
        }
        if (result != VKFFT_SUCCESS) {
            throw DeviceError("VkFFT could not start its kernels on this device (error " +
                              std::to_string(result) + ")");
        }
        for (const cl::Event& event : launched) {
            context.openDevice().launches->add(event);
        }
        return scratch;
    }

private:
    bool inverse_;
    bool needsScratch_ = false;
    // VkFFT keeps pointers to all of these, and reads the buffers through them at each launch.
    cl_device_id device_;
    cl_context openContext_;
    cl_command_queue queue_;
    cl_mem from_ = nullptr;
    cl_mem to_ = nullptr;
    cl_mem scratch_ = nullptr;
    std::uint64_t bytes_;
    std::uint64_t scratchBytes_;
    VkFFTApplication application_{};
};

}  // namespace

std::unique_ptr<FftPlan> planWithVkFft(const OpenDevice& device, const Transform& transform) {
    return std::make_unique<VkFftPlan>(device, transform);
}

}  // namespace voxkiln
