#pragma once

#include "core/jobs/export.h"
#include "core/jobs/render/figure_design.h"

namespace voxkiln {

inline constexpr std::int64_t kUsualTurntableFrames = 72;
/// Below it the captions would hide the specimen, and above it projectors gain nothing.
inline constexpr Interval kUsualMovieSizes{512, 1920};
inline constexpr Interval kFramesPerSecondLimits{0.1, 50};

struct RenderRequest {
    /// Only the path, `overwrite` and the inputs count. Several frames as PNG get a number each.
    ExportRequest file;
    FigureDesign design;
    double framesPerSecond = 10;
};

/// Whether the name ends in .mp4 or .gif.
bool namesMovie(const std::filesystem::path& path);
/// Throws what renderPictures would throw before it starts, so that a caller need not open a device first.
void checkRender(const RenderRequest& request);
/// Each file appears whole or not at all. Returns what the user should know, a sentence each.
std::vector<std::string> renderPictures(Context& context, MemoryBudget budget, const RenderRequest& request,
                                        const JobControl& control = {});

}  // namespace voxkiln
