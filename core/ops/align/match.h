#pragma once

#include "core/ops/align/fit.h"

// The engine of all steps that line things up. docs/how-to/aligning.md describes the method.

namespace voxkiln {

struct MatchSearch {
    Motion motion = Motion::Translation;
    Placement guess;           ///< as Fit::toMoving
    Vector3 reach{};           ///< how far off the guess may be
    bool triesTurns = false;   ///< about z, by any angle
    bool keepsPlanes = false;  ///< as in FitRules
};

struct Match {
    Placement toMoving;  ///< as in Fit
    double quality = 0;  ///< the correlation where the stacks overlap
    Vector3 error{};     ///< as in Fit
};

/// Nothing unless one way of laying the stacks on each other beats both chance and all other ways.
std::optional<Match> findMatch(Context& context, const Pyramid& fixed, const Pyramid& moving,
                               const Scales& scales, const MatchSearch& search);

/// This share of a stack's length along each axis, in the unit of its placement.
Vector3 reachWithin(const VolumeInfo& stack, double share);

}  // namespace voxkiln
