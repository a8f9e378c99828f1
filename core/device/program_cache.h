#pragma once

#include <unordered_map>

#include "core/base/side_task.h"
#include "core/device/program_builder.h"

namespace voxkiln {

/// The kernels that are loaded, or being built. A key is the kernel's preamble.
class ProgramCache {
public:
    ProgramCache(ProgramBuilder builder, std::size_t mostLoaded)
        : builder_(std::move(builder)), mostLoaded_(mostLoaded) {}

    std::string keyOf(const KernelSpec& spec) const { return builder_.preamble(spec); }
    /// Throws DeviceError, with the compiler's log, if the kernel does not build.
    cl::Kernel get(const std::string& key, const KernelSpec& spec);
    bool isLoaded(const std::string& key) const;
    /// Whether `get` would return, or throw, without a wait.
    bool isReady(const std::string& key) const;
    /// Does nothing while another kernel builds, so that a slider drag does not start one for each value.
    void buildInBackground(const std::string& key, const KernelSpec& spec);
    /// Builds a variant, unless that takes longer than `patience`; it then goes on in the background.
    bool buildsWithin(const std::string& key, const KernelSpec& spec, std::chrono::duration<double> patience,
                      const std::stop_token& stop);

    std::int64_t compiled() const { return compiled_; }
    std::int64_t loadedFromDisk() const { return loadedFromDisk_; }
    std::int64_t awaited() const { return awaited_; }

private:
    using Build = SideTask<ProgramBuilder::Built>;

    struct Loaded {
        cl::Kernel kernel;
        std::shared_ptr<Build> build;
        std::int64_t lastUse = 0;
    };

    /// The entry of this key, which is empty if it is new.
    Loaded& use(const std::string& key);
    std::shared_ptr<Build> startVariant(const KernelSpec& spec) const;

    ProgramBuilder builder_;
    std::size_t mostLoaded_;
    std::int64_t uses_ = 0;
    std::int64_t compiled_ = 0;
    std::int64_t loadedFromDisk_ = 0;
    std::int64_t awaited_ = 0;
    std::unordered_map<std::string, Loaded> kernels_;
    std::weak_ptr<Build> background_;
};

}  // namespace voxkiln
