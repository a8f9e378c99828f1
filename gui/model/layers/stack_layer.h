#pragma once

#include <stop_token>

#include "core/session/project.h"

namespace voxkiln {

/// A further stack that is shown with the open one. No step works on it.
struct StackLayer {
    StackReference reference;
    std::string name;
    std::shared_ptr<const Source> source;
    Placement place;     ///< from its voxel indices to the space of the open stack's placement
    std::string notice;  ///< if it cannot lie where its file says

    /// By where both files say that they lie, if they overlap there, and else from their first voxels.
    void placeOn(const VolumeInfo& stack);
    /// All of it, in the voxel indices of `grid`.
    Box3 boundsOn(const Placement& grid) const;
    /// Its nearest voxel for each of `grid`, and 0 where it has none. Reading throws Cancelled after `stop`.
    std::shared_ptr<const Source> seenOn(const VolumeInfo& grid, const std::stop_token& stop = {}) const;
};

}  // namespace voxkiln
