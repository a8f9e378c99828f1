#pragma once

#include "core/formats/leica/container.h"

namespace voxkiln {

struct LeicaDimension {
    /// Leica's numbers. All others tell series apart.
    enum Id { kAlongX = 1, kAlongY, kAlongZ, kTime, kEmission, kRotation, kExcitation = 9, kTile };

    int id = 0;
    std::int64_t count = 1;
    std::int64_t stride = 0;  ///< in bytes
    double origin = 0;
    std::optional<double> step;  ///< in `unit`, and negative if it runs backwards
    std::string unit;
};

/// Where in its block an image has each voxel.
struct LeicaLayout {
    struct Channel {
        std::size_t described = 0;  ///< which of `descriptions`
        std::int64_t offset = 0;
        std::optional<double> emission;  ///< in micrometres, for a step of a spectral scan
        std::optional<double> excitation;
    };

    LeicaDimension t, z, y, x;
    std::vector<LeicaDimension> spectral;
    std::vector<LeicaDimension> ofSeries;      ///< fastest first
    std::vector<pugi::xml_node> descriptions;  ///< of the detectors' channels; red comes first

    /// Throws FileError for impossible numbers.
    static LeicaLayout of(const LeicaImage& image);

    std::int64_t seriesCount() const;
    /// The index along each of `ofSeries`.
    std::vector<std::int64_t> indicesOf(std::int64_t series) const;
    std::int64_t offsetOf(std::int64_t series) const;
    /// Such as " tile 3".
    std::string wordsFor(std::int64_t series) const;
    /// Each detector's channel at each step of a spectral scan.
    std::vector<Channel> channels(const std::filesystem::path& file) const;
};

}  // namespace voxkiln
