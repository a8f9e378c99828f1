#pragma once

#include "core/jobs/render/canvas.h"
#include "core/jobs/render/figure_layout.h"
#include "core/pipeline/projector.h"

namespace voxkiln {

/// Draws the frames of a design.
class Figure {
public:
    /// `design` must outlive it.
    Figure(Context& context, MemoryBudget budget, const FigureDesign& design);

    const FigureLayout& layout() const { return layout_; }
    Canvas draw(std::int64_t frame, const std::stop_token& stop);
    /// What the steps have told so far.
    std::vector<std::string> notices() const;

private:
    std::vector<float> project(std::size_t layer, std::int64_t frame, const RayLight& light,
                               const std::stop_token& stop);
    Interval measureContrast(std::size_t layer, const std::stop_token& stop);
    /// The layer alone, on black.
    Canvas colour(std::size_t layer, std::int64_t frame, const std::stop_token& stop);
    void addCaptions(Canvas& canvas, std::size_t panel, std::int64_t frame) const;

    const FigureDesign& design_;
    FigureLayout layout_;
    std::map<const Node*, Projector> projectors_;
    std::map<std::size_t, Interval> measuredContrasts_;
};

}  // namespace voxkiln
