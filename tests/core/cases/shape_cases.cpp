// Steps that go by shape. tests/oracle/test_shapes.py and test_masks.py compare them with SciPy and
// scikit-image.

#include <numbers>
#include <set>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_segment.h"

namespace voxkiln::testing {
namespace {

constexpr Index3 kModerate{9, 13, 21};
const ref::Edge kNothingOutside{"constant", 0};

/// In units of the radii, of which some may be 0.
double squaredLength(const Index3& offset, const Index3& radii) {
    double sum = 0;
    for (const Axis axis : kAxes) {
        const auto along = static_cast<double>(offset[axis]);
        sum += along == 0 ? 0 : std::pow(along / static_cast<double>(radii[axis]), 2);
    }
    return sum;
}

void forEachInBall(const Index3& radii, const std::function<void(const Index3&, double)>& visit) {
    ref::forEachOffset(radii, [&](const Index3& offset) {
        if (const double length = squaredLength(offset, radii); length < 1 + 1e-12) {
            visit(offset, std::min(length, 1.0));
        }
    });
}

Cases rollingBallCases() {
    const auto make = [](const Index3& radii, const Index3& size, DType dtype) {
        const auto expected = [=](const ref::Array& in) {
            return ref::Array::from(in.size, [&](const Index3& at) {
                double level = HUGE_VAL;
                forEachInBall(radii, [&](const Index3& offset, double length) {
                    const double other = ref::extendedAt(in, ref::plus(at, offset), {"constant", HUGE_VAL});
                    level = std::fmin(level, other + 900 * (1 - std::sqrt(1 - length)));
                });
                return in.at(at) - level;
            });
        };
        return Case{"in_plane=false height=900 dtype=float32 radius=" + listOf(radii),
                    size,
                    dtype,
                    Float32,
                    kLinear,
                    expected};
    };
    return {small(make({1, 2, 3}, {5, 12, 40}, UInt16)), make({0, 12, 12}, {2, 41, 60}, UInt16),
            make({2, 4, 4}, kOdd, Int16)};
}

/// The weights of a parabola that is fitted under a bell, for its value, slope or curvature.
std::vector<double> fittedWeights(double sigma, int order) {
    std::vector<double> weights = ref::gaussianWeights(sigma);
    const auto offsetOfTap = [radius = std::ssize(weights) / 2](std::int64_t tap) {
        return static_cast<double>(tap - radius);
    };
    double second = 0;
    double fourth = 0;
    for (std::int64_t tap = 0; tap < std::ssize(weights); ++tap) {
        second += weights[tap] * std::pow(offsetOfTap(tap), 2);
        fourth += weights[tap] * std::pow(offsetOfTap(tap), 4);
    }
    for (std::int64_t tap = 0; tap < std::ssize(weights) && order > 0; ++tap) {
        const double x = offsetOfTap(tap);
        weights[tap] *= std::pow(sigma, order) *
                        (order == 1 ? x / second : 2 * (x * x - second) / (fourth - second * second));
    }
    return weights;
}

/// The lowest first, by the closed form.
Vector3 eigenvaluesOf(std::array<Vector3, 3> m) {
    const double mean = (m[0][0] + m[1][1] + m[2][2]) / 3;
    double squares = 0;
    for (const Axis row : kAxes) {
        m[row][row] -= mean;
        squares += m[row][0] * m[row][0] + m[row][1] * m[row][1] + m[row][2] * m[row][2];
    }
    const double spread = std::sqrt(squares / 6);
    const double determinant = m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[1][2]) -
                               m[0][1] * (m[0][1] * m[2][2] - m[1][2] * m[0][2]) +
                               m[0][2] * (m[0][1] * m[1][2] - m[1][1] * m[0][2]);
    const double angle =
        spread == 0 ? 0 : std::acos(std::clamp(determinant / (2 * std::pow(spread, 3)), -1.0, 1.0));
    const auto root = [&](int turns) {
        return mean + 2 * spread * std::cos((angle + 2 * std::numbers::pi * turns) / 3);
    };
    return {root(1), root(2), root(0)};
}

ref::Array tubeness(const ref::Array& in, double sigma, const ref::Edge& edge) {
    std::map<std::pair<Axis, Axis>, ref::Array> hessian;
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            std::array<std::vector<double>, 3> weights;
            for (const Axis axis : kAxes) {
                const int order = (axis == row ? 1 : 0) + (axis == column ? 1 : 0);
                weights[axis] = in.size[axis] > 1 ? fittedWeights(sigma, order)
                                                  : std::vector<double>{order == 0 ? 1.0 : 0.0};
            }
            hessian[{row, column}] =
                column < row ? hessian[{column, row}] : ref::convolve(in, ref::outerProduct(weights), edge);
        }
    }
    return ref::Array::from(in.size, [&](const Index3& at) {
        std::array<Vector3, 3> matrix{};
        for (const auto& [place, entry] : hessian) {
            matrix[place.first][place.second] = entry.at(at);
        }
        const Vector3 values = eigenvaluesOf(matrix);
        const double strongest = std::max(-values[0], 0.0);
        return std::ranges::min(in.size) == 1 ? strongest : std::sqrt(strongest * std::max(-values[1], 0.0));
    });
}

Cases ridgesCases() {
    const auto make = [](const Index3& size, const ref::Edge& edge) {
        return Case{
            "sigma=0.6" + settingsOf(edge), size, UInt16, Float32, kLinear, [=](const ref::Array& in) {
                return tubeness(in, 0.6, edge);
            }};
    };
    return {small(make(kLittle, {})), make(kModerate, {"wrap"}), make(kPlane, {"constant", 17})};
}

/// On the labels of the voxels above `limit`.
Case onLabels(const std::string& settings, const Index3& size, double limit,
              const std::function<ref::Array(const ref::Array&)>& expected) {
    return {
        settings, size,
        UInt16,   UInt32,
        kExact,   [=](const ref::Array& in) { return expected(ref::components(ref::above(in, limit), 1)); },
        false,    {"threshold value=" + formatNumber(limit), "label connectivity=1"}};
}

Cases expandLabelsCases() {
    const auto make = [](const Index3& radii, const Index3& size) {
        return onLabels("distance=" + listOf(radii), size, 63000, [=](const ref::Array& labels) {
            return ref::Array::from(labels.size, [&](const Index3& at) {
                std::pair nearest{HUGE_VAL, 0.0};
                forEachInBall(radii, [&](const Index3& offset, double length) {
                    const double label = ref::extendedAt(labels, ref::plus(at, offset), kNothingOutside);
                    nearest = label == 0 ? nearest : std::min(nearest, std::pair(length, label));
                });
                return nearest.second;
            });
        });
    };
    return {small(make({1, 2, 2}, kLittle)), make({2, 2, 4}, kOdd), make({0, 4, 4}, kPlane)};
}

Cases outlinesCases() {
    const auto make = [](bool isInPlane, const Index3& size) {
        return onLabels(isInPlane ? "in_plane=true" : "", size, 9000, [=](const ref::Array& labels) {
            return ref::Array::from(labels.size, [&](const Index3& at) {
                bool isOuter = false;
                forEachInBall({isInPlane ? 0 : 1, 1, 1}, [&](const Index3& offset, double) {
                    isOuter |= ref::extendedAt(labels, ref::plus(at, offset), {"nearest"}) != labels.at(at);
                });
                return isOuter ? labels.at(at) : 0;
            });
        });
    };
    return {small(make(false, kLittle)), make(true, kOdd), make(false, kPlane)};
}

bool mayBeThinnedAway(const ref::Array& labels, const Index3& at, bool keepsEnds) {
    const auto cube = [&](bool ofObject, double farthest) {
        return ref::Array::from({3, 3, 3}, [&](const Index3& index) {
            const Index3 offset = ref::plus(index, {-1, -1, -1});
            const double length = squaredLength(offset, {1, 1, 1});
            const bool isOwn =
                ref::extendedAt(labels, ref::plus(at, offset), kNothingOutside) == labels.at(at);
            return length > 0 && length <= farthest && isOwn == ofObject ? 1 : 0;
        });
    };
    const ref::Array object = cube(true, 3);
    const ref::Array gaps = ref::components(cube(false, 2), 1);
    std::set<double> atFaces{0};
    forEachInBall({1, 1, 1}, [&](const Index3& offset, double) {
        atFaces.insert(gaps.at(ref::plus(offset, {1, 1, 1})));
    });
    return atFaces.size() == 2 && ref::components(object, 3).largestMagnitude() == 1 &&
           (!keepsEnds || std::ranges::count(object.values, 1) > 1);
}

/// Returns whether a voxel has gone.
bool thinFromSide(ref::Array& labels, const Index3& side) {
    std::multimap<Index3, Index3> byParity;
    ref::Array::from(labels.size, [&](const Index3& at) {
        if (labels.at(at) != 0 &&
            ref::extendedAt(labels, ref::plus(at, side), kNothingOutside) != labels.at(at) &&
            mayBeThinnedAway(labels, at, true)) {
            byParity.emplace(Index3{at[0] % 2, at[1] % 2, at[2] % 2}, at);
        }
        return 0;
    });
    for (const auto& [parity, at] : byParity) {
        if (mayBeThinnedAway(labels, at, false)) {
            labels.values[(at[0] * labels.size[1] + at[1]) * labels.size[2] + at[2]] = 0;
        }
    }
    return !byParity.empty();
}

Cases skeletonCases() {
    const auto expected = [](ref::Array labels) {
        for (bool hasChanged = true; hasChanged;) {
            hasChanged = false;
            for (int turn = 0; turn < 6; ++turn) {
                Index3 side{};
                side[turn / 2] = turn % 2 == 0 ? -1 : 1;
                hasChanged |= labels.size[turn / 2] > 1 && thinFromSide(labels, side);
            }
        }
        return labels;
    };
    return {small(onLabels("", {4, 5, 9}, 30000, expected)), onLabels("", kModerate, 40000, expected),
            onLabels("", {1, 21, 60}, 9000, expected)};
}

}  // namespace

Cases ballCases(ref::Reducer reduce) {
    const auto make = [=](const Index3& radii, const Index3& size, DType dtype, const ref::Edge& edge) {
        const auto expected = [=](const ref::Array& in) {
            return ref::Array::from(in.size, [&](const Index3& at) {
                std::vector<double> values;
                forEachInBall(radii, [&](const Index3& offset, double) {
                    values.push_back(ref::extendedAt(in, ref::plus(at, offset), edge));
                });
                return reduce(values);
            });
        };
        const Index3 window = ref::plus(ref::plus(radii, radii), {1, 1, 1});
        return Case{
            "shape=ball size=" + listOf(window) + settingsOf(edge), size, dtype, dtype, kExact, expected};
    };
    Cases cases{small(make({1, 2, 2}, kLittle, UInt16, {})), make({0, 3, 9}, kPlane, Float32, {})};
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(make({1, 2, 3}, kModerate, UInt16, edge));
        cases.push_back(make({3, 5, 5}, kTiny, UInt16, edge));
    }
    return cases;
}

CaseMakers shapeCaseMakers() {
    return {{"rolling_ball", rollingBallCases},
            {"ridges", ridgesCases},
            {"expand_labels", expandLabelsCases},
            {"outlines", outlinesCases},
            {"skeleton", skeletonCases}};
}

}  // namespace voxkiln::testing
