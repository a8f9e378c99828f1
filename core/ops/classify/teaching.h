#pragma once

#include "core/ops/arguments.h"
#include "core/ops/classify/model.h"
#include "core/ops/finding.h"

namespace voxkiln {

/// The model that a classify step names, or the training of one on its marks or strokes.
Finding findModel(const Arguments& arguments);

/// Those of a model, in the voxels of `stack`. Throws UsageError if the model does not suit the stack.
Features featuresFor(const ClassifierModel& model, const VolumeInfo& stack);

}  // namespace voxkiln
