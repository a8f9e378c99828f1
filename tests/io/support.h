#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/base/files.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// A test with an empty folder of its own.
class FolderTest : public testing::Test {
public:
    FolderTest() { std::filesystem::create_directory(folder()); }
    ~FolderTest() override {
        std::error_code ignored;
        std::filesystem::remove_all(folder(), ignored);
    }

protected:
    const std::filesystem::path& folder() const { return name_.path(); }
    std::ptrdiff_t fileCount() const {
        return std::distance(std::filesystem::directory_iterator(folder()), {});
    }

private:
    TemporaryFile name_{std::filesystem::temp_directory_path(), "-test"};
};

/// Random bits, so floats include NaN.
inline Volume randomVolume(const VolumeInfo& info) {
    Volume volume(info);
    std::mt19937 random(1);
    std::ranges::generate(volume.bytes(), [&] { return static_cast<std::byte>(random()); });
    return volume;
}

inline bool sameVoxels(const Volume& a, const Volume& b) {
    return a.info().shape == b.info().shape && a.info().dtype == b.info().dtype &&
           std::ranges::equal(a.bytes(), b.bytes());
}

}  // namespace voxkiln
