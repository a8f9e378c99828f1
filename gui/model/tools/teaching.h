#pragma once

#include "core/ops/markings/marking.h"
#include "gui/model/document/pipeline_editor.h"
#include "gui/model/layers/display.h"

namespace voxkiln {

/// The classes and strokes of the step that is shown, if that is a classifier which learns from strokes.
class Teaching {
public:
    Teaching(const Document& document, PipelineEditor& editor, const Display& display)
        : document_(document), editor_(editor), display_(display) {}

    bool applies() const { return step().has_value(); }
    /// From class 1 on. There are two at least.
    std::vector<std::string> classNames() const;
    /// Returns the new one's number.
    int addClass();
    /// Those of the time point that is shown.
    std::vector<Marking> strokes() const;
    /// In that time point.
    void add(Marking stroke);
    /// The first of classes 1 and 2 that has no stroke.
    std::optional<int> unpaintedClass() const;
    /// Null until it has been trained.
    std::shared_ptr<const FramedTable> model() const;

private:
    std::optional<std::size_t> step() const;
    std::string setting(const std::string& name) const;
    std::vector<Marking> allStrokes() const;

    const Document& document_;
    PipelineEditor& editor_;
    const Display& display_;
};

}  // namespace voxkiln
