#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace voxkiln {

/// What the resampler and direct convolution read their input from. It never changes a result.
enum class Storage { Auto, Buffer, Image };

inline constexpr std::array<std::string_view, 3> kStorageNames{"auto", "buffer", "image"};

inline std::string_view storageName(Storage storage) {
    return kStorageNames.at(static_cast<std::size_t>(storage));
}

inline std::optional<Storage> parseStorage(std::string_view name) {
    for (const Storage storage : {Storage::Auto, Storage::Buffer, Storage::Image}) {
        if (storageName(storage) == name) {
            return storage;
        }
    }
    return {};
}

}  // namespace voxkiln
