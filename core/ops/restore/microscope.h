#pragma once

#include "core/ops/restore/psf.h"

namespace voxkiln {

/// The optics that a PSF is computed from. Lengths are micrometres, and z leads away from the objective.
struct Microscope {
    enum class Kind { Widefield, Confocal, LightSheet };

    Kind kind = Kind::Widefield;
    double na = 1.4;
    double wavelength = 0.52;  ///< of the emitted light, in a vacuum
    double immersionIndex = 1.515;
    double sampleIndex = 1.33;
    double depth = 0;  ///< of the point, beyond the coverslip
    double excitation = 0.488;
    double pinhole = 1;     ///< its diameter in Airy units
    double sheetWidth = 2;  ///< full width at half maximum
    bool isVectorial = true;

    /// Throws UsageError for optics that cannot be.
    void check() const;
    /// The largest voxels that lose no detail.
    Vector3 nyquistSpacing() const;
    /// Odd lengths that hold all but the faint tails.
    Index3 psfSize(const Vector3& spacing) const;
    /// With the best focus at half the size. Throws UsageError if it would take minutes.
    Psf psf(const Vector3& spacing, const Index3& size) const;
};

}  // namespace voxkiln
