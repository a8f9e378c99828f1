#pragma once

#include <map>

#include "core/formats/planes/numbered_name.h"
#include "core/formats/tiff/stack.h"

// What the names of files say about the stack that they make up.

namespace voxkiln {

struct FileSeries {
    std::vector<NamedFiles> series;  ///< one for each pattern of names and each stage position
    NamedFiles strays;               ///< whose names are like no other
    /// For each series that lacks a channel which other positions have, a file of that channel.
    std::map<std::size_t, std::filesystem::path> lostChannels;

    /// The series that the options ask for. Throws UsageError if there is none. Series go by their size, so
    /// one that has lost a file falls behind its sibling: throws GapError if that may be why this one has its
    /// number, or if it has lost a channel.
    const NamedFiles& choose(const std::filesystem::path& named, const OpenOptions& options) const;
    /// The names of the series, and a notice of the strays.
    void addTo(FileContents& contents, int chosen) const;
};

/// `files` are in natural order, and each series stays so. The pattern with the most files comes first.
FileSeries splitIntoSeries(const std::vector<std::filesystem::path>& files);

struct FileArrangement {
    PageGrid grid;                   ///< of files
    std::vector<std::size_t> order;  ///< which file is at each place of the grid
    std::vector<std::string> channelNames;
    std::string assumedAxes;
    std::vector<std::string> notices;
};

/// A counter without a known label goes along one of `freeAxes`, the last counter along the last of them.
/// Throws FileError, which names `named`, if a place of the grid has no file or two, and GapError if
/// the numbers skip some.
FileArrangement arrangeFiles(const std::filesystem::path& named, const NamedFiles& files,
                             std::string freeAxes, bool allowGaps);

}  // namespace voxkiln
