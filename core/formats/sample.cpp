#include "core/formats/sample.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/volume/memory_source.h"

// Only arithmetic and square roots are used: the standard distributions, exp and sin differ between
// libraries. Lengths are in micrometres and brightness is in photons.

namespace voxkiln {
namespace {

constexpr Index3 kSampleSize{48, 256, 256};
constexpr Vector3 kStep{0.5, 0.25, 0.25};

/// The output function of SplitMix64.
std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

double unitInterval(std::uint64_t bits) {
    return static_cast<double>(bits >> 11) * 0x1p-53;
}

class Random {
public:
    double between(double low, double high) { return low + (high - low) * unitInterval(next()); }
    Vector3 within(double reach) {
        return {between(-reach, reach), between(-reach, reach), between(-reach, reach)};
    }
    /// Close to a standard normal: the sum of four uniform numbers.
    double bell() {
        const std::uint64_t bits = next();
        const auto sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
        return (static_cast<double>(sum) / 0xffff - 2) * std::sqrt(3.0);
    }

private:
    std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }

    std::uint64_t state_ = 11;
};

Vector3 advanced(const Vector3& point, const Vector3& direction, double factor) {
    return {point[kZ] + direction[kZ] * factor, point[kY] + direction[kY] * factor,
            point[kX] + direction[kX] * factor};
}

double length(const Vector3& vector) {
    return std::sqrt(vector[kZ] * vector[kZ] + vector[kY] * vector[kY] + vector[kX] * vector[kX]);
}

Vector3 normalised(const Vector3& vector) {
    return advanced({}, vector, 1 / length(vector));
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
double smoothStep(double from, double to, double value) {
    const double part = std::clamp((value - from) / (to - from), 0.0, 1.0);
    return part * part * (3 - 2 * part);
}

/// Value noise from 0 to 1, with blobs about `grain` wide.
double texture(const Vector3& point, double grain) {
    Index3 cell{};
    Vector3 upper{};
    for (const Axis axis : kAxes) {
        const double scaled = point[axis] / grain;
        cell[axis] = static_cast<std::int64_t>(std::floor(scaled));
        upper[axis] = smoothStep(0, 1, scaled - std::floor(scaled));
    }
    double sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
        std::uint64_t key = 1;
        double weight = 1;
        for (const Axis axis : kAxes) {
            const int side = corner >> axis & 1;
            key = key * 4099 + static_cast<std::uint64_t>(cell[axis] + side);
            weight *= side != 0 ? upper[axis] : 1 - upper[axis];
        }
        sum += weight * unitInterval(scramble(key));
    }
    return sum;
}

/// The light that each voxel gives off.
class Glow {
public:
    /// Adds `brightness(point)` to the voxels within `reach` of `centre` on every axis.
    template <class Brightness>
    void paint(const Vector3& centre, double reach, const Brightness& brightness) {
        Box3 box;
        for (const Axis axis : kAxes) {
            box[axis] = {static_cast<std::int64_t>(std::ceil((centre[axis] - reach) / kStep[axis])),
                         static_cast<std::int64_t>(std::floor((centre[axis] + reach) / kStep[axis])) + 1};
        }
        box = intersection(box, Box3::of(kSampleSize));
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            for (std::int64_t y = box[kY].begin; y < box[kY].end; ++y) {
                for (std::int64_t x = box[kX].begin; x < box[kX].end; ++x) {
                    const Vector3 point{static_cast<double>(z) * kStep[kZ],
                                        static_cast<double>(y) * kStep[kY],
                                        static_cast<double>(x) * kStep[kX]};
                    photons_[(z * kSampleSize[kY] + y) * kSampleSize[kX] + x] +=
                        static_cast<float>(brightness(point));
                }
            }
        }
    }

    /// Convolves with 1 2 1 along each axis, as the optics would.
    void blur() {
        std::vector<float> blurred(photons_.size());
        std::int64_t stride = 1;
        for (const Axis axis : {kX, kY, kZ}) {
            for (std::int64_t line = 0; line < std::ssize(photons_) / stride; ++line) {
                const std::int64_t position = line % kSampleSize[axis];
                const std::int64_t before = position > 0 ? stride : 0;
                const std::int64_t after = position + 1 < kSampleSize[axis] ? stride : 0;
                for (std::int64_t at = line * stride; at < (line + 1) * stride; ++at) {
                    blurred[at] = (photons_[at - before] + 2 * photons_[at] + photons_[at + after]) / 4;
                }
            }
            photons_.swap(blurred);
            stride *= kSampleSize[axis];
        }
    }

    const std::vector<float>& photons() const { return photons_; }

private:
    std::vector<float> photons_ = std::vector<float>(product(kSampleSize));
};

struct Nucleus {
    Vector3 centre;
    double radius;
};

std::vector<Nucleus> scatterNuclei(Random& random) {
    std::vector<Nucleus> nuclei;
    for (int attempt = 0; attempt < 400 && nuclei.size() < 10; ++attempt) {
        const Nucleus candidate{{random.between(8, 16), random.between(7, 57), random.between(7, 57)},
                                random.between(4.2, 5.8)};
        if (std::ranges::all_of(nuclei, [&](const Nucleus& other) {
                return length(advanced(candidate.centre, other.centre, -1)) >
                       candidate.radius + other.radius + 5;
            })) {
            nuclei.push_back(candidate);
        }
    }
    return nuclei;
}

/// A lumpy ellipsoid of chromatin with a bright envelope and two dark nucleoli.
void paintNucleus(Glow& glow, const Nucleus& nucleus, Random& random) {
    const Vector3 longAxis = normalised({0, random.between(-1, 1), random.between(-1, 1)});
    const double brightness = random.between(55, 90);
    const std::array nucleoli{advanced(nucleus.centre, random.within(0.3), nucleus.radius),
                              advanced(nucleus.centre, random.within(0.45), nucleus.radius)};
    glow.paint(nucleus.centre, nucleus.radius * 1.5, [&](const Vector3& point) {
        Vector3 offset = advanced(point, nucleus.centre, -1);
        offset = advanced(offset, longAxis, -0.2 * (offset[kY] * longAxis[kY] + offset[kX] * longAxis[kX]));
        offset[kZ] *= 1.15;
        double depth = length(offset) / nucleus.radius;
        if (depth > 1.15) {
            return 0.0;
        }
        depth += 0.14 * (texture(point, 4) - 0.5);
        double chromatin = 0.3 + 0.75 * smoothStep(0.4, 0.9, texture(point, 0.9)) + 0.3 * texture(point, 2.3);
        for (const Vector3& nucleolus : nucleoli) {
            chromatin *= 0.2 + 0.8 * smoothStep(0.8, 1.4, length(advanced(point, nucleolus, -1)));
        }
        return brightness * (chromatin + 0.8 * smoothStep(0.82, 0.96, depth)) * smoothStep(1.04, 0.96, depth);
    });
}

/// A fibre that starts beside `home`, wanders, and bends around the nuclei in its way.
void paintFilament(Glow& glow, const Nucleus& home, const std::vector<Nucleus>& nuclei, Random& random) {
    constexpr double kStride = 0.2;
    constexpr double kHalfWidth = 0.55;
    Vector3 direction = normalised({random.between(-0.4, 0.4), random.between(-1, 1), random.between(-1, 1)});
    Vector3 tip = advanced(home.centre, direction, home.radius * 1.2);
    Vector3 bend = random.within(0.02);
    const double brightness = random.between(70, 190);
    const int strides = static_cast<int>(random.between(12, 38) / kStride);
    for (int stride = 0; stride < strides; ++stride) {
        bend = advanced(random.within(0.006), bend, 0.97);
        direction = advanced(direction, bend, 1);
        direction[kZ] *= 0.98;
        for (const Nucleus& nucleus : nuclei) {
            const Vector3 away = advanced(tip, nucleus.centre, -1);
            direction = advanced(direction, normalised(away),
                                 0.12 * smoothStep(nucleus.radius + 3, nucleus.radius, length(away)));
        }
        direction = normalised(direction);
        tip = advanced(tip, direction, kStride);
        const double faded = brightness * smoothStep(strides, strides * 0.6, stride);
        glow.paint(tip, kHalfWidth, [&](const Vector3& point) {
            return faded * smoothStep(kHalfWidth, 0, length(advanced(point, tip, -1)));
        });
    }
}

Volume photograph(const Glow& glow, Random& random) {
    constexpr double kStrayPhotons = 9;
    constexpr double kCountsPerPhoton = 12;
    constexpr double kCameraOffset = 100;
    Volume volume(VolumeInfo::of({.space = kSampleSize}, DType::UInt16, {kStep[kZ], kStep[kY], kStep[kX]}));
    const std::span<std::uint16_t> counts = volume.voxels<std::uint16_t>();
    for (std::size_t at = 0; at < counts.size(); ++at) {
        const double expected = glow.photons()[at] + kStrayPhotons;
        const double caught = std::max(0.0, expected + std::sqrt(expected) * random.bell());
        counts[at] = static_cast<std::uint16_t>(kCameraOffset + kCountsPerPhoton * caught);
    }
    return volume;
}

}  // namespace

std::shared_ptr<const Source> sampleSource() {
    constexpr int kFilamentsPerNucleus = 7;
    Random random;
    Glow glow;
    const std::vector<Nucleus> nuclei = scatterNuclei(random);
    for (const Nucleus& nucleus : nuclei) {
        paintNucleus(glow, nucleus, random);
        for (int filament = 0; filament < kFilamentsPerNucleus; ++filament) {
            paintFilament(glow, nucleus, nuclei, random);
        }
    }
    glow.blur();
    return std::make_shared<MemorySource>(photograph(glow, random));
}

}  // namespace voxkiln
