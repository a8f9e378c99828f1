#include "core/io/itk/text_header.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/io/companions.h"
#include "core/io/file_source.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLongestHeader = 64 << 20;
constexpr std::uint64_t kHeaderBlockBytes = 64 << 10;

}  // namespace

TextHeader::TextHeader(const std::filesystem::path& path, char separator, const std::string& lastKey)
    : path_(path) {
    const RandomAccessFile file(path, RandomAccessFile::Mode::Read);
    const std::uint64_t size = fileSize(path);
    std::string text;
    // Reads on until there is a character at `offset`, or the file ends.
    const auto reach = [&](std::uint64_t offset) {
        if (offset == text.size() && offset < size) {
            if (offset >= kLongestHeader) {
                throw cannotRead(path, "its header does not end within " + formatBytes(kLongestHeader));
            }
            text.resize(std::min(size, offset + kHeaderBlockBytes));
            file.read(offset, std::as_writable_bytes(std::span(text)).subspan(offset));
        }
        return offset < size;
    };
    while (bytes_ < size) {
        const std::uint64_t start = bytes_;
        while (reach(bytes_) && text[bytes_] != '\r' && text[bytes_] != '\n') {
            ++bytes_;
        }
        for (const char ending : {'\r', '\n'}) {
            bytes_ += reach(bytes_) && text[bytes_] == ending ? 1 : 0;
        }
        const std::string_view line = std::string_view(text).substr(start, bytes_ - start);
        if (lastKey.empty() && line.find_first_not_of("\r\n") == std::string::npos) {
            return;
        }
        if (const std::size_t at = line.find(separator); at != std::string::npos) {
            std::string key = lowercase(trim(line.substr(0, at)));
            std::erase(key, ' ');
            key += line.substr(at).starts_with(":=") ? "=" : "";
            values_.emplace(key, trim(line.substr(at + 1)));
            ends_.emplace(key, bytes_);
            if (!key.empty() && key == lastKey) {
                return;
            }
        }
    }
}

std::string TextHeader::value(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::string() : found->second;
}

std::vector<std::string> TextHeader::words(const std::string& key) const {
    std::istringstream text(value(key));
    std::vector<std::string> found;
    for (std::string word; text >> std::quoted(word, '"', '\0');) {
        found.push_back(word);
    }
    return found;
}

std::vector<std::filesystem::path> TextHeader::dataFiles(const std::string& key) const {
    const std::string field = value(key);
    const bool listed = field.starts_with("LIST");
    std::vector<std::filesystem::path> files;
    for (const std::string& name :
         listed ? split(readSmallFile(path_, kLongestHeader).substr(ends_.at(key)), '\n')
                : std::vector{field}) {
        if (!name.empty()) {
            files.push_back(fileNamedBy(path_, name));
        }
        // ITK follows a full path as it stands.
        if (std::error_code ignored;
            isFullPath(name) && !std::filesystem::equivalent(pathFromUtf8(name), files.back(), ignored)) {
            throw cannotRead(path_,
                             "it names " + quote(name) + " by a full path; name it from the header's folder");
        }
    }
    return listed || !namesSeveralFiles(field) ? files : std::vector<std::filesystem::path>();
}

bool namesSeveralFiles(const std::string& value) {
    return value.starts_with("LIST") || value.find('%') != std::string::npos;
}

}  // namespace voxkiln
