#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/jobs/export.h"

namespace voxkiln {

inline constexpr std::int64_t kLongestPictureSide = 8192;
inline constexpr std::int64_t kMostTurntableFrames = 3600;

/// Maximum projections as PNG files. Angles are in degrees.
struct RenderRequest {
    ExportRequest file;  ///< only the path, `overwrite` and the inputs count
    std::int64_t time = 0;
    std::vector<std::int64_t> channels;  ///< all if empty
    double azimuth = 0;                  ///< the camera's turn about the stack's y
    double elevation = 0;                ///< and about its own horizontal
    double perspective = 0;
    std::int64_t frames = 1;  ///< of one full turn about y; with several, each name gets a number
    /// The longer side. If unset, a pixel is as large as a voxel in a plane, up to 4096 of them.
    std::optional<std::int64_t> size;
    /// What is drawn black and fully bright: one for all channels, one for each, or none to measure them.
    std::vector<Interval> contrast;
    double gamma = 1;
    double attenuation = 0;
    bool nearest = false;
};

/// Throws what renderPictures would throw before it starts, so that a caller need not open a device first.
void checkRender(const Node& node, const RenderRequest& request);
/// Each picture appears whole or not at all. Returns what the user should know, a sentence each.
std::vector<std::string> renderPictures(Context& context, MemoryBudget budget, const Node& node,
                                        const RenderRequest& request, const JobControl& control = {});

}  // namespace voxkiln
