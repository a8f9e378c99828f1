#pragma once

#include "core/ops/markings/marking.h"
#include "gui/model/document/document.h"
#include "gui/model/document/pipeline_editor.h"

namespace voxkiln {

/// The regions of the step that is shown, if that measures regions.
class Regions {
public:
    Regions(const Document& document, PipelineEditor& editor) : document_(document), editor_(editor) {}

    /// In a time-lapse, or once there is such a step.
    bool apply() const;
    /// Each has a name.
    std::vector<Marking> all() const;
    /// Names it. The step is appended if need be.
    void add(Marking region);
    void replace(std::size_t number, const Marking& region);

private:
    std::optional<std::size_t> step() const { return document_.shownStepOf("measure_regions"); }
    void save(const std::vector<Marking>& regions);

    const Document& document_;
    PipelineEditor& editor_;
};

}  // namespace voxkiln
