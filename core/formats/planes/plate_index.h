#pragma once

#include <cmath>
#include <map>

#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/tiff/stack.h"

namespace voxkiln {

struct PlateImage {
    StagePosition middle;  ///< within its well
    std::optional<double> pixelSize;
    double seconds = NAN;
    std::string channel;
    Optics optics;
};

/// What the index of an Opera, Operetta or CellVoyager says of the images beside it.
struct PlateIndex {
    std::map<std::string, PlateImage> images;  ///< by the name of the file
    std::vector<std::filesystem::path> files;  ///< of the index itself
    std::vector<std::string> notices;

    /// Empty if there is none.
    static PlateIndex beside(const std::filesystem::path& image, Reach reach);
    void addTo(TiffStack& stack) const;
};

}  // namespace voxkiln
