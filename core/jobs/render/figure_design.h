#pragma once

#include <optional>
#include <vector>

#include "core/ops/render/channel_look.h"
#include "core/pipeline/node.h"

namespace voxkiln {

inline constexpr std::int64_t kLongestPictureSide = 8192;
inline constexpr std::int64_t kMostTurntableFrames = 3600;

/// One channel of a figure. Those of intensities add up, and those of objects lie over them.
struct FigureLayer {
    const Node* node = nullptr;
    std::int64_t channel = 0;
    ChannelLook look;  ///< unless its autoContrast is off, the contrast is measured
    std::string name;
};

/// What a figure, or each frame of a movie, shows: maximum projections. Angles are in degrees.
struct FigureDesign {
    std::vector<FigureLayer> layers;  ///< all on one grid. The first gives the times
    std::optional<Box3> box;
    Range times{0, 1};       ///< a frame for each
    std::int64_t turns = 1;  ///< for one time point: the frames of one full turn about y
    double azimuth = 0;      ///< the camera's turn about the stack's y
    double elevation = 0;    ///< and about its own horizontal
    double perspective = 0;
    /// The longer side. If unset, a pixel is as large as a voxel in a plane, within `usualSizes`.
    std::optional<std::int64_t> size;
    Interval usualSizes{1, 4096};
    double attenuation = 0;
    bool nearest = false;
    bool montage = false;  ///< each layer of intensities alone, and then all together
    bool scaleBar = false;
    bool clock = false;
    bool names = false;

    const VolumeInfo& grid() const { return layers.front().node->info; }
    std::int64_t frames() const { return times.size() * turns; }
};

/// A channel in its usual colour and under its own name. Throws UsageError if it cannot be drawn.
FigureLayer usualLayerOf(const Node& node, std::int64_t channel);
/// Throws UsageError for a setting that is out of range.
void checkDesign(const FigureDesign& design);
void requireRenderSetting(const std::string& name, double value, double low, double high);

}  // namespace voxkiln
