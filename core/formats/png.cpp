#include "core/formats/png.h"

#include <png.h>

#include "core/base/error.h"
#include "core/base/files.h"

namespace voxkiln {

void writePng(const std::filesystem::path& path, std::span<const Colour> pixels, std::int64_t width) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = static_cast<png_uint_32>(width);
    image.height = static_cast<png_uint_32>(std::ssize(pixels) / width);
    image.format = PNG_FORMAT_RGB;
    // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): inside libpng's macro
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
        throw FileError("cannot write " + quotePath(path) + ": " + image.message);
    }
    bytes.resize(size);
    // libpng's simple writer has no setting for it. It follows the header: 11811 pixels a metre, and a CRC.
    constexpr std::size_t kEndOfHeader = 33;
    using namespace std::string_view_literals;
    bytes.insert(kEndOfHeader, "\0\0\0\x09pHYs\0\0\x2e\x23\0\0\x2e\x23\x01\x78\xa5\x3f\x76"sv);
    writeFileAtomically(path, bytes);
}

}  // namespace voxkiln
