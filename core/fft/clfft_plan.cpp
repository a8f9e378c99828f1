// First, because it chooses the version of OpenCL.
#include "core/device/opencl.h"
// clang-format off
#include <clFFT.h>
// clang-format on

#include <algorithm>
#include <list>
#include <numeric>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/proofs.h"
#include "core/device/transfers.h"
#include "core/fft/plan.h"

namespace voxkiln {
namespace {

void checkClFft(clfftStatus status) {
    if (status == CLFFT_MEM_OBJECT_ALLOCATION_FAILURE || status == CLFFT_OUT_OF_HOST_MEMORY) {
        throwTranslated(cl::Error(status, "clFFT"));
    }
    if (status != CLFFT_SUCCESS) {
        throw DeviceError("clFFT failed on this device (error " + std::to_string(status) + ")");
    }
}

/// clFFT keeps its plans and programs for the whole process. This serialises the calls into it, and frees
/// its programs when the last plan goes.
struct ClFftUse {
    static inline std::mutex mutex;
    static inline int count = 0;

    ClFftUse() {
        const std::lock_guard lock(mutex);
        if (count == 0) {
            clfftSetupData setup;
            checkClFft(clfftInitSetupData(&setup));
            checkClFft(clfftSetup(&setup));
        }
        ++count;
    }
    ~ClFftUse() {
        const std::lock_guard lock(mutex);
        if (--count == 0) {
            clfftTeardown();
        }
    }
    ClFftUse(const ClFftUse&) = delete;
    ClFftUse& operator=(const ClFftUse&) = delete;
};

/// Transforms, in place, the lines along one axis once they lie one after the other.
class ClFftLines {
public:
    ClFftLines(const OpenDevice& device, const Transform& transform, Axis axis)
        : axis_(axis),
          queue_(device.compute()),
          direction_(transform.inverse ? CLFFT_BACKWARD : CLFFT_FORWARD) {
        const std::size_t length = transform.size[axis];
        const std::size_t stored = transform.storedSize()[axis];
        const std::lock_guard lock(ClFftUse::mutex);
        checkClFft(clfftCreateDefaultPlan(&handle_, device.context(), CLFFT_1D, &length));
        try {
            checkClFft(clfftSetPlanBatchSize(handle_, product(transform.storedSize()) / stored));
            if (!transform.real || axis != kX) {
                checkClFft(clfftSetPlanDistance(handle_, stored, stored));
            } else if (transform.inverse) {
                checkClFft(clfftSetLayout(handle_, CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
                checkClFft(clfftSetPlanDistance(handle_, stored, 2 * stored));
            } else {
                checkClFft(clfftSetLayout(handle_, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
                checkClFft(clfftSetPlanDistance(handle_, 2 * stored, stored));
            }
            bake(device);
            checkClFft(clfftGetTmpBufSize(handle_, &scratchBytes_));
        } catch (const Error&) {
            clfftDestroyPlan(&handle_);
            throw;
        }
    }
    ~ClFftLines() {
        const std::lock_guard lock(ClFftUse::mutex);
        clfftDestroyPlan(&handle_);
    }
    ClFftLines(const ClFftLines&) = delete;
    ClFftLines& operator=(const ClFftLines&) = delete;

    Axis axis() const { return axis_; }
    std::size_t scratchBytes() const { return scratchBytes_; }

    void enqueue(const DeviceBuffer& lines, const DeviceBuffer& scratch) {
        cl_mem buffer = lines->buffer()();
        const std::lock_guard lock(ClFftUse::mutex);
        checkClFft(clfftEnqueueTransform(handle_, direction_, 1, &queue_, 0, nullptr, nullptr, &buffer,
                                         nullptr, scratchBytes_ > 0 ? scratch->buffer()() : nullptr));
    }

private:
    /// clFFT ignores a failure to upload the number of lines, and its kernel would then run on any number. An
    /// upload of our own shows the failure, unless it has passed by then.
    void bake(const OpenDevice& device) {
        checkClFft(clfftBakePlan(handle_, 1, &queue_, nullptr, nullptr));
        try {
            const cl::Buffer probe(device.context, CL_MEM_READ_ONLY, sizeof(handle_));
            device.compute.enqueueWriteBuffer(probe, CL_TRUE, 0, sizeof(handle_), &handle_);
        } catch (const cl::Error& error) {
            throwTranslated(error);
        }
    }

    ClFftUse use_;
    Axis axis_;
    cl_command_queue queue_;
    clfftDirection direction_;
    clfftPlanHandle handle_ = 0;
    std::size_t scratchBytes_ = 0;
};

/// Axis by axis, because clFFT's own plans cannot leave out an inner axis.
class ClFftPlan final : public FftPlan {
public:
    ClFftPlan(const OpenDevice& device, const Transform& transform) {
        // Real voxels are taken first and made last.
        for (const Axis axis : transform.inverse ? kAxes : std::array{kX, kY, kZ}) {
            if (transform.axes[axis]) {
                scratchBytes_ =
                    std::max(scratchBytes_, passes_.emplace_back(device, transform, axis).scratchBytes());
            }
        }
    }

    DeviceBuffer enqueue(Context& context, const DeviceArray& from, const DeviceArray& to) override {
        if (from.buffer != to.buffer) {
            context.kernels().copy(from, from.box(), to, {});
        }
        DeviceBuffer scratch = scratchBytes_ > 0 ? context.memory().allocateBytes(scratchBytes_) : nullptr;
        for (ClFftLines& pass : passes_) {
            if (pass.axis() == kX) {
                pass.enqueue(to.buffer, scratch);
                continue;
            }
            const Index3& size = to.size;
            const Index3 shape = pass.axis() == kY ? size : Index3{1, size[kZ], size[kY] * size[kX]};
            const DeviceBuffer lines = context.memory().allocateBytes(to.bytes());
            transpose(context, to.buffer, lines, shape);
            pass.enqueue(lines, scratch);
            transpose(context, lines, to.buffer, {shape[kZ], shape[kX], shape[kY]});
        }
        return scratch;
    }

private:
    static void transpose(Context& context, const DeviceBuffer& from, const DeviceBuffer& to,
                          const Index3& size) {
        context.kernels().run({.file = "fourier/transpose.cl",
                               .name = "transpose_planes",
                               .group = {1, 8, 8},
                               .trial = tryTransposing},
                              {size, 20}, {from, to, size});
    }

    static void tryTransposing(Context& context, const KernelSpec& /*kernel*/) {
        constexpr Index3 kSize{2, 11, 19};
        std::vector<std::int64_t> places(product(kSize));  // each as large as a complex number
        std::iota(places.begin(), places.end(), 0);
        const DeviceBuffer turned = context.memory().bufferHolding(std::as_bytes(std::span(places)));
        transpose(context, context.memory().tableOf(places), turned, kSize);
        context.transfers().read(turned, std::as_writable_bytes(std::span(places)));
        for (std::int64_t at = 0; at < std::ssize(places); ++at) {
            const std::int64_t row = at / kSize[kY];
            if (places[at] != offsetOf({row / kSize[kX], at % kSize[kY], row % kSize[kX]}, kSize)) {
                throw WrongAnswer("put a number in the wrong place");
            }
        }
    }

    std::list<ClFftLines> passes_;
    std::size_t scratchBytes_ = 0;
};

}  // namespace

std::unique_ptr<FftPlan> planWithClFft(const OpenDevice& device, const Transform& transform) {
    for (const Axis axis : kAxes) {
        if (transform.axes[axis] && !isSmoothLength(transform.size[axis])) {
            throw DeviceError("clFFT cannot transform the " + std::to_string(transform.size[axis]) +
                              " voxels along " + axisName(axis) +
                              ", a length with a prime factor above 13; crop or pad that axis");
        }
    }
    return std::make_unique<ClFftPlan>(device, transform);
}

}  // namespace voxkiln
