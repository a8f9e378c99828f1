#pragma once

#include <array>
#include <chrono>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <stop_token>
#include <string>
#include <vector>

#include "core/device/device_array.h"
#include "core/device/kernel_spec.h"

namespace voxkiln {

class Proofs;
struct ContextOptions;
struct OpenDevice;

struct Launch {
    Index3 items;              ///< rounded up to whole groups, so kernels check their bounds
    double operationsPerItem;  ///< a rough count, from which launches are kept short
};

/// A buffer, which may be null, or a value. An Index3 arrives as an int4 with x first.
class KernelArgument {
public:
    // NOLINTBEGIN(google-explicit-constructor): arguments are written as a plain list
    KernelArgument(const DeviceBuffer& buffer) : block_(buffer.get()) {}
    KernelArgument(const DeviceArray& array) : block_(array.buffer.get()) {}
    KernelArgument(std::int32_t value) { hold(value); }
    KernelArgument(std::int64_t value) { hold(value); }
    KernelArgument(std::uint64_t value) { hold(value); }
    KernelArgument(float value) { hold(value); }
    KernelArgument(const Index3& index) {
        hold(std::array{toInt(index[kX]), toInt(index[kY]), toInt(index[kZ]), 0});
    }
    // NOLINTEND(google-explicit-constructor)

    /// Throws OutOfMemory if it does not fit, which makes the evaluator take smaller tiles.
    static std::int32_t toInt(std::int64_t value);

private:
    friend class KernelRunner;

    template <class Value>
    void hold(const Value& value) {
        std::memcpy(bytes_.data(), &value, sizeof value);
        size_ = sizeof value;
    }

    DeviceBlock* block_ = nullptr;
    std::array<std::byte, 16> bytes_{};
    std::size_t size_ = 0;
};

/// Compiles kernels, has each pass its trial, and queues them in launches short enough for Cancel and for a
/// display's watchdog.
class KernelRunner {
public:
    /// How the work of one job is queued.
    struct Manner {
        std::stop_token stop;    ///< checked before each launch
        bool impatient = false;  ///< a slower kernel is better than a wait for the compiler
        std::function<void(const std::string&)> onWait;  ///< is told of a long wait, before it starts
    };

    struct Counts {
        std::int64_t launches = 0;
        std::int64_t compiled = 0;
        std::int64_t loadedFromDisk = 0;
        std::int64_t awaited = 0;     ///< of those two, the programs that a launch had to wait for
        std::int64_t untried = 0;     ///< kernels of ours that have run without a trial that launches them
        double compilingSeconds = 0;  ///< spent waiting for programs, their trials and plans
    };

    KernelRunner(Context& context, const OpenDevice& device, const ContextOptions& options);
    ~KernelRunner();
    KernelRunner(const KernelRunner&) = delete;
    KernelRunner& operator=(const KernelRunner&) = delete;

    /// `arguments` follow the kernel's first, `origin`, which the runner supplies (see kernels/common.cl).
    void run(const KernelSpec& spec, const Launch& launch, std::initializer_list<KernelArgument> arguments);
    /// Ask before running a variant that has an alternative. False if it is set aside on this device: it is
    /// wrong there, or does not build, or takes too long to. In a trial, only the kernel on trial is
    /// accepted.
    bool accepts(const KernelSpec& variant);
    /// False if an impatient job would have to wait for the compiler, which may then start in the background.
    bool isAtHand(const KernelSpec& spec);
    /// The kernel whose trial is running, or null.
    const KernelSpec* onTrial() const;
    void copy(const DeviceArray& from, const Box3& box, const DeviceArray& to, const Index3& corner);

    void setManner(Manner manner);
    const Manner& manner() const;
    Proofs& proofs();
    // For work that does not go through run().
    void announce(const std::string& wait) const;
    void throwIfCancelled() const;
    Counts counts() const;

    /// While one lives, time counts as compiling.
    class Compiling {
    public:
        explicit Compiling(KernelRunner& runner);
        ~Compiling();
        Compiling(const Compiling&) = delete;
        Compiling& operator=(const Compiling&) = delete;

    private:
        KernelRunner& runner_;
        double before_;
        std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    };

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace voxkiln
