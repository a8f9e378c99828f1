#pragma once

namespace voxkiln {

/// What a step has taken.
struct StepCost {
    double seconds = 0;  ///< without compiling
    double compilingSeconds = 0;
    double voxels = 0;  ///< that it has worked on, which margins and blocks make more than were asked for
    /// For what it finds out before it runs, such as a threshold, without the steps before it.
    double measuringSeconds = 0;
    double measuredVoxels = 0;

    StepCost& operator+=(const StepCost& other) {
        seconds += other.seconds;
        compilingSeconds += other.compilingSeconds;
        voxels += other.voxels;
        measuringSeconds += other.measuringSeconds;
        measuredVoxels += other.measuredVoxels;
        return *this;
    }
};

}  // namespace voxkiln
