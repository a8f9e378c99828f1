#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>
#include "core/formats/open.h"

namespace voxkiln {

/// The "key: value" or "key = value" lines that start a file. ITK reads those of NRRD too, but keeps to
/// itself both the units and where the data starts.
class TextHeader {
public:
    /// A key ends at any of the `separators`. The header ends with the line of `lastKey`; if that is empty,
    /// with an empty line.
    TextHeader(const std::filesystem::path& path, std::string_view separators, const std::string& lastKey);

    /// Keys are in lower case and without spaces; NRRD's free note "key:=" has the key "key=". Empty if there
    /// is no such line.
    std::string value(const std::string& key) const;
    /// 0 if there is no such line. Throws FileError for any other value, which ITK would read in part.
    std::int64_t wholeNumber(const std::string& key) const;
    /// The value's words. One in double quotes may be empty or hold spaces.
    std::vector<std::string> words(const std::string& key) const;
    /// The files that this field names, by a name, a printf pattern and its numbers, or "LIST" with names
    /// below. Throws FileError unless all are there and within reach.
    std::vector<std::filesystem::path> dataFiles(const std::string& key, Reach reach) const;
    /// As it is stored.
    std::string_view text() const { return std::string_view(text_).substr(0, bytes_); }
    std::uint64_t bytes() const { return bytes_; }

private:
    std::filesystem::path path_;
    std::string text_;
    std::map<std::string, std::string> values_;
    std::map<std::string, std::uint64_t> ends_;  ///< of each key's line
    std::uint64_t bytes_ = 0;
};

std::string joinNumbers(const std::vector<double>& numbers, std::string_view separator);
/// Whether it has only ASCII letters, as other programs expect of a unit in a header.
bool isPlainWord(const std::string& word);

/// Whether a field for `dataFiles` is a pattern or a list.
bool namesSeveralFiles(const std::string& value);

}  // namespace voxkiln
