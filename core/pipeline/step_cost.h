#pragma once

namespace voxkiln {

/// What a step has taken.
struct StepCost {
    double seconds = 0;  ///< without compiling
    double compilingSeconds = 0;
    double voxels = 0;  ///< that it has worked on, which margins and blocks make more than were asked for

    StepCost& operator+=(const StepCost& other) {
        seconds += other.seconds;
        compilingSeconds += other.compilingSeconds;
        voxels += other.voxels;
        return *this;
    }
};

}  // namespace voxkiln
