#include "core/fft/plans.h"

#include <algorithm>
#include <list>
#include <utility>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/opencl.h"
#include "core/fft/two_factors.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostPlans = 32;
constexpr std::int64_t kVoxelsPerCheckpoint = 1 << 22;

void requireArraysOf(const Transform& transform, const DeviceArray& from, const DeviceArray& to) {
    for (const DeviceArray* array : {&from, &to}) {
        if (array->dtype != DType::Complex64 || array->size != transform.storedSize()) {
            throw UsageError("this Fourier transform needs a complex64 array of " +
                             formatSize(transform.storedSize()) + ", not " + dtypeName(array->dtype) +
                             " of " + formatSize(array->size));
        }
    }
    const std::int64_t width = transform.size[kX];
    if (transform.real &&
        (!transform.axes[kX] || width % 2 != 0 || !isSmoothLength(width) || from.buffer != to.buffer)) {
        throw UsageError(
            "a real plan works in place, along an x of even length with no prime factor above 13");
    }
}

}  // namespace

struct FftPlans::State {
    Context& context;
    PlanningLibrary vkFft;
    PlanningLibrary clFft;
    std::list<std::pair<Transform, std::unique_ptr<FftPlan>>> recent;  ///< newest first
    std::int64_t made = 0;
    cl::Event checkpoint;
    FftLibrary preferred = FftLibrary::Auto;
    std::int64_t sinceCheckpoint = 0;

    bool mayUseOwnKernels(const Transform& transform) const {
        return transform.library == FftLibrary::Auto && preferred == FftLibrary::Auto;
    }

    std::unique_ptr<FftPlan> make(const Transform& transform, const DeviceArray& spare) const {
        context.kernels().announce("Planning a Fourier transform of " + formatSize(transform.size));
        const KernelRunner::Compiling compiling(context.kernels());
        if (transform.library != FftLibrary::Auto) {
            return (transform.library == FftLibrary::VkFft ? vkFft : clFft).plan(context, transform, spare);
        }
        const auto byLibrary = [&](const Transform& wanted) { return withEitherLibrary(wanted, spare); };
        std::unique_ptr<FftPlan> own;
        if (mayUseOwnKernels(transform)) {
            own = context.prefersVectors() ? planForCpu(context, transform)
                                           : planForAwkwardLengths(context, transform, byLibrary);
        }
        return own ? std::move(own) : byLibrary(transform);
    }

    std::unique_ptr<FftPlan> withEitherLibrary(const Transform& transform, const DeviceArray& spare) const {
        if (!std::ranges::all_of(kAxes, [&](Axis axis) {
                return !transform.axes[axis] || isSmoothLength(transform.size[axis]);
            })) {
            return vkFft.plan(context, transform, spare);
        }
        const bool clFftFirst = preferred == FftLibrary::ClFft;
        std::string cause;
        if (auto plan = (clFftFirst ? clFft : vkFft).tryToPlan(context, transform, spare, cause)) {
            return plan;
        }
        try {
            return (clFftFirst ? vkFft : clFft).plan(context, transform, spare);
        } catch (const DeviceError& second) {
            throw DeviceError(cause + ", and " + second.what());
        }
    }

    /// Cancel waits for two large transforms at most. A wait after each small one would leave the device
    /// idle.
    void throttle(const cl::Event& latest, std::int64_t voxels) {
        sinceCheckpoint += std::max(voxels, kVoxelsPerCheckpoint / 32);
        if (sinceCheckpoint >= kVoxelsPerCheckpoint) {
            sinceCheckpoint = 0;
            if (const cl::Event earlier = std::exchange(checkpoint, latest); earlier() != nullptr) {
                earlier.wait();
            }
        }
    }

    FftPlan& planFor(const Transform& transform, const DeviceArray& spare) {
        const auto found =
            std::ranges::find_if(recent, [&](const auto& entry) { return entry.first == transform; });
        if (found != recent.end()) {
            recent.splice(recent.begin(), recent, found);
        } else {
            recent.emplace_front(transform, make(transform, spare));
            ++made;
            recent.resize(std::min(recent.size(), kMostPlans));
        }
        return *recent.front().second;
    }
};

FftPlans::FftPlans(Context& context, Planner vkFft, Planner clFft)
    : state_(std::make_unique<State>(State{context,
                                           {"VkFFT", std::move(vkFft)},
                                           // clFFT ignores a failed upload while it plans.
                                           {"clFFT", std::move(clFft), true}})) {}

FftPlans::~FftPlans() = default;

void FftPlans::run(const Transform& transform, const DeviceArray& from, const DeviceArray& to) {
    requireArraysOf(transform, from, to);
    Context& context = state_->context;
    Transform needed = transform;
    for (const Axis axis : kAxes) {
        needed.axes[axis] = transform.axes[axis] && transform.size[axis] > 1;
    }
    if (needed.axes == FftAxes{}) {
        if (from.buffer != to.buffer) {
            context.kernels().copy(from, from.box(), to, {});
        }
        return;
    }
    context.kernels().throwIfCancelled();
    translatingErrors([&] {
        DeviceBuffer scratch;
        try {
            scratch = state_->planFor(needed, to).enqueue(context, from, to);
        } catch (const PlanRevoked&) {
            state_->recent.pop_front();
            throw;
        }
        const cl::CommandQueue& queue = context.openDevice().compute;
        cl::Event done;
        queue.enqueueMarkerWithWaitList(nullptr, &done);
        for (const DeviceBuffer& used : {from.buffer, to.buffer, scratch}) {
            if (used) {
                used->markUse(done);
            }
        }
        queue.flush();
        state_->throttle(done, product(needed.size));
    });
}

bool FftPlans::tryToFilter(const Transform& forward, const DeviceArray& field, const DeviceArray& spectrum,
                           float sign) {
    requireArraysOf(forward, spectrum, spectrum);
    Context& context = state_->context;
    if (!state_->mayUseOwnKernels(forward) || context.prefersVectors() || !forward.axes[kZ] ||
        forward.size[kZ] == 1) {
        return false;
    }
    const auto alongZ = TwoFactorPass::toFilterAlongZ(context, forward.size[kZ]);
    if (!alongZ) {
        return false;
    }
    Transform ofPlanes = forward;
    ofPlanes.axes[kZ] = false;
    run(ofPlanes, field, field);
    alongZ->filter(field, spectrum, sign);
    ofPlanes.inverse = true;
    run(ofPlanes, field, field);
    return true;
}

void FftPlans::prefer(FftLibrary library) {
    state_->preferred = library;
}

std::int64_t FftPlans::plansMade() const {
    return state_->made;
}

}  // namespace voxkiln
