#pragma once

#include <complex>
#include <functional>
#include <vector>

namespace voxkiln {

enum class BeamKind { Plane, Gaussian, Focused, Bessel, Sheet, Lattice, Given };

/// Light that travels along +z. Lengths are in micrometres. The intensity in the middle of the focus is 1.
struct Beam {
    BeamKind kind = BeamKind::Plane;
    double waist = 2;                     ///< of a Gaussian beam, where the amplitude is 1 / e
    double aperture = 0.3;                ///< the NA of a focused beam or a sheet
    std::vector<double> rings{0.4, 0.5};  ///< inner and outer NA of each annulus; a lattice has one
    int latticePoints = 6;
    double latticeSpread = 0.1;  ///< the sigma along y of each point in the pupil, in radians

    /// Throws UsageError unless a medium of this index can carry it.
    void check(double mediumIndex) const;
};

/// Where to evaluate a beam: at every pair of these, measured from its axis, and at `z` from its focus.
struct BeamPlane {
    std::vector<double> y;
    std::vector<double> x;
    double z = 0;
};

/// The x-polarised field, row by row. A Gaussian beam is given at its focus, whatever `z` says.
std::vector<std::complex<float>> fieldOfBeam(const Beam& beam, double wavelength, double mediumIndex,
                                             const BeamPlane& plane,
                                             const std::function<void()>& checkCancel);

}  // namespace voxkiln
