#include "core/formats/array/text_header.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/file_source.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLongestHeader = 64 << 20;
constexpr std::uint64_t kHeaderBlockBytes = 64 << 10;

constexpr std::int64_t kMostDataFiles = 1 << 20;

/// Where "%d" or "%03d" starts and ends in a name.
std::optional<std::pair<std::size_t, std::size_t>> numberPlaceIn(std::string_view name) {
    for (std::size_t at = name.find('%'); at != std::string_view::npos; at = name.find('%', at + 1)) {
        const std::size_t letter = name.find_first_not_of("0123456789", at + 1);
        if (letter != std::string_view::npos && name[letter] == 'd') {
            return std::pair(at, letter + 1);
        }
    }
    return std::nullopt;
}

/// Of "z%03d.raw FIRST LAST STEP". For NRRD, ITK hands the pattern to sprintf, so it may hold nothing else.
std::vector<std::string> namesOfPattern(const std::filesystem::path& path, std::string_view field) {
    const auto [begin, end] = numberPlaceIn(field).value();
    const std::string_view width = field.substr(begin + 1, end - begin - 2);
    std::string rest(field.substr(end));
    std::ranges::replace(rest, '\t', ' ');
    std::vector<std::string> words = split(rest, ' ');
    words.erase(std::remove(words.begin() + 1, words.end(), ""), words.end());
    words.resize(4);
    const std::int64_t first = parseInteger(words[1]).value_or(-1);
    const std::int64_t last = parseInteger(words[2]).value_or(-1);
    const std::int64_t step = parseInteger(words[3]).value_or(0);
    if (std::ranges::count(field, '%') > 1 || width.size() > 2 || std::min(first, last) < 0 ||
        std::max(first, last) > INT32_MAX || step == 0 || step < -INT32_MAX || step > INT32_MAX ||
        (last - first) * step < 0 || (last - first) / step >= kMostDataFiles) {
        throw cannotRead(path,
                         "its data files " + quote(field) + " are not of the form z%03d.raw FIRST LAST STEP");
    }
    const auto digits = static_cast<std::size_t>(parseInteger(width).value_or(0));
    std::vector<std::string> names;
    for (std::int64_t i = 0; i <= (last - first) / step; ++i) {
        std::string number = std::to_string(first + i * step);
        number.insert(0, digits - std::min(digits, number.size()), width.starts_with('0') ? '0' : ' ');
        names.push_back(std::string(field.substr(0, begin)) + number + words[0]);
    }
    return names;
}

}  // namespace

TextHeader::TextHeader(const std::filesystem::path& path, std::string_view separators,
                       const std::string& lastKey)
    : path_(path) {
    const std::uint64_t size = fileSize(path);
    const RandomAccessFile file(path, RandomAccessFile::Mode::Read);
    // Reads on until there is a character at `offset`, or the file ends.
    const auto reach = [&](std::uint64_t offset) {
        if (offset == text_.size() && offset < size) {
            if (offset >= kLongestHeader) {
                throw cannotRead(path, "its header does not end within " + formatBytes(kLongestHeader));
            }
            text_.resize(std::min(size, offset + kHeaderBlockBytes));
            file.read(offset, std::as_writable_bytes(std::span(text_)).subspan(offset));
        }
        return offset < size;
    };
    while (bytes_ < size) {
        const std::uint64_t start = bytes_;
        while (reach(bytes_) && text_[bytes_] != '\r' && text_[bytes_] != '\n') {
            ++bytes_;
        }
        for (const char ending : {'\r', '\n'}) {
            bytes_ += reach(bytes_) && text_[bytes_] == ending ? 1 : 0;
        }
        const std::string_view line = std::string_view(text_).substr(start, bytes_ - start);
        if (lastKey.empty() && line.find_first_not_of("\r\n") == std::string::npos) {
            return;
        }
        if (const std::size_t at = line.find_first_of(separators); at != std::string::npos) {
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

std::int64_t TextHeader::wholeNumber(const std::string& key) const {
    const std::string field = value(key);
    const std::optional<std::int64_t> number = field.empty() ? 0 : parseInteger(field);
    if (!number) {
        throw cannotRead(path_, "its " + key + " is " + quote(field) + ", and must be a whole number alone");
    }
    return *number;
}

std::vector<std::string> TextHeader::words(const std::string& key) const {
    std::istringstream text(value(key));
    std::vector<std::string> found;
    for (std::string word; text >> std::quoted(word, '"', '\0');) {
        found.push_back(word);
    }
    return found;
}

std::vector<std::filesystem::path> TextHeader::dataFiles(const std::string& key, Reach reach) const {
    const std::string field = value(key);
    const std::vector<std::string> names =
        field.starts_with("LIST") ? split(readSmallFile(path_, kLongestHeader).substr(ends_.at(key)), '\n')
        : numberPlaceIn(field)    ? namesOfPattern(path_, field)
                                  : std::vector{field};
    const std::filesystem::path folder = path_.has_parent_path() ? path_.parent_path() : ".";
    std::vector<std::filesystem::path> files;
    for (const std::string& name : names) {
        // ITK follows a full path as it stands, so it cannot count by its last part.
        const std::filesystem::path named = pathFromUtf8(validUtf8(name));
        if (isFullPath(name) && reach == Reach::OwnFolder &&
            !(isAbsolute(named) && isInside(named, folder))) {
            throw outsideFolder(path_, name);
        }
        if (!name.empty()) {
            files.push_back(existingFileNamedBy(path_, name, isFullPath(name) ? Reach::Anywhere : reach));
        }
    }
    return files;
}

std::string joinNumbers(const std::vector<double>& numbers, std::string_view separator) {
    std::vector<std::string> words(numbers.size());
    std::ranges::transform(numbers, words.begin(), [](double number) { return formatNumber(number); });
    return join(words, separator);
}

bool isPlainWord(const std::string& word) {
    return std::ranges::all_of(lowercase(word), [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

bool namesSeveralFiles(const std::string& value) {
    return value.starts_with("LIST") || numberPlaceIn(value);
}

}  // namespace voxkiln
