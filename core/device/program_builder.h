#pragma once

#include <filesystem>
#include <optional>

#include "core/device/kernel_spec.h"
#include "core/device/opencl.h"

namespace voxkiln {

/// Makes kernels, from their source or from the binaries in a folder. A binary's name stands for the source,
/// the device and its driver. A copy may be used on any thread, also once its Context has closed.
class ProgramBuilder {
public:
    struct Built {
        cl::Kernel kernel;
        bool wasOnDisk = false;
    };

    /// With an empty `folder`, no binaries are kept.
    ProgramBuilder(const OpenDevice& device, std::filesystem::path folder);

    /// The lines that precede the kernel's source, which tell it from all others.
    std::string preamble(const KernelSpec& spec) const;
    /// Throws DeviceError, with the compiler's log, if the kernel does not build.
    Built build(const KernelSpec& spec) const;
    /// The same for a variant that may be given up. Drivers compile one program at a time, so generated code,
    /// which can be of any size, is compiled by the helper, where it holds up nothing else.
    Built buildVariant(const KernelSpec& spec) const;

private:
    Built build(const KernelSpec& spec, bool byHelper) const;
    std::optional<cl::Program> fromBinary(const std::string& binary) const;
    std::string binaryFromHelper(const std::string& source) const;
    cl::Program compile(const KernelSpec& spec, const std::string& source) const;

    DeviceInfo info_;
    cl::Device device_;
    cl::Context context_;
    bool prefersVectors_;
    std::filesystem::path folder_;
};

}  // namespace voxkiln
