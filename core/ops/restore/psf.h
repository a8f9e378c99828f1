#pragma once

#include <optional>

#include "core/ops/restore/float_stack.h"

namespace voxkiln {

inline constexpr std::int64_t kLargestPsf = std::int64_t{1} << 27;

/// A point spread function that is ready for use: its weights are not negative, and sum to 1.
struct Psf {
    FloatStack weights;
    Index3 centre{};

    /// Drops negative weights and scales the others. Throws UsageError if none is above 0.
    static Psf normalised(FloatStack weights, const Index3& centre);

    /// At most `size` voxels around the centre, of a grid whose steps are `step` of this one's.
    Psf resampled(const Vector3& step, const Index3& size) const;
    /// The full widths at half maximum, in voxels.
    Vector3 widths() const;
    /// If it is a product of three lines: those, each of odd length with the centre in its middle.
    std::optional<std::array<std::vector<float>, 3>> factors() const;
};

/// The size that a PSF has on such a grid. Throws UsageError if it is above kLargestPsf.
Index3 resampledPsfSize(const Index3& size, const Vector3& step, const Index3& most);

struct PsfCleaning {
    std::optional<double> background;  ///< if unset, the level of the rim if that is flat
    bool keepsAllVoxels = false;       ///< neither background nor noise is removed
    bool centresOnPeak = true;         ///< or else on the voxel at half the size
};

/// From the image of a bead. Throws UsageError if a voxel is not finite, or none is above the background.
Psf measuredPsf(FloatStack image, const PsfCleaning& cleaning = {});

}  // namespace voxkiln
