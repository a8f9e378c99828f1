#pragma once

#include <optional>

#include "core/fft/transform.h"
#include "core/ops/simulate/beams.h"
#include "core/ops/task.h"

namespace voxkiln {

/// The refractive index at which diffraction is computed: the medium's, plus the change averaged over a plane
/// evenly or by the light's intensity.
enum class MeanIndex { None, Global, Local };

/// Light that passes along z through a stack of changes in refractive index. Lengths are in micrometres.
struct Propagation {
    Vector3 spacing{1, 1, 1};
    double wavelength = 0.5;  ///< in vacuum
    double mediumIndex = 1;
    /// The change of index for a voxel of 1. A positive imaginary part absorbs.
    std::complex<double> scale = 1;
    Beam beam;
    std::optional<double> focus;  ///< its depth from the first plane; half the stack's if unset
    Vector3 offset{};             ///< of the beam's axis from the voxel N / 2, in voxels
    std::int64_t firstPlane = 0;  ///< where the beam enters
    bool fresnel = false;
    MeanIndex mean = MeanIndex::None;
    std::int64_t substeps = 1;  ///< from one plane to the next
    Index3 grid{};    ///< points along y and x from the first voxel to the last; 0 for the stack's own
    Index3 margin{};  ///< voxels added on both sides of y and x, in which light is absorbed
    FftLibrary library = FftLibrary::Auto;
};

/// The light in one plane, on the computing grid.
struct Wavefront {
    DeviceArray field;
    std::int64_t plane = 0;
};

struct Scattering {
    double crossSection = 0;  ///< in square micrometres
    double anisotropy = 0;    ///< the mean cosine; NaN if nothing scatters
};

/// The steps of the beam propagation method. It holds no state, so any number of jobs may share one.
class Propagator {
public:
    /// Throws UsageError for settings that do not fit the stack.
    Propagator(const Index3& stackSize, Propagation settings);

    Scratch scratch() const;
    /// `given` is the plane that a beam of the kind Given starts from.
    Wavefront enter(Context& context, const DeviceArray& given = {}) const;
    /// Moves `light` on to `plane`, changing its field in place. `medium` has whole planes, from that of the
    /// light on. `arrived` is called at each plane that it reaches.
    void advance(Context& context, Wavefront& light, const Patch& medium, std::int64_t plane,
                 const std::function<void()>& arrived = {}) const;
    /// Writes the light into plane `z` of `to`, whose first voxel lies at `corner`: the field into complex64,
    /// the intensity into float32.
    void give(Context& context, const Wavefront& light, const DeviceArray& to, std::int64_t z,
              const Index3& corner) const;
    /// For a plane wave.
    Scattering scatteringOf(Context& context, const Wavefront& light) const;

    const Index3& stackSize() const { return stackSize_; }
    std::int64_t firstPlane() const { return settings_.firstPlane; }

private:
    double wavenumber(double indexChange = 0) const;
    double stepLength() const { return settings_.spacing[kZ] / static_cast<double>(settings_.substeps); }
    double gridStep(Axis axis) const { return ratio_[axis] * settings_.spacing[axis]; }
    DeviceBuffer gridTable(Context& context) const;
    std::vector<double> placesAlong(Axis axis) const;
    void transform(Context& context, const DeviceArray& field, bool inverse) const;
    DeviceArray transferOver(Context& context, double distance, double indexChange) const;
    void diffract(Context& context, const DeviceArray& field, const DeviceArray& transfer) const;
    double meanIndexChange(Context& context, const Wavefront& light, const Patch& medium,
                           std::int64_t step) const;

    Index3 stackSize_;
    Propagation settings_;
    Index3 size_{1, 1, 1};  ///< of the computing grid, with its margins
    Index3 inner_{1, 1, 1};
    Index3 margin_{};
    Vector3 ratio_{1, 1, 1};  ///< voxels from one grid point to the next
};

}  // namespace voxkiln
