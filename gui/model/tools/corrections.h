#pragma once

#include "core/ops/markings/marking.h"
#include "gui/model/document/pipeline_editor.h"
#include "gui/model/layers/line_of_sight.h"
#include "gui/model/preview/pictures.h"

namespace voxkiln {

/// The labels that the views show, and the step that corrects them. Positions are in the source's voxels.
class Corrections {
public:
    Corrections(Document& document, PipelineEditor& editor, const Display& display, const Pictures& pictures,
                const Previewer& previewer)
        : document_(document),
          editor_(editor),
          display_(display),
          pictures_(pictures),
          previewer_(previewer) {}

    bool apply() const { return target().has_value(); }
    /// 0 in the background. Nothing where no labels have been computed.
    std::optional<double> labelAt(const Index3& voxel, Axis normal) const;
    std::optional<Index3> objectInSight(const LineOfSight& line) const;
    /// For the frame that is shown. The step is inserted if need be.
    void add(Marking correction);

private:
    struct Target {
        const Node* labels = nullptr;
        std::int64_t channel = 0;
        std::int64_t sourceChannel = 0;
    };

    std::optional<Target> target() const;

    Document& document_;
    PipelineEditor& editor_;
    const Display& display_;
    const Pictures& pictures_;
    const Previewer& previewer_;
};

}  // namespace voxkiln
