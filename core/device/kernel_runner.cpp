#include "core/device/kernel_runner.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/launch_log.h"
#include "core/device/program_cache.h"
#include "core/device/program_folder.h"
#include "core/device/proofs.h"
#include "core/device/quirks.h"

namespace voxkiln {
namespace {

constexpr double kLaunchSeconds = 0.1;
/// The limit of NVIDIA's grids in y and z.
constexpr std::int64_t kMostGroupsPerAxis = 65535;
/// What 65535 turns of a loop come to, at the least that a Launch counts for one.
constexpr double kMostOperationsInShortLoops = 4 * 65535;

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

std::filesystem::path binaryFolder(const DeviceInfo& device, const ContextOptions& options) {
    // PoCL has a cache of its own, and asking it for a binary compiles every kernel a second time.
    return options.programCache.value_or(isPocl(device) ? std::filesystem::path() : userProgramFolder());
}

/// Kernels that share work within a group are chosen only for devices that have room for it. The others work
/// in groups of any size.
KernelSpec inSmallerGroups(KernelSpec spec, std::uint64_t largestGroup) {
    while (std::cmp_greater(product(spec.group), largestGroup)) {
        std::int64_t& longest = *std::ranges::max_element(spec.group);
        longest /= 2;
    }
    return spec;
}

std::string describeKernel(const KernelSpec& spec) {
    return "the kernel " + spec.name + (spec.defines.contains("IN") ? " for " + spec.defines.at("IN") : "") +
           (spec.trialCase.empty() ? "" : " (" + spec.trialCase + ")");
}

}  // namespace

std::int32_t KernelArgument::toInt(std::int64_t value) {
    if (std::abs(value) > std::numeric_limits<std::int32_t>::max()) {
        throw OutOfMemory("an array is too large for the device to index");
    }
    return static_cast<std::int32_t>(value);
}

struct KernelRunner::State {
    struct Trial {
        const KernelSpec& spec;
        std::set<std::string> launched;
    };

    State(Context& whole, const OpenDevice& openDevice, const ContextOptions& options)
        : context(whole),
          device(openDevice),
          programs({openDevice, binaryFolder(openDevice.info, options)}, options.loadedPrograms),
          proofs(whole, openDevice, options) {}

    Context& context;
    const OpenDevice& device;
    ProgramCache programs;
    Proofs proofs;
    Manner manner;
    Trial* trial = nullptr;  ///< the innermost that is running
    std::int64_t launches = 0;
    std::int64_t untried = 0;
    double compilingSeconds = 0;
    double sinceCheckpoint = 0;
    cl::Event checkpoint;

    Proofs::Candidate candidate(const KernelSpec& spec, const std::string& key) {
        const auto run = [this, &spec, key] {
            Trial own{spec};
            Trial* const outer = std::exchange(trial, &own);
            try {
                spec.trial(context, spec);
            } catch (...) {
                trial = outer;
                throw;
            }
            trial = outer;
            untried += own.launched.erase(key) == 0 ? 1 : 0;
            for (const std::string& other : own.launched) {
                proofs.vouchFor(other);
            }
        };
        return {key, [&spec] { return describeKernel(spec); }, run};
    }

    void requireRight(const KernelSpec& spec, const std::string& program) {
        const std::string key = program + spec.trialCase;
        if (trial != nullptr && trial->spec.file == spec.file) {
            trial->launched.insert(key);
        } else if (!spec.trial) {
            untried += spec.isUsersCode ? 0 : 1;
        } else if (proofs.isRight(key) != true) {
            proofs.require(candidate(spec, key));
        }
    }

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
        device.launches->add(event);
        launches += proofs.isInTrial() ? 0 : 1;
        for (const KernelArgument& argument : arguments) {
            if (argument.block_ != nullptr) {
                argument.block_->markUse(event);
            }
        }
        device.compute.flush();
        throttle(event, static_cast<double>(groups.voxels()) * operationsPerGroup);
    }
};

KernelRunner::KernelRunner(Context& context, const OpenDevice& device, const ContextOptions& options)
    : state_(std::make_unique<State>(context, device, options)) {}

KernelRunner::~KernelRunner() = default;

void KernelRunner::run(const KernelSpec& spec, const Launch& launch,
                       std::initializer_list<KernelArgument> arguments) {
    const DeviceInfo& device = state_->device.info;
    if (state_->device.prefersVectors && std::cmp_greater(product(spec.group), device.largestWorkGroup)) {
        run(inSmallerGroups(spec, device.largestWorkGroup), launch, arguments);
        return;
    }
    if (launch.operationsPerItem > kMostOperationsInShortLoops && cutsLoopsShort(device)) {
        throw DeviceError("the driver of " + device.name +
                          " would cut this step short and give wrong numbers; use PoCL, or Mesa 25 or later");
    }
    const std::string key = state_->programs.keyOf(spec);
    if (!state_->programs.isLoaded(key) ||
        (spec.trial && state_->proofs.isRight(key + spec.trialCase) != true)) {
        const Compiling compiling(*this);
        state_->requireRight(spec, key);
        translatingErrors([&] { state_->programs.get(key, spec); });
    } else {
        state_->requireRight(spec, key);
    }
    const double perGroup = launch.operationsPerItem * static_cast<double>(product(spec.group));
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
        cl::Kernel kernel = state_->programs.get(key, spec);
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

bool KernelRunner::accepts(const KernelSpec& variant) {
    if (const KernelSpec* tried = onTrial()) {
        return tried->file == variant.file;
    }
    ProgramCache& programs = state_->programs;
    Proofs& proofs = state_->proofs;
    const std::string program = programs.keyOf(variant);
    const std::string key = program + variant.trialCase;
    if (proofs.isRight(key) == true && programs.isLoaded(program)) {
        return true;
    }
    const Compiling compiling(*this);
    return proofs.accepts(state_->candidate(variant, key), [&](std::chrono::duration<double> patience) {
        const bool isBuilt = translatingErrors(
            [&] { return programs.buildsWithin(program, variant, patience, state_->manner.stop); });
        if (!isBuilt) {
            proofs.watchOverdue(key, [&programs, program] { return programs.isReady(program); });
        }
        return isBuilt;
    });
}

bool KernelRunner::isAtHand(const KernelSpec& spec) {
    if (!state_->manner.impatient || onTrial() != nullptr) {
        return true;
    }
    const std::string program = state_->programs.keyOf(spec);
    if (state_->programs.isReady(program)) {
        return true;
    }
    // On a CPU the compiler would take its time from the preview itself.
    if (state_->device.info.kind != DeviceKind::Cpu && takesConcurrentCalls(state_->device.info) &&
        state_->proofs.isRight(program + spec.trialCase) != false) {
        state_->programs.buildInBackground(program, spec);
    }
    return false;
}

const KernelSpec* KernelRunner::onTrial() const {
    return state_->trial != nullptr ? &state_->trial->spec : nullptr;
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
    state_->proofs.retract();
    state_->device.launches->forgetReportedFailure();
}

const KernelRunner::Manner& KernelRunner::manner() const {
    return state_->manner;
}

Proofs& KernelRunner::proofs() {
    return state_->proofs;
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
    return {state_->launches,
            state_->programs.compiled(),
            state_->programs.loadedFromDisk(),
            state_->programs.awaited(),
            state_->untried,
            state_->compilingSeconds};
}

KernelRunner::Compiling::Compiling(KernelRunner& runner)
    : runner_(runner), before_(runner.state_->compilingSeconds) {}

// From the count at its start, so that one inside another does not count twice.
KernelRunner::Compiling::~Compiling() {
    runner_.state_->compilingSeconds =
        before_ + std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace voxkiln
