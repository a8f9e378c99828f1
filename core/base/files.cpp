#include "core/base/files.h"

#include <random>
#include <span>

#include "core/base/error.h"
#include "core/base/missing_file.h"
#include "core/base/platform.h"
#include "core/base/platform_disk.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/utf16.h"

namespace voxkiln {

namespace fs = std::filesystem;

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

static fs::path existingLike(const fs::path& path, std::string (*plain)(std::string_view)) {
    std::error_code failure;
    if (!path.has_relative_path() || fs::exists(path, failure)) {
        return path;
    }
    const fs::path folder = existingLike(path.parent_path(), plain);
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        if (plain(pathToUtf8(entry->path().filename())) == plain(pathToUtf8(path.filename()))) {
            return folder / entry->path().filename();
        }
    }
    return path;
}

fs::path inAnyCase(const fs::path& path) {
    return existingLike(path, lowercase);
}

fs::path inAnyEncoding(const fs::path& path) {
    return existingLike(path, validUtf8);
}

std::string readSmallFile(const fs::path& path, std::uint64_t largest) {
    std::error_code failure;
    const std::uint64_t size = fs::file_size(path, failure);
    if (failure) {
        throwCannotOpen(path, failure);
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
    return decodeText(readSmallFile(path, largest), path);
}

std::string decodeText(std::string_view text, const fs::path& path) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        const std::endian order = text[0] == '\xFE' ? std::endian::big : std::endian::little;
        if (const auto decoded = decodeUtf16(std::as_bytes(std::span(text.substr(2))), order)) {
            return *decoded;
        }
        throw FileError(quotePath(path) + " is not valid UTF-16 text; save it as UTF-8");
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
    if (const std::error_code failure = renameOver(path_, target)) {
        throw FileError("cannot write " + quotePath(target) + ": " + failure.message());
    }
}

}  // namespace voxkiln
