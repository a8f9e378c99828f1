#include "core/fft/known_spectrum.h"

#include <mutex>
#include <numbers>

#include "core/base/text.h"
#include "core/device/kernel_spec.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"

namespace voxkiln {
namespace {

using Exact = std::complex<double>;
using Line = std::vector<std::complex<float>>;

/// Of the error's root mean square to the result's. Rounding comes to about a millionth.
constexpr double kSpectrumTolerance = 5e-5;

/// A fading wave, which fills every voxel, and a spike, which fills every frequency. It is real.
struct KnownLine {
    std::int64_t length;
    Exact rate;  ///< the wave is the real part of exp(rate n)

    std::int64_t spike() const { return length / 3; }
    double height() const { return std::sqrt(static_cast<double>(length)); }

    double voxel(std::int64_t n) const {
        return std::exp(rate * static_cast<double>(n)).real() + (n == spike() ? height() : 0);
    }

    Exact frequency(std::int64_t k) const {
        const auto turn = [&](std::int64_t steps) {
            return Exact(
                0, -2 * std::numbers::pi * static_cast<double>(steps % length) / static_cast<double>(length));
        };
        const auto series = [&](Exact of) {
            return (1.0 - std::exp(of * static_cast<double>(length))) / (1.0 - std::exp(of + turn(k)));
        };
        return (series(rate) + series(std::conj(rate))) / 2.0 + height() * std::exp(turn(k * spike()));
    }
};

/// Without the checks for infinities, which make std::complex several times as slow.
std::complex<float> plainProduct(std::complex<float> a, std::complex<float> b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Real voxels as they are stored, two to a complex number.
Line inPairs(const Line& voxels) {
    Line pairs(voxels.size() / 2 + 1);
    for (std::size_t n = 0; n + 1 < voxels.size(); n += 2) {
        pairs[n / 2] = {voxels[n].real(), voxels[n + 1].real()};
    }
    return pairs;
}

/// Shows `visit` the factor of each row of `piece`, and where that row starts.
template <class Visit>
void forEachRowOf(const std::array<Line, 3>& factors, const Box3& piece, Visit visit) {
    std::int64_t start = -piece[kX].begin;
    for (std::int64_t z = piece[kZ].begin; z < piece[kZ].end; ++z) {
        for (std::int64_t y = piece[kY].begin; y < piece[kY].end; ++y, start += piece[kX].size()) {
            visit(plainProduct(factors[kZ][z], factors[kY][y]), start);
        }
    }
}

}  // namespace

KnownSpectrum::KnownSpectrum(const Transform& transform)
    : resultWidth_(transform.real && transform.inverse ? transform.size[kX] / 2
                                                       : transform.storedSize()[kX]) {
    Factors voxels;
    Factors spectrum;
    for (const Axis axis : kAxes) {
        const std::int64_t length = transform.size[axis];
        const KnownLine line{length, {-1 / static_cast<double>(length), std::array{0.7, 1.3, 1.9}[axis]}};
        const Exact phase = transform.real || axis != kX ? 1 : Exact(0.6, 0.8);
        for (std::int64_t n = 0; n < length; ++n) {
            voxels[axis].emplace_back(phase * line.voxel(n));
            spectrum[axis].emplace_back(phase * (transform.axes[axis] ? line.frequency(n) : line.voxel(n)));
        }
    }
    if (transform.real) {
        voxels[kX] = inPairs(voxels[kX]);
    }
    input_ = transform.inverse ? spectrum : voxels;
    result_ = transform.inverse ? voxels : spectrum;
}

void KnownSpectrum::writeInput(Context& context, const DeviceArray& to) const {
    context.transfers().upload(to, to.box()[kZ], [&](const Box3& piece, std::span<std::byte> bytes) {
        auto* const values = reinterpret_cast<std::complex<float>*>(bytes.data());
        forEachRowOf(input_, piece, [&](std::complex<float> factor, std::int64_t start) {
            for (std::int64_t x = piece[kX].begin; x < piece[kX].end; ++x) {
                values[start + x] = plainProduct(factor, input_[kX][x]);
            }
        });
    });
}

void KnownSpectrum::expectResult(Context& context, const DeviceArray& found) const {
    std::mutex mutex;
    double errors = 0;
    double squares = 0;
    const auto square = [](std::complex<double> value) {
        return value.real() * value.real() + value.imag() * value.imag();
    };
    context.transfers().download(found, [&](const Box3& piece, std::span<const std::byte> bytes) {
        const auto* const values = reinterpret_cast<const std::complex<float>*>(bytes.data());
        double ownErrors = 0;
        double ownSquares = 0;
        forEachRowOf(result_, piece, [&](std::complex<float> factor, std::int64_t start) {
            for (std::int64_t x = piece[kX].begin; x < std::min(piece[kX].end, resultWidth_); ++x) {
                const std::complex<float> expected = plainProduct(factor, result_[kX][x]);
                ownErrors += square(values[start + x] - expected);
                ownSquares += square(expected);
            }
        });
        const std::lock_guard lock(mutex);
        errors += ownErrors;
        squares += ownSquares;
    });
    if (const double error = std::sqrt(errors / squares); !(error <= kSpectrumTolerance)) {
        throw WrongAnswer(std::isfinite(error) ? "was off by " + formatNumber(100 * error, 3) + "%"
                                               : "gave values that are no numbers");
    }
}

void tryTransform(Context& context, const Transform& known,
                  const std::function<void(const DeviceArray&)>& transform) {
    const KnownSpectrum spectrum(known);
    const DeviceArray array = context.memory().allocate(DType::Complex64, known.storedSize());
    spectrum.writeInput(context, array);
    transform(array);
    spectrum.expectResult(context, array);
}

Transform fewLinesOf(const Transform& whole, Axis axis) {
    // Odd counts, so that the last group or vector is not full.
    Transform lines{{2, 19, 75}, {}, whole.inverse, whole.real && axis == kX};
    lines.size[axis] = whole.size[axis];
    lines.size[kY] = axis == kZ ? 1 : lines.size[kY];
    lines.axes[axis] = true;
    return lines;
}

std::string describeLines(const Transform& transform, Axis axis) {
    return std::to_string(transform.size[axis]) + " along " + axisName(axis) +
           (transform.inverse ? ", inverse" : "") + (transform.real && axis == kX ? ", real" : "");
}

}  // namespace voxkiln
