#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/volume/box.h"
#include "core/volume/dtype.h"

namespace voxkiln {

class Context;

/// What a trial throws. The message says what came out, and what should have.
class WrongAnswer : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// One variant of a kernel.
struct KernelSpec {
    /// Runs this very variant on a small input, and compares the result with what the host works out.
    using Trial = std::function<void(Context&, const KernelSpec&)>;

    std::string file;  ///< under kernels/; empty if `generate` gives all of the source
    std::string name;
    Index3 group{1, 1, 1};
    std::map<std::string, std::string> defines;
    /// Must be passed before the first launch on a device. It also vouches for the other kernels of the same
    /// file that it launches.
    Trial trial;
    /// What else the trial depends on, such as the length of a transform. Each is tried once.
    std::string trialCase;
    /// Source to put before the file. It is called only to compile, and must depend on `defines` alone.
    std::function<std::string()> generate;
    /// Files under kernels/ that the generated source needs before it.
    std::vector<std::string> includes;
    std::string options;  ///< for the compiler, beyond ours
    bool isUsersCode = false;

    /// The voxel type that a define names.
    DType type(const std::string& define) const { return parseDType(defines.at(define)).value_or(DType{}); }
};

}  // namespace voxkiln
