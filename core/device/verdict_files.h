#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/device/device_info.h"

namespace voxkiln {

struct Verdict {
    enum class Kind {
        Right,
        Wrong,
        Unusable,  ///< it did not build or run, which may pass; such a verdict holds for a week
    };

    Kind kind = Kind::Right;
    std::string account;  ///< of one that is not right: what it is and what happened, as a clause
};

/// What trials have found on one device with one driver and one version of our kernels. Each verdict is a
/// file, so processes can share the folder. One that cannot be read or written only costs another trial.
class VerdictFiles {
public:
    /// With an empty `folder`, nothing is kept.
    VerdictFiles(const DeviceInfo& device, std::filesystem::path folder);

    std::optional<Verdict> find(const std::string& key) const;
    void keep(const std::string& key, const Verdict& verdict) const;
    void forget(const std::string& key) const;
    /// The account of each kernel that is set aside, sorted.
    std::vector<std::string> setAside() const;

private:
    std::filesystem::path fileOf(const std::string& key, Verdict::Kind kind) const;

    std::filesystem::path folder_;
    std::string prefix_;
};

/// The same, from the user's own cache.
std::vector<std::string> kernelsSetAside(const DeviceInfo& device);

}  // namespace voxkiln
