#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace voxkiln {

// path's own narrow conversions use the ANSI code page on Windows.
std::filesystem::path pathFromUtf8(std::string_view text);
std::string pathToUtf8(const std::filesystem::path& path);
std::string quotePath(const std::filesystem::path& path);

// The path itself if it exists, and else one that does and that differs only
/// in upper and lower case.
std::filesystem::path inAnyCase(const std::filesystem::path& path);
/// in bytes that are not UTF-8, which JSON cannot hold, and which validUtf8 has replaced.
std::filesystem::path inAnyEncoding(const std::filesystem::path& path);

/// The bytes of a file. One longer than `largest` is refused unread.
std::string readSmallFile(const std::filesystem::path& path, std::uint64_t largest);
/// A text file as UTF-8, whether it was saved as UTF-8, UTF-16 with a byte-order mark, or Latin-1.
std::string readTextFile(const std::filesystem::path& path, std::uint64_t largest);
/// The same for bytes that came from `path`.
std::string decodeText(std::string_view text, const std::filesystem::path& path);

/// Replaces the file in one step, so that no reader sees a part of it.
void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

/// Owns an unused file name, and removes the file of that name unless it has been moved into place.
class TemporaryFile {
public:
    /// A hidden name in `folder` that ends in `suffix`.
    explicit TemporaryFile(const std::filesystem::path& folder, std::string_view suffix = ".part");
    ~TemporaryFile();
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;

    const std::filesystem::path& path() const { return path_; }
    /// Renames the file to `target`, which must be in the same folder, replacing what is there.
    void moveTo(const std::filesystem::path& target);

private:
    std::filesystem::path path_;
};

}  // namespace voxkiln
