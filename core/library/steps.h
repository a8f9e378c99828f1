#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "core/volume/volume.h"

namespace voxkiln {

/// Operations to run one after another, each written as for `--step`: "gaussian sigma=0.3um". A mistake in
/// one throws UsageError.
class Steps {
public:
    Steps();
    Steps(std::initializer_list<std::string_view> steps);

    /// From a pipeline file, or from a stack that Voxkiln exported. One that holds custom OpenCL code is
    /// refused unless that is allowed.
    static Steps load(const std::filesystem::path& path, bool allowCustomKernels = false);
    /// Its lengths follow the voxel size of `input`.
    static Steps preset(std::string_view name, const VolumeInfo& input);

    Steps& add(std::string_view step);
    void save(const std::filesystem::path& path) const;

private:
    friend class Engine;
    struct List;
    std::shared_ptr<const List> list_;
};

}  // namespace voxkiln
