#pragma once

#include "core/jobs/render/figure_design.h"
#include "core/ops/render/ray_caster.h"

namespace voxkiln {

/// The panels of a figure, and the camera for each frame. One size shows the whole box in all frames.
class FigureLayout {
public:
    /// `design` must outlive it. Throws UsageError if the size leaves no room for the panels.
    explicit FigureLayout(const FigureDesign& design);

    /// The layers that each panel shows, by their places in the design.
    const std::vector<std::vector<std::size_t>>& panels() const { return panels_; }
    /// Its left and its top.
    std::pair<std::int64_t, std::int64_t> cornerOf(std::size_t panel) const;
    RayView viewOf(std::int64_t turn) const;
    /// The brightest ray of each pixel of a panel.
    std::vector<float> pixelsOf(const std::vector<float>& rays) const;

    double pixelSize = 1;
    std::int64_t width = 1;
    std::int64_t height = 1;
    std::int64_t panelWidth = 1;
    std::int64_t panelHeight = 1;

private:
    void listPanels();
    void fitPanels(const std::array<double, 2>& extent, double voxel);

    const FigureDesign& design_;
    std::vector<std::vector<std::size_t>> panels_;
    std::int64_t columns_ = 1;
    std::int64_t rows_ = 1;
    RayView view_;
    std::int64_t raysPerSide_ = 1;
};

}  // namespace voxkiln
