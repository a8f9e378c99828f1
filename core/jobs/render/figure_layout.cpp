#include "core/jobs/render/figure_layout.h"

#include <cmath>
#include <numeric>

#include "core/base/error.h"

namespace voxkiln {
namespace {

std::int64_t pixelsCovering(double count) {
    return std::max<std::int64_t>(1, std::llround(std::ceil(count - 1e-6)));
}

}  // namespace

FigureLayout::FigureLayout(const FigureDesign& design)
    : design_(design),
      view_{design.box ? design.box->size() : design.grid().shape.space,
            design.grid().placement.steps(),
            {},
            design.perspective} {
    std::array<double, 2> extent{};
    for (std::int64_t turn = 0; turn < design.turns; ++turn) {
        const std::array<double, 2> own = viewOf(turn).extent();
        extent = {std::max(extent[0], own[0]), std::max(extent[1], own[1])};
    }
    const double voxel = std::min(view_.voxelSize[kY], view_.voxelSize[kX]);
    listPanels();
    fitPanels(extent, voxel);
    // Rays that lie more than a voxel apart would miss thin structures.
    raysPerSide_ =
        std::min(pixelsCovering(pixelSize / voxel), kLongestPictureSide / std::max(panelWidth, panelHeight));
    view_.pixelSize = pixelSize / static_cast<double>(raysPerSide_);
    view_.width = panelWidth * raysPerSide_;
    view_.height = panelHeight * raysPerSide_;
}

void FigureLayout::listPanels() {
    constexpr std::int64_t kMostInOneRow = 4;
    std::vector<std::size_t> all(design_.layers.size());
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t layer : all) {
        if (design_.montage && all.size() > 1 && !design_.layers[layer].look.coloursObjects) {
            panels_.push_back({layer});
        }
    }
    panels_.push_back(all);
    const std::int64_t count = std::ssize(panels_);
    columns_ = count <= kMostInOneRow ? count : pixelsCovering(std::sqrt(count));
    rows_ = divideRoundingUp(count, columns_);
}

void FigureLayout::fitPanels(const std::array<double, 2>& extent, double voxel) {
    constexpr std::int64_t kSizesOfAGap = 200;
    const auto gapAt = [](double size) {
        return std::max<std::int64_t>(2, std::llround(size) / kSizesOfAGap);
    };
    const double natural =
        std::max(extent[0] * static_cast<double>(columns_), extent[1] * static_cast<double>(rows_)) / voxel;
    const double usual = std::clamp(natural, design_.usualSizes.low, design_.usualSizes.high);
    const bool isFitted = design_.size || usual != natural;
    const std::int64_t size = design_.size.value_or(std::llround(usual));
    const std::int64_t gap = gapAt(static_cast<double>(size));
    const auto roomFor = [&](std::int64_t panels) { return (size - (panels - 1) * gap) / panels; };
    if (isFitted && roomFor(columns_) < 1) {
        throw UsageError("a size of " + std::to_string(size) + " leaves no room for the panels");
    }
    pixelSize = isFitted ? std::max(extent[0] / static_cast<double>(roomFor(columns_)),
                                    extent[1] / static_cast<double>(roomFor(rows_)))
                         : voxel;
    panelWidth = pixelsCovering(extent[0] / pixelSize);
    panelHeight = pixelsCovering(extent[1] / pixelSize);
    width = columns_ * (panelWidth + gap) - gap;
    height = rows_ * (panelHeight + gap) - gap;
    if (isFitted) {
        // The gaps take up what the panels leave.
        (width >= height ? width : height) = size;
    }
}

std::pair<std::int64_t, std::int64_t> FigureLayout::cornerOf(std::size_t panel) const {
    const auto number = static_cast<std::int64_t>(panel);
    return {number % columns_ * (width - panelWidth) / std::max<std::int64_t>(columns_ - 1, 1),
            number / columns_ * (height - panelHeight) / std::max<std::int64_t>(rows_ - 1, 1)};
}

RayView FigureLayout::viewOf(std::int64_t turn) const {
    const double spin = 360.0 * static_cast<double>(turn) / static_cast<double>(design_.turns);
    RayView view = view_;
    view.turn = Quaternion::about({0, 1, 0}, design_.azimuth + spin) *
                Quaternion::about({0, 0, 1}, design_.elevation);
    return view;
}

std::vector<float> FigureLayout::pixelsOf(const std::vector<float>& rays) const {
    std::vector<float> pixels(panelWidth * panelHeight, -std::numeric_limits<float>::infinity());
    for (std::int64_t ray = 0; ray < std::ssize(rays); ++ray) {
        float& pixel =
            pixels[ray / view_.width / raysPerSide_ * panelWidth + ray % view_.width / raysPerSide_];
        pixel = std::max(pixel, rays[ray]);
    }
    return pixels;
}

}  // namespace voxkiln
