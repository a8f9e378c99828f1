#pragma once

#include "gui/model/document/pipeline_editor.h"
#include "gui/model/preview/live_preview.h"
#include "gui/model/preview/parameter_sweep.h"

namespace voxkiln {

/// What it takes to edit steps and to see their effect.
struct StepModels {
    Document& document;
    const Display& display;
    PipelineEditor& editor;
    const Previewer& previewer;
    LivePreview& livePreview;
    ParameterSweep& sweep;
};

}  // namespace voxkiln
