#pragma once

#include <string>
#include <string_view>

#include "core/formats/file_source.h"

namespace voxkiln {

/// A stack's place as microscopy's formats state it: a step and an origin on each axis, and no rotation.
struct StatedGrid {
    struct Along {
        std::optional<double> step;  ///< negative if the axis runs backwards
        double origin = 0;           ///< the centre of the first voxel
        bool isInMicrometres = false;

        /// From a file's numbers in one unit, which need not be a length. Absurd ones are left out.
        static Along in(std::string_view unit, std::optional<double> step, std::optional<double> origin = {});
    };

    std::array<Along, 3> axes;

    /// For a writer. A viewer that knows only this shows a result where it shows the source's export.
    static StatedGrid of(const VolumeInfo& info);
    /// Sets the voxel size, with or without a unit, and the place.
    void addTo(FileContents& contents) const;

    /// Our note, for a file that states this grid.
    std::string noteFor(const VolumeInfo& info) const;
    /// Call it once all standard fields are read. Where another program has changed them, they win.
    void applyNote(std::string_view note, FileContents& contents) const;
};

/// Where a stage stood, in micrometres.
using StagePosition = std::array<std::optional<double>, 3>;

/// Puts the first voxel at `first`. `lastZ` is the height of the last plane, which tells which way z runs.
/// An axis without a position counts from 0.
void placeOnStage(const StagePosition& first, std::optional<double> lastZ, FileContents& contents);
/// For a format whose position is the middle of a picture, which lies at the indices `y` and `x`.
/// Without a pixel size, the place is then unknown.
void moveOriginFromMiddle(double y, double x, FileContents& contents);

}  // namespace voxkiln
