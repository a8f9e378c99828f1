#include "core/base/files.h"

#include <random>
#include <span>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

std::string utf16ToUtf8(std::string_view bytes, bool bigEndian) {
    std::u16string units;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
        const auto first = static_cast<unsigned char>(bytes[i]);
        const auto second = static_cast<unsigned char>(bytes[i + 1]);
        units += static_cast<char16_t>(bigEndian ? first << 8 | second : second << 8 | first);
    }
    return pathToUtf8(units);  // path is the standard library's one supported converter
}

}  // namespace

fs::path pathFromUtf8(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

std::string pathToUtf8(const fs::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

std::string quotePath(const fs::path& path) {
    return quote(pathToUtf8(path));
}

std::string readSmallFile(const fs::path& path, std::uint64_t largest) {
    std::error_code failure;
    const std::uint64_t size = fs::file_size(path, failure);
    if (failure) {
        throw FileError("cannot open " + quotePath(path) + ": " + failure.message());
    }
    if (size > largest) {
        throw FileError(quotePath(path) + " holds " + formatBytes(size) +
                        ", and the limit for this kind of file is " + formatBytes(largest));
    }
    std::string bytes(size, '\0');
    RandomAccessFile(path, RandomAccessFile::Mode::Read).read(0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

std::string readTextFile(const fs::path& path, std::uint64_t largest) {
    const std::string bytes = readSmallFile(path, largest);
    const std::string_view text = bytes;
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        try {
            return utf16ToUtf8(text.substr(2), text[0] == '\xFE');
        } catch (const std::system_error&) {
            throw FileError(quotePath(path) + " is not valid UTF-16 text; save it as UTF-8");
        }
    }
    return validUtf8(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

void writeFileAtomically(const fs::path& path, std::string_view bytes) {
    const StagedFile staged(path);
    staged.write(bytes);
    staged.commit();
}

TemporaryFile::TemporaryFile(const fs::path& folder, std::string_view suffix) {
    std::random_device random;
    const std::string name = ".voxkiln-" + std::to_string(random()) + std::to_string(random());
    path_ = folder / pathFromUtf8(name + std::string(suffix));
}

TemporaryFile::~TemporaryFile() {
    std::error_code ignored;
    fs::remove(path_, ignored);
}

void TemporaryFile::moveTo(const fs::path& target) {
    std::error_code failure;
    fs::rename(path_, target, failure);
    if (failure) {
        throw FileError("cannot write " + quotePath(target) + ": " + failure.message());
    }
}

}  // namespace voxkiln
