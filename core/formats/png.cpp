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
    writeFileAtomically(path, bytes);
}

}  // namespace voxkiln
