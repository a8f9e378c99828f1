// Compression of pictures, whose libraries run in the helper.
#pragma once

#include "core/formats/parser_calls.h"

namespace voxkiln {

enum class PictureCodec { Jpeg2000, JpegXr };

/// A compressed picture within a file, and what it must turn out to be.
struct PackedPicture {
    PictureCodec codec = PictureCodec::Jpeg2000;
    std::filesystem::path file;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::int64_t height = 0;
    std::int64_t width = 0;
    std::int64_t samples = 1;
    std::int64_t valueBytes = 1;

    std::size_t bytes() const { return height * width * samples * valueBytes; }
    /// In the host's byte order, with a pixel's samples together and red first. Throws FileError.
    std::vector<std::byte> decode() const;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackedPicture, codec, file, offset, size, height, width, samples,
                                   valueBytes)

/// {picture, bytes}: as PackedPicture::decode.
inline constexpr const char* kDecodePicture = "decode-picture";

}  // namespace voxkiln
