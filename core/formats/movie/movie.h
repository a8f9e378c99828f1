#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/volume/volume.h"

namespace voxkiln {

struct MovieFormat {
    std::int64_t width = 1;
    std::int64_t height = 1;
    double framesPerSecond = 10;
};

/// The file appears whole, or not at all. Failures throw FileError.
class MovieWriter {
public:
    virtual ~MovieWriter() = default;

    /// Row by row.
    virtual void add(std::span<const Colour> pixels) = 0;
    virtual void finish() = 0;
};

/// The most that level 5.1 of H.264 allows, which players can be relied on for.
inline constexpr std::int64_t kMostMp4Pixels = std::int64_t{4096} * 2304;
inline constexpr std::int64_t kLongestMp4Side = 4096;

/// H.264. Its sides must be even and 16 pixels long, so the picture may get a black margin.
std::unique_ptr<MovieWriter> createMp4(const std::filesystem::path& path, const MovieFormat& format);
/// It loops for ever. A frame with more than 256 colours is reduced to that many.
std::unique_ptr<MovieWriter> createGif(const std::filesystem::path& path, const MovieFormat& format);

}  // namespace voxkiln
