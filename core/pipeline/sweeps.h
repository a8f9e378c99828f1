#pragma once

#include "core/pipeline/tile_runner.h"

// Steps that walk through their inputs in their own order, on one device.

namespace voxkiln {

/// Stages the steps of `request` that cannot run as a tile. Each takes half of `progress`. `afterFailure`
/// stages every step that can be swept.
void sweepWhatMust(TileRunner& runner, const TileRequest& request, double& progress, bool afterFailure);

/// What a step finds in a sample of `box`.
Table measureSample(TileRunner& runner, Measurements& kept, const std::vector<NodeFrame>& scope,
                    const Box3& box, bool caching);

/// What a survey finds in `box`.
void surveyBox(TileRunner& runner, const NodeFrame& of, const Box3& box, bool caching, const RowSink& sink);

}  // namespace voxkiln
