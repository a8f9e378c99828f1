#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace voxkiln {

/// The "key: value" or "key = value" lines that start a file. ITK reads them too, but keeps to itself both
/// the units and where the data starts.
class TextHeader {
public:
    /// The header ends with the line of `lastKey`; if that is empty, with an empty line.
    TextHeader(const std::filesystem::path& path, char separator, const std::string& lastKey);

    /// Keys are in lower case and without spaces; NRRD's free note "key:=" has the key "key=". Empty if there
    /// is no such line.
    std::string value(const std::string& key) const;
    /// The value's words. One in double quotes may be empty or hold spaces.
    std::vector<std::string> words(const std::string& key) const;
    /// Throws FileError unless the files that this field names lie in the header's folder, and gives those
    /// that it names one by one. The field is a name, a printf pattern and its numbers, or "LIST" with names
    /// below.
    std::vector<std::filesystem::path> dataFiles(const std::string& key) const;
    std::uint64_t bytes() const { return bytes_; }

private:
    std::filesystem::path path_;
    std::map<std::string, std::string> values_;
    std::map<std::string, std::uint64_t> ends_;  ///< of each key's line
    std::uint64_t bytes_ = 0;
};

/// Whether a field for `dataFiles` is a pattern or a list.
bool namesSeveralFiles(const std::string& value);

}  // namespace voxkiln
