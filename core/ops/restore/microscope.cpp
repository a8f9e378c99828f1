#include "core/ops/restore/microscope.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/optics/quadrature.h"

namespace voxkiln {
namespace {

double airyRadius(const Microscope& optics) {
    return 0.61 * optics.wavelength / optics.na;
}

double apertureAngle(const Microscope& optics) {
    return std::asin(optics.na / optics.immersionIndex);
}

/// From the focus to the first dark point on the axis.
double axialRadius(const Microscope& optics) {
    return optics.wavelength / (optics.immersionIndex * (1 - std::cos(apertureAngle(optics))));
}

/// Intensities in one plane, at even steps from the axis.
using RadialProfile = std::vector<double>;

double profileAt(const RadialProfile& profile, double steps) {
    const auto below = static_cast<std::int64_t>(steps);
    const std::array<double, 4> weights = catmullRomWeights(steps - static_cast<double>(below));
    double sum = 0;
    for (std::int64_t tap = 0; tap < 4; ++tap) {
        sum += weights[tap] * profile[std::abs(below + tap - 1)];
    }
    return sum;
}

/// The image of a point at one wavelength: Debye's integral, with Gibson and Lanni's path through the sample.
class PointImage {
public:
    PointImage(const Microscope& optics, double wavelength)
        : optics_(optics), k_(2 * std::numbers::pi / wavelength) {}

    /// Where the stage stands when the point is brightest.
    double bestFocus() const {
        if (optics_.depth == 0 || optics_.sampleIndex == optics_.immersionIndex) {
            return optics_.depth;
        }
        constexpr int kTrials = 200;
        double best = optics_.depth * optics_.immersionIndex / optics_.sampleIndex;
        double reach = best / 2 + axialRadius(optics_);
        const std::vector<QuadraturePoint> angles = anglesFor(best - reach, best + reach, 0);
        for (int round = 0; round < 3; ++round, reach /= 20) {
            const double first = best - reach;
            double brightest = 0;
            for (int trial = 0; trial <= kTrials; ++trial) {
                const double z = first + 2 * reach * trial / kTrials;
                std::complex<double> field;
                for (const QuadraturePoint& angle : angles) {
                    field += amplitudes(angle)[0] * wave(angle.place, z);
                }
                best = std::norm(field) > brightest ? z : best;
                brightest = std::max(brightest, std::norm(field));
            }
        }
        return best;
    }

    std::vector<RadialProfile> profiles(const std::vector<double>& planes, double step,
                                        std::size_t radii) const {
        constexpr double kMostTerms = 2e9;
        constexpr double kTermsPerBessel = 50;
        const std::vector<QuadraturePoint> angles =
            anglesFor(planes.front(), planes.back(), step * static_cast<double>(radii));
        if (static_cast<double>(angles.size() * radii) *
                (static_cast<double>(planes.size()) + kTermsPerBessel) >
            kMostTerms) {
            throw UsageError(
                "this PSF spans too many wavelengths to compute; check the voxel size, or make it smaller");
        }
        std::vector<std::complex<double>> waves;
        for (const double z : planes) {
            for (const QuadraturePoint& angle : angles) {
                waves.push_back(wave(angle.place, z));
            }
        }
        std::vector<RadialProfile> result(planes.size(), RadialProfile(radii));
        std::vector<std::array<double, 3>> terms(angles.size());
        for (std::size_t radius = 0; radius < radii; ++radius) {
            for (std::size_t i = 0; i < angles.size(); ++i) {
                const double v = k_ * optics_.immersionIndex * std::sin(angles[i].place) * step *
                                 static_cast<double>(radius);
                const std::array<double, 3> amplitude = amplitudes(angles[i]);
                const double j0 = besselJ(0, v);
                const double j1 = besselJ(1, v);
                terms[i] = {amplitude[0] * j0, amplitude[1] * j1,
                            v > 0 ? amplitude[2] * (2 * j1 / v - j0) : 0};
            }
            for (std::size_t plane = 0; plane < planes.size(); ++plane) {
                std::array<std::complex<double>, 3> sums{};
                for (std::size_t i = 0; i < angles.size(); ++i) {
                    for (std::size_t order = 0; order < sums.size(); ++order) {
                        sums[order] += terms[i][order] * waves[plane * angles.size() + i];
                    }
                }
                // The mean over all directions of polarisation.
                result[plane][radius] = std::norm(sums[0]) + 2 * std::norm(sums[1]) + std::norm(sums[2]);
            }
        }
        return result;
    }

private:
    /// Imaginary for a ray that is evanescent in the sample.
    std::complex<double> phase(double angle, double z) const {
        const double lateral = optics_.immersionIndex * std::sin(angle);
        const std::complex<double> axial =
            std::sqrt(std::complex(optics_.sampleIndex * optics_.sampleIndex - lateral * lateral));
        return k_ * (optics_.depth * axial - z * optics_.immersionIndex * std::cos(angle));
    }

    std::complex<double> wave(double angle, double z) const {
        return std::exp(std::complex(0.0, 1.0) * phase(angle, z));
    }

    /// The factors of the Bessel functions of order 0, 1 and 2.
    std::array<double, 3> amplitudes(const QuadraturePoint& angle) const {
        const double sine = std::sin(angle.place);
        const double cosine = std::cos(angle.place);
        if (!optics_.isVectorial) {
            return {angle.weight * sine * cosine, 0, 0};
        }
        const double common = angle.weight * std::sqrt(cosine) * sine;
        return {common * (1 + cosine), common * sine, common * (1 - cosine)};
    }

    /// The phase has a kink at the critical angle, so the aperture is cut there.
    std::vector<QuadraturePoint> anglesFor(double firstZ, double lastZ, double radius) const {
        constexpr int kParts = 8;
        std::vector<double> cuts;
        for (int part = 0; part <= kParts; ++part) {
            cuts.push_back(apertureAngle(optics_) * part / kParts);
        }
        if (optics_.depth > 0 && optics_.sampleIndex < optics_.na) {
            const double critical = std::asin(optics_.sampleIndex / optics_.immersionIndex);
            for (const double share : {0.97, 0.995, 1.0}) {
                cuts.push_back(share * critical);
            }
            std::ranges::sort(cuts);
        }
        std::vector<QuadraturePoint> angles;
        for (std::size_t part = 1; part < cuts.size(); ++part) {
            const double from = cuts[part - 1];
            const double to = cuts[part];
            const auto change = [&](double z) { return std::abs(phase(to, z) - phase(from, z)); };
            const double radians = std::max(change(firstZ), change(lastZ)) +
                                   k_ * optics_.immersionIndex * radius * (std::sin(to) - std::sin(from));
            std::ranges::copy(quadratureOver(from, to, radians), std::back_inserter(angles));
        }
        return angles;
    }

    const Microscope& optics_;
    double k_;
};

/// The light that falls through a pinhole of this radius, in steps, for each distance of the point from it.
RadialProfile throughPinhole(const RadialProfile& profile, double pinhole, std::size_t radii) {
    constexpr int kSpokes = 16;
    const std::vector<QuadraturePoint> rings = quadratureOver(0, pinhole, pinhole / 4);
    RadialProfile result(radii);
    for (int spoke = 0; spoke < kSpokes; ++spoke) {
        const double cosine = std::cos(std::numbers::pi * (spoke + 0.5) / kSpokes);
        for (std::size_t radius = 0; radius < radii; ++radius) {
            const auto r = static_cast<double>(radius);
            for (const auto& [ring, weight] : rings) {
                const double distance = std::sqrt(r * r + ring * ring - 2 * r * ring * cosine);
                result[radius] += weight * ring * profileAt(profile, distance);
            }
        }
    }
    return result;
}

std::vector<RadialProfile> profilesOf(const Microscope& optics, const std::vector<double>& offsets,
                                      double step, std::size_t radii) {
    const PointImage emitted(optics, optics.wavelength);
    std::vector<double> planes = offsets;
    std::ranges::for_each(planes, [focus = emitted.bestFocus()](double& z) { z += focus; });
    if (optics.kind != Microscope::Kind::Confocal) {
        return emitted.profiles(planes, step, radii);
    }
    const double pinhole = optics.pinhole * airyRadius(optics) / step;
    const auto detected = emitted.profiles(planes, step, radii + static_cast<std::size_t>(pinhole) + 3);
    std::vector<RadialProfile> result = PointImage(optics, optics.excitation).profiles(planes, step, radii);
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
        const RadialProfile passed =
            pinhole > 0 ? throughPinhole(detected[plane], pinhole, radii) : detected[plane];
        std::ranges::transform(result[plane], passed, result[plane].begin(), std::multiplies());
    }
    return result;
}

/// For each voxel along an axis, the squared distances from the middle at which it is sampled. One that is
/// too large for a single sample takes the mean of several, as a camera's pixel does.
std::vector<std::vector<double>> squaredPlaces(std::int64_t length, double spacing, double nyquist) {
    const int samples = length > 1 ? static_cast<int>(std::min(std::ceil(spacing / nyquist), 32.0)) : 1;
    std::vector<std::vector<double>> places(length);
    for (std::int64_t index = 0; index < length; ++index) {
        const std::int64_t offset = index - length / 2;
        for (int sample = 0; sample < samples; ++sample) {
            places[index].push_back(
                std::pow((static_cast<double>(offset) + (sample + 0.5) / samples - 0.5) * spacing, 2));
        }
    }
    return places;
}

}  // namespace

void Microscope::check() const {
    if (!(na > 0 && na < immersionIndex)) {
        throw UsageError("an NA of " + formatNumber(na) + " needs an immersion_index= above it, not " +
                         formatNumber(immersionIndex));
    }
}

Vector3 Microscope::nyquistSpacing() const {
    const double finer = kind == Kind::Confocal ? 1 + wavelength / excitation : 1;
    const double lateral = wavelength / (4 * na) / finer;
    return {axialRadius(*this) / 2 / finer, lateral, lateral};
}

Index3 Microscope::psfSize(const Vector3& spacing) const {
    const double angle = apertureAngle(*this);
    const double aberration =
        depth * std::abs(immersionIndex / sampleIndex - 1) * std::pow(std::sin(angle), 2);
    double axial = (kind == Kind::Confocal ? 1.5 + pinhole / 2 : 3) * axialRadius(*this) + aberration;
    axial = kind == Kind::LightSheet ? std::min(axial, 1.3 * sheetWidth) : axial;
    // The cone of light from a point that is out of focus, unless a pinhole stops it.
    const double cone = kind == Kind::Confocal ? 0 : axial * std::min(std::tan(angle), 1.5);
    const double lateral = std::max((kind == Kind::Confocal ? 2.5 : 4) * airyRadius(*this), cone);
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] =
            2 * std::llround(std::min(std::ceil((axis == kZ ? axial : lateral) / spacing[axis]), 1e6)) + 1;
    }
    return size;
}

Psf Microscope::psf(const Vector3& spacing, const Index3& size) const {
    check();
    FloatStack weights = FloatStack::zeros(resampledPsfSize(size, {1, 1, 1}, size));
    const Index3 centre{size[kZ] / 2, size[kY] / 2, size[kX] / 2};
    const auto rows = squaredPlaces(size[kY], spacing[kY], wavelength / (4 * na));
    const auto columns = squaredPlaces(size[kX], spacing[kX], wavelength / (4 * na));
    std::vector<double> offsets;
    for (std::int64_t z = 0; z < size[kZ]; ++z) {
        offsets.push_back(static_cast<double>(z - centre[kZ]) * spacing[kZ]);
    }
    const double step = nyquistSpacing()[kX] / 6;
    const double farthest = std::sqrt(rows[0][0] + columns[0][0]);
    const auto profiles = profilesOf(*this, offsets, step, static_cast<std::size_t>(farthest / step) + 4);
    forEachVoxelOf(Box3::of(size), [&](const Index3& index) {
        double sum = 0;
        for (const double yy : rows[index[kY]]) {
            for (const double xx : columns[index[kX]]) {
                sum += profileAt(profiles[index[kZ]], std::sqrt(yy + xx) / step);
            }
        }
        const double inSheet = 2 * offsets[index[kZ]] / sheetWidth;
        weights[index] =
            static_cast<float>(kind == Kind::LightSheet ? sum * std::exp2(-inSheet * inSheet) : sum);
    });
    return Psf::normalised(std::move(weights), centre);
}

}  // namespace voxkiln
