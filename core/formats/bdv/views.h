// BigDataViewer keeps a pyramid for each set-up and time point, in HDF5 or N5, and says in XML what the
// set-ups are.
#pragma once

#include <set>

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

struct BdvSetup {
    std::int64_t id = 0;
    std::string channel;
    std::string
        view;  ///< its tile, angle and illumination. Set-ups that share them are the channels of one series
    Spacing spacing;
    std::vector<double> size;          ///< empty if it is not stated
    std::optional<Placement> toWorld;  ///< at the first time point, in units of its own
};

struct BdvViews {
    std::filesystem::path data;
    bool isN5 = false;
    std::vector<BdvSetup> setups;
    std::vector<std::int64_t> timePoints;
    std::set<std::pair<std::int64_t, std::int64_t>> missing;  ///< by time point and set-up

    /// Throws FileError.
    static BdvViews ofXml(const std::filesystem::path& path, Reach reach);
};

/// Null if the HDF5 file has another layout. It uses the XML of the same name, if that is there.
std::unique_ptr<FileSource> openBdvHdf5(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace voxkiln
