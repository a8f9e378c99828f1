#include "core/device/kernel_runner.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/error.h"
#include "core/device/program_cache.h"
#include "core/device/quirks.h"

namespace voxkiln {
namespace {

constexpr double kLaunchSeconds = 0.1;
/// The limit of NVIDIA's grids in y and z.
constexpr std::int64_t kMostGroupsPerAxis = 65535;

double operationsPerLaunch(const DeviceInfo& device) {
    // Eight lanes a compute unit is the narrowest among GPUs, so wider ones get shorter launches.
    const double lanes = device.kind == DeviceKind::Cpu ? 4 : 8;
    return std::max(device.computeUnits, 1U) * lanes * std::max(device.clockMHz, 1000U) * 1e6 *
           kLaunchSeconds;
}

cl::NDRange toRange(const Index3& groups, const Index3& group) {
    return {static_cast<std::size_t>(groups[kX] * group[kX]),
            static_cast<std::size_t>(groups[kY] * group[kY]),
            static_cast<std::size_t>(groups[kZ] * group[kZ])};
}

}  // namespace

std::int32_t KernelArgument::toInt(std::int64_t value) {
    if (std::abs(value) > std::numeric_limits<std::int32_t>::max()) {
        throw OutOfMemory("an array is too large for the device to index");
    }
    return static_cast<std::int32_t>(value);
}

struct KernelRunner::State {
    State(const OpenDevice& openDevice, std::filesystem::path programFolder, std::size_t loadedPrograms)
        : device(openDevice), programs(openDevice, std::move(programFolder), loadedPrograms) {}

    const OpenDevice& device;
    ProgramCache programs;
    Manner manner;
    std::int64_t launches = 0;
    double sinceCheckpoint = 0;
    cl::Event checkpoint;

    /// Keeps about two launches' worth in the queue: the device stays busy, and Cancel waits for no more.
    void throttle(const cl::Event& latest, double operations) {
        sinceCheckpoint += operations;
        if (sinceCheckpoint >= operationsPerLaunch(device.info) / 2) {
            sinceCheckpoint = 0;
            if (const cl::Event earlier = std::exchange(checkpoint, latest); earlier() != nullptr) {
                earlier.wait();
            }
        }
    }

    static void set(cl::Kernel& kernel, cl_uint position, const KernelArgument& argument) {
        if (argument.size_ > 0) {
            kernel.setArg(position, argument.size_, argument.bytes_.data());
        } else {
            kernel.setArg(position, argument.block_ != nullptr ? argument.block_->buffer() : cl::Buffer());
        }
    }

    void launch(cl::Kernel& kernel, const Index3& group, const Box3& groups, double operationsPerGroup,
                std::initializer_list<KernelArgument> arguments) {
        if (manner.stop.stop_requested()) {
            throw Cancelled();
        }
        const Index3 first = groups.begin();
        set(kernel, 0, Index3{first[kZ] * group[kZ], first[kY] * group[kY], first[kX] * group[kX]});
        cl::Event event;
        device.compute.enqueueNDRangeKernel(kernel, cl::NullRange, toRange(groups.size(), group),
                                            toRange({1, 1, 1}, group), nullptr, &event);
        ++launches;
        for (const KernelArgument& argument : arguments) {
            if (argument.block_ != nullptr) {
                argument.block_->markUse(event);
            }
        }
        device.compute.flush();
        throttle(event, static_cast<double>(groups.voxels()) * operationsPerGroup);
    }
};

KernelRunner::KernelRunner(const OpenDevice& device, std::filesystem::path programFolder,
                           std::size_t loadedPrograms)
    : state_(std::make_unique<State>(device, std::move(programFolder), loadedPrograms)) {}

KernelRunner::~KernelRunner() = default;

void KernelRunner::run(const KernelSpec& spec, const Launch& launch,
                       std::initializer_list<KernelArgument> arguments) {
    const double perGroup = launch.operationsPerItem * static_cast<double>(product(spec.group));
    const DeviceInfo& device = state_->device.info;
    // Fewer groups than compute units would take just as long.
    auto allowed = std::max<std::int64_t>(static_cast<std::int64_t>(operationsPerLaunch(device) / perGroup),
                                          std::max(device.computeUnits, 1U));
    Index3 groups{};
    Index3 step{};
    for (const Axis axis : {kX, kY, kZ}) {
        groups[axis] = divideRoundingUp(launch.items[axis], spec.group[axis]);
        step[axis] = std::max<std::int64_t>(std::min({allowed, groups[axis], kMostGroupsPerAxis}), 1);
        allowed /= step[axis];
    }
    translatingErrors([&] {
        cl::Kernel kernel = state_->programs.get(spec);
        cl_uint position = 1;
        for (const KernelArgument& argument : arguments) {
            State::set(kernel, position++, argument);
        }
        for (std::int64_t z = 0; z < groups[kZ]; z += step[kZ]) {
            for (std::int64_t y = 0; y < groups[kY]; y += step[kY]) {
                for (std::int64_t x = 0; x < groups[kX]; x += step[kX]) {
                    const Box3 part = intersection(Box3::at({z, y, x}, step), Box3::of(groups));
                    state_->launch(kernel, spec.group, part, perGroup, arguments);
                }
            }
        }
    });
}

bool KernelRunner::shouldRun(const KernelSpec& tuned) {
    if (!state_->manner.impatient || state_->programs.isReady(tuned)) {
        return true;
    }
    // On a CPU the compiler would take its time from the preview itself.
    if (state_->device.info.kind != DeviceKind::Cpu && takesConcurrentCalls(state_->device.info)) {
        state_->programs.buildInBackground(tuned);
    }
    return false;
}

void KernelRunner::copy(const DeviceArray& from, const Box3& box, const DeviceArray& to,
                        const Index3& corner) {
    if (from.dtype != to.dtype || !from.box().contains(box) ||
        !to.box().contains(Box3::at(corner, box.size()))) {
        throw UsageError("the box " + formatBox(box) + " cannot be copied between these device arrays");
    }
    const std::size_t bytes = byteSize(from.dtype);
    const auto inBytes = [&](const Index3& index) {
        return cl::array<cl::size_type, 3>{index[kX] * bytes, static_cast<cl::size_type>(index[kY]),
                                           static_cast<cl::size_type>(index[kZ])};
    };
    const auto row = [&](const DeviceArray& array) { return array.size[kX] * bytes; };
    translatingErrors([&] {
        cl::Event event;
        state_->device.compute.enqueueCopyBufferRect(
            from.buffer->buffer(), to.buffer->buffer(), inBytes(box.begin()), inBytes(corner),
            inBytes(box.size()), row(from), row(from) * from.size[kY], row(to), row(to) * to.size[kY],
            nullptr, &event);
        from.buffer->markUse(event);
        to.buffer->markUse(event);
        state_->device.compute.flush();
    });
}

void KernelRunner::setManner(Manner manner) {
    state_->manner = std::move(manner);
}

void KernelRunner::announce(const std::string& wait) const {
    if (state_->manner.onWait) {
        state_->manner.onWait(wait);
    }
}

void KernelRunner::throwIfCancelled() const {
    if (state_->manner.stop.stop_requested()) {
        throw Cancelled();
    }
}

KernelRunner::Counts KernelRunner::counts() const {
    return {state_->launches, state_->programs.compiled(), state_->programs.loadedFromDisk(),
            state_->programs.awaited()};
}

}  // namespace voxkiln
