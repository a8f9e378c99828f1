// A FluoView acquisition is a set of files: beside an OIF, or packed into an OIB.
#pragma once

#include <map>

#include "core/formats/open.h"
#include "core/formats/parser_calls.h"

namespace voxkiln {

/// The sections of "key=value" lines in which FluoView keeps its settings.
class OlympusSettings {
public:
    explicit OlympusSettings(std::string_view text);

    const std::map<std::string, std::string>& section(const std::string& name) const;
    /// Empty if there is none.
    std::string text(const std::string& section, const std::string& key) const;
    std::optional<double> number(const std::string& section, const std::string& key) const;

private:
    std::map<std::string, std::map<std::string, std::string>> sections_;
};

class OlympusFiles {
public:
    OlympusFiles(const std::filesystem::path& path, Reach reach);

    const std::string& mainName() const { return main_; }
    /// Without their folder.
    std::vector<std::string> names() const;
    bool has(const std::string& name) const { return places_.contains(name); }
    /// Nothing for an OIB.
    std::optional<std::filesystem::path> pathOf(const std::string& name) const;

    OlympusSettings settings(const std::string& name) const;
    /// The pixels of these TIFFs, one after another. Each must be a `plane`.
    std::vector<std::byte> readPlanes(const std::vector<std::string>& names, const VolumeInfo& plane) const;

private:
    std::string readStream(const std::string& place) const;

    std::filesystem::path path_;
    std::optional<ParserCalls> packed_;
    std::string main_;
    std::map<std::string, std::string> places_;  ///< by name: a path, on disk or within the OIB
};

/// {file, stream}: the bytes of a stream in a compound file.
inline constexpr const char* kReadOleStream = "read-ole-stream";
/// {file, streams, height, width, bytes}: the pixels of the TIFFs in these streams.
inline constexpr const char* kDecodeOleTiffs = "decode-ole-tiffs";

}  // namespace voxkiln
