#include "core/ops/restore/signal_spectrum.h"

#include <numbers>
#include <utility>

namespace voxkiln {
namespace {

using Complex = std::complex<float>;

/// The frequencies that are looked at along one axis. Higher ones lie farther apart, and each stands for
/// more.
struct Ladder {
    std::vector<std::int64_t> cycles{0};
    std::vector<double> weights{1};
    std::int64_t length = 1;

    Ladder(std::int64_t voxels, bool hasBothSigns) : length(voxels) {
        for (std::int64_t first = 1, width = 1; 2 * first <= length; first += width, width = 1 + first / 3) {
            const std::int64_t count = std::min(width, length / 2 + 1 - first);
            for (std::int64_t sign = 1; sign >= (hasBothSigns ? -1 : 1); sign -= 2) {
                cycles.push_back(sign * (first + count / 2));
                weights.push_back(static_cast<double>(hasBothSigns ? count : 2 * count));
            }
        }
    }

    double frequency(std::int64_t rung) const {
        return static_cast<double>(cycles[rung]) / static_cast<double>(length);
    }
};

using Ladders = std::array<Ladder, 3>;

/// The Fourier transform at the ladders' frequencies alone, which takes any size and needs no device.
std::vector<Complex> transformAt(const FloatStack& stack, const Index3& centre, const Ladders& ladders) {
    std::vector<float> real = stack.values;
    std::vector<float> imaginary;
    Index3 size = stack.size;
    for (const Axis axis : kAxes) {
        const std::int64_t inner = axis == kX ? 1 : axis == kY ? size[kX] : size[kX] * size[kY];
        const std::int64_t length = std::exchange(size[axis], std::ssize(ladders[axis].cycles));
        const std::int64_t outer = product(size) / inner / size[axis];
        std::vector<float> newReal(product(size));
        std::vector<float> newImaginary(product(size));
        for (std::int64_t pair = 0; pair < size[axis] * length; ++pair) {
            const std::int64_t rung = pair / length;
            const std::int64_t index = pair % length;
            const Complex wave(std::polar(1.0, -2 * std::numbers::pi * ladders[axis].frequency(rung) *
                                                   static_cast<double>(index - centre[axis])));
            for (std::int64_t slab = 0; slab < outer; ++slab) {
                const auto add = [&](std::vector<float>& sums, const std::vector<float>& terms,
                                     float factor) {
                    float* to = &sums[(slab * size[axis] + rung) * inner];
                    const float* from = &terms[(slab * length + index) * inner];
                    for (std::int64_t x = 0; x < inner; ++x) {
                        to[x] += factor * from[x];
                    }
                };
                add(newReal, real, wave.real());
                add(newImaginary, real, wave.imag());
                if (!imaginary.empty()) {
                    add(newReal, imaginary, -wave.imag());
                    add(newImaginary, imaginary, wave.real());
                }
            }
        }
        real = std::move(newReal);
        imaginary = std::move(newImaginary);
    }
    std::vector<Complex> spectrum(real.size());
    std::ranges::transform(real, imaginary, spectrum.begin(), [](float a, float b) { return Complex(a, b); });
    return spectrum;
}

/// 1, and falling to 0 towards missing voxels, whose edge would count as fine detail.
FloatStack fadingOf(const FloatStack& box) {
    constexpr float kFadingVoxels = 8;
    FloatStack distances = box;
    std::ranges::transform(box.values, distances.values.begin(),
                           [](float value) { return std::isnan(value) ? 0 : kFadingVoxels; });
    if (std::ranges::min(distances.values) == 0) {
        for (const Axis axis : kAxes) {
            const auto spread = [&](const Index3& from, std::int64_t step) {
                if (Index3 to = from; (to[axis] += step) >= 0 && to[axis] < box.size[axis]) {
                    distances[to] = std::min(distances[to], distances[from] + 1);
                }
            };
            forEachVoxelOf(Box3::of(box.size), [&](const Index3& at) {
                spread(at, 1);
                spread({box.size[kZ] - 1 - at[kZ], box.size[kY] - 1 - at[kY], box.size[kX] - 1 - at[kX]}, -1);
            });
        }
    }
    for (float& value : distances.values) {
        value /= kFadingVoxels;
        value = value * value * (3 - 2 * value);
    }
    return distances;
}

/// Takes out the mean, and fades the box at its faces and gaps. Returns the variance that white noise of 1
/// then has at each frequency.
double fade(FloatStack& box) {
    FloatStack weights = fadingOf(box);
    std::array<std::vector<float>, 3> hann;
    for (const Axis axis : kAxes) {
        for (std::int64_t index = 0; index < box.size[axis]; ++index) {
            const double place = (static_cast<double>(index) + 0.5) / static_cast<double>(box.size[axis]);
            hann[axis].push_back(
                box.size[axis] < 4 ? 1 : static_cast<float>(std::pow(std::sin(std::numbers::pi * place), 2)));
        }
    }
    std::array<double, 3> sums{};
    forEachVoxelOf(Box3::of(box.size), [&](const Index3& at) {
        const double weight = weights[at] *= hann[kZ][at[kZ]] * hann[kY][at[kY]] * hann[kX][at[kX]];
        sums = {sums[0] + weight, sums[1] + (weight > 0 ? weight * box[at] : 0), sums[2] + weight * weight};
    });
    std::ranges::transform(box.values, weights.values, box.values.begin(),
                           [mean = sums[1] / sums[0]](float value, float weight) {
                               return weight > 0 ? static_cast<float>(value - mean) * weight : 0;
                           });
    return sums[2];
}

}  // namespace

SignalSpectrum::SignalSpectrum(const Sample& sample, const Psf& psf, const Vector3& proportions)
    : noise_(sample.camera.varianceAt(sample.camera.mean)) {
    const Index3& size = sample.boxes.front().size;
    const Ladders ladders{Ladder(size[kZ], false), Ladder(size[kY], true), Ladder(size[kX], true)};
    const std::vector<Complex> transfer = transformAt(psf.weights, psf.centre, ladders);
    std::vector<double> power(transfer.size());
    double perNoise = 0;
    for (FloatStack box : sample.boxes) {
        perNoise += fade(box);
        const std::vector<Complex> spectrum = transformAt(box, {}, ladders);
        for (std::size_t index = 0; index < power.size(); ++index) {
            power[index] += std::norm(std::complex<double>(spectrum[index]));
        }
    }
    const Index3 rungs{std::ssize(ladders[kZ].cycles), std::ssize(ladders[kY].cycles),
                       std::ssize(ladders[kX].cycles)};
    forEachVoxelOf(Box3::of(rungs), [&](const Index3& rung) {
        Bin bin{0, 1, power[offsetOf(rung, rungs)] / perNoise, transfer[offsetOf(rung, rungs)]};
        bool holdsMean = true;  // which the window spreads to the first frequencies
        for (const Axis axis : kAxes) {
            bin.squaredFrequency += std::pow(ladders[axis].frequency(rung[axis]) * proportions[axis], 2);
            bin.weight *= ladders[axis].weights[rung[axis]];
            holdsMean = holdsMean && std::abs(ladders[axis].cycles[rung[axis]]) <= 1;
        }
        if (!holdsMean) {
            bins_.push_back(bin);
        }
    });
    if (!(noise_ > 0 && perNoise > 0) || bins_.empty()) {
        return;
    }
    double leastMisfit = HUGE_VAL;
    for (const double exponent : {1.0, 1.5, 2.0, 3.0}) {
        for (const double corner : {0.02, 0.06, 0.15}) {
            PowerLaw law{1, corner, exponent};
            if (const double misfit = fit(law); misfit < leastMisfit) {
                leastMisfit = misfit;
                specimen_ = law;
            }
        }
    }
}

// By Whittle's likelihood.
double SignalSpectrum::fit(PowerLaw& law) const {
    std::vector<double> shapes;
    double above = 0;
    double whole = 0;
    for (const Bin& bin : bins_) {
        above += bin.power - noise_;
        whole += shapes.emplace_back(law.at(bin.squaredFrequency) * std::norm(bin.transfer));
    }
    law.scale = std::max(above, 1e-3 * noise_) / whole;
    for (int round = 0; round < 8; ++round) {
        double found = 0;
        double expected = 0;
        for (std::size_t index = 0; index < bins_.size(); ++index) {
            const double model = law.scale * shapes[index] + noise_;
            found += bins_[index].weight * bins_[index].power * shapes[index] / (model * model);
            expected += bins_[index].weight * shapes[index] / model;
        }
        law.scale *= std::clamp(found / expected, 0.1, 10.0);
    }
    double misfit = 0;
    for (std::size_t index = 0; index < bins_.size(); ++index) {
        const double model = law.scale * shapes[index] + noise_;
        misfit += bins_[index].weight * (std::log(model / noise_) + bins_[index].power / model);
    }
    return misfit;
}

// Near a flat estimate, each step takes away the share |H|^2 of what is still wrong at a frequency.
SignalSpectrum::Schedule SignalSpectrum::bestSchedule() const {
    constexpr std::array kSigmas{0.0, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 4.5};
    constexpr std::array kSteps{1.0, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0, 35.0, 60.0, 100.0, 300.0};
    if (!(specimen_.scale > 0)) {
        return {0, kSteps.back()};
    }
    std::array<std::array<double, kSigmas.size()>, kSteps.size()> errors{};
    for (const Bin& bin : bins_) {
        const double passed = std::clamp(std::norm(bin.transfer), 1e-12, 1.0);
        const double signal = specimen_.at(bin.squaredFrequency);
        std::array<double, kSigmas.size()> starts{};
        std::ranges::transform(kSigmas, starts.begin(), [&](double sigma) {
            return std::exp(-2 * std::pow(std::numbers::pi * sigma, 2) * bin.squaredFrequency);
        });
        for (std::size_t row = 0; row < kSteps.size(); ++row) {
            const double left = std::pow(1 - passed, kSteps.at(row));
            for (std::size_t column = 0; column < kSigmas.size(); ++column) {
                const std::complex<double> gain =
                    left * starts.at(column) + (1 - left) / passed * std::conj(bin.transfer);
                errors.at(row).at(column) +=
                    bin.weight * (signal * std::norm(1.0 - gain * bin.transfer) + noise_ * std::norm(gain));
            }
        }
    }
    const auto row =
        std::ranges::min_element(errors, {}, [](const auto& each) { return std::ranges::min(each); });
    return {kSigmas.at(std::ranges::min_element(*row) - row->begin()), kSteps.at(row - errors.begin())};
}

}  // namespace voxkiln
