#include "core/ops/simulate/beams.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/optics/quadrature.h"

namespace voxkiln {
namespace {

using Amplitude = std::complex<double>;

constexpr double kLatticeCutOff = 4;
constexpr double kLatticeTaper = 10;

double farthestFromAxis(const std::vector<double>& places) {
    return std::max(-std::ranges::min(places), std::ranges::max(places));
}

/// Evaluates the integrals over the pupil.
class BeamSampler {
public:
    BeamSampler(double wavelength, double mediumIndex, const BeamPlane& plane,
                const std::function<void()>& checkCancel)
        : index_(mediumIndex),
          k_(2 * std::numbers::pi * mediumIndex / wavelength),
          plane_(plane),
          checkCancel_(checkCancel),
          reach_(std::hypot(farthestFromAxis(plane.y), farthestFromAxis(plane.x))) {}

    template <class At>
    std::vector<std::complex<float>> fill(At at) const {
        std::vector<std::complex<float>> field;
        field.reserve(plane_.y.size() * plane_.x.size());
        for (std::size_t row = 0; row < plane_.y.size(); ++row) {
            checkCancel_();
            for (std::size_t column = 0; column < plane_.x.size(); ++column) {
                field.emplace_back(at(row, column));
            }
        }
        return field;
    }

    /// Debye's integrals I0 and I2, tabulated along the radius.
    std::vector<std::complex<float>> throughRings(const std::vector<double>& rings) const {
        requireShortPath(k_ * reach_);
        const double step = 0.25 / (k_ * std::ranges::max(rings) / index_);
        std::vector<std::array<Amplitude, 2>> table(static_cast<std::size_t>(reach_ / step) + 4);
        double atFocus = 0;
        for (std::size_t ring = 0; ring < rings.size(); ring += 2) {
            for (const auto& [theta, weight] : anglesOver(angleOf(rings[ring]), angleOf(rings[ring + 1]))) {
                checkCancel_();
                const double cosine = std::cos(theta);
                const double strength = weight * std::sqrt(cosine) * std::sin(theta);
                const Amplitude wave = std::polar(strength, k_ * plane_.z * cosine);
                atFocus += strength * (1 + cosine);
                for (std::size_t entry = 0; entry < table.size(); ++entry) {
                    // The table starts one step before the axis.
                    const double argument = k_ * std::sin(theta) * step * (static_cast<double>(entry) - 1);
                    table[entry][0] += wave * (1 + cosine) * besselJ(0, argument);
                    table[entry][1] += wave * (1 - cosine) * besselJ(2, argument);
                }
            }
        }
        return fill([&](std::size_t row, std::size_t column) {
            const double y = plane_.y[row];
            const double x = plane_.x[column];
            const double radius = std::hypot(y, x);
            const double cosineOfTwice = radius == 0 ? 0 : (x * x - y * y) / (radius * radius);
            const auto first = static_cast<std::size_t>(radius / step);
            const double t = radius / step - static_cast<double>(first);
            const std::array lagrange{-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2,
                                      -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6};
            Amplitude sum;
            for (std::size_t tap = 0; tap < lagrange.size(); ++tap) {
                sum += lagrange[tap] * (table[first + tap][0] + cosineOfTwice * table[first + tap][1]);
            }
            return sum / atFocus;
        });
    }

    std::vector<std::complex<float>> sheet(double aperture) const {
        std::vector<Amplitude> profile(plane_.y.size());
        double atFocus = 0;
        for (const auto& [theta, weight] : anglesOver(-angleOf(aperture), angleOf(aperture))) {
            checkCancel_();
            const double strength = weight * std::sqrt(std::cos(theta));
            atFocus += strength;
            for (std::size_t row = 0; row < profile.size(); ++row) {
                profile[row] +=
                    std::polar(strength, k_ * (plane_.y[row] * std::sin(theta) + plane_.z * std::cos(theta)));
            }
        }
        return fill([&](std::size_t row, std::size_t) { return profile[row] / atFocus; });
    }

    std::vector<std::complex<float>> lattice(const Beam& beam) const {
        std::vector<Amplitude> sum(plane_.y.size() * plane_.x.size());
        double atFocus = 0;
        const double inner = angleOf(beam.rings[0]);
        const double outer = angleOf(beam.rings[1]);
        const double radius = angleOf((beam.rings[0] + beam.rings[1]) / 2);
        for (int point = 0; point < beam.latticePoints; ++point) {
            const double azimuth = std::numbers::pi * (0.5 + 2.0 * point / beam.latticePoints);
            const double thetaX = radius * std::cos(azimuth);
            const double middle = radius * std::sin(azimuth);
            // A line along y crosses the annulus in two stretches, which may touch.
            const double from = std::sqrt(std::max(inner * inner - thetaX * thetaX, 0.0));
            const double to = std::sqrt(outer * outer - thetaX * thetaX);
            for (const auto& [low, high] : {std::pair{-to, -from}, std::pair{from, to}}) {
                const double reach = kLatticeCutOff * beam.latticeSpread;
                for (const auto& [thetaY, weight] :
                     anglesOver(std::max(low, middle - reach), std::min(high, middle + reach))) {
                    const double offset = (thetaY - middle) / beam.latticeSpread;
                    atFocus += addPlaneWave(sum, thetaY, thetaX, weight * std::exp(-offset * offset / 2));
                }
            }
        }
        const std::size_t width = plane_.x.size();
        return fill([&](std::size_t row, std::size_t column) {
            const auto fromEdge = static_cast<double>(std::min(column, width - 1 - column));
            const double taper =
                width == 1 ? 1
                           : (1 - std::cos(std::numbers::pi * std::min(fromEdge / kLatticeTaper, 1.0))) / 2;
            return sum[row * width + column] * taper / atFocus;
        });
    }

private:
    double angleOf(double aperture) const { return std::asin(aperture / index_); }

    std::vector<QuadraturePoint> anglesOver(double from, double to) const {
        const double steepest = std::max(std::abs(from), std::abs(to));
        return from < to
                   ? quadratureOver(from, to,
                                    k_ * (to - from) * (reach_ + std::abs(plane_.z) * std::sin(steepest)))
                   : std::vector<QuadraturePoint>();
    }

    /// Returns what it adds in the middle of the focus.
    double addPlaneWave(std::vector<Amplitude>& sum, double thetaY, double thetaX, double weight) const {
        checkCancel_();
        const double theta = std::hypot(thetaY, thetaX);
        const double cosine = std::cos(theta);
        const double sinc = theta == 0 ? 1 : std::sin(theta) / theta;
        const double strength = weight * std::sqrt(cosine) * sinc *
                                (1 + cosine - (1 - cosine) * std::cos(2 * std::atan2(thetaY, thetaX)));
        std::vector<Amplitude> alongX;
        alongX.reserve(plane_.x.size());
        for (const double x : plane_.x) {
            alongX.push_back(std::polar(1.0, k_ * sinc * thetaX * x));
        }
        auto target = sum.begin();
        for (const double y : plane_.y) {
            const Amplitude alongY = std::polar(strength, k_ * (sinc * thetaY * y + plane_.z * cosine));
            for (const Amplitude& factor : alongX) {
                *target++ += alongY * factor;
            }
        }
        return strength;
    }

    double index_;
    double k_;
    const BeamPlane& plane_;
    const std::function<void()>& checkCancel_;
    double reach_;
};

}  // namespace

void Beam::check(double mediumIndex) const {
    const bool hasRings = kind == BeamKind::Bessel || kind == BeamKind::Lattice;
    if (hasRings &&
        (rings.empty() || rings.size() % 2 != 0 || (kind == BeamKind::Lattice && rings.size() != 2))) {
        throw UsageError(kind == BeamKind::Lattice ? "a lattice needs one inner and one outer NA"
                                                   : "each ring needs an inner and an outer NA");
    }
    if (!hasRings && kind != BeamKind::Focused && kind != BeamKind::Sheet) {
        return;
    }
    const std::vector<double> bounds = hasRings ? rings : std::vector{0.0, aperture};
    for (std::size_t ring = 0; ring < bounds.size(); ring += 2) {
        if (!(bounds[ring] >= 0 && bounds[ring] < bounds[ring + 1])) {
            throw UsageError("the outer NA of a ring must be above its inner one");
        }
        if (bounds[ring + 1] > mediumIndex) {
            throw UsageError("an NA of " + formatNumber(bounds[ring + 1]) +
                             " needs a medium whose refractive index is at least that, and it is " +
                             formatNumber(mediumIndex));
        }
    }
}

std::vector<std::complex<float>> fieldOfBeam(const Beam& beam, double wavelength, double mediumIndex,
                                             const BeamPlane& plane,
                                             const std::function<void()>& checkCancel) {
    beam.check(mediumIndex);
    const BeamSampler sampler(wavelength, mediumIndex, plane, checkCancel);
    switch (beam.kind) {
        case BeamKind::Gaussian:
            return sampler.fill([&](std::size_t row, std::size_t column) {
                return Amplitude(
                    std::exp(-std::pow(std::hypot(plane.y[row], plane.x[column]) / beam.waist, 2)));
            });
        case BeamKind::Focused: return sampler.throughRings({0, beam.aperture});
        case BeamKind::Bessel: return sampler.throughRings(beam.rings);
        case BeamKind::Sheet: return sampler.sheet(beam.aperture);
        case BeamKind::Lattice: return sampler.lattice(beam);
        default: return sampler.fill([](std::size_t, std::size_t) { return Amplitude(1); });
    }
}

}  // namespace voxkiln
