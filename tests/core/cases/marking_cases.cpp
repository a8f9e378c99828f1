// Steps that take what was drawn. tests/oracle/test_markings.py and test_classify.py have their other
// settings.

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_segment.h"

namespace voxkiln::testing {
namespace {

/// A line is erased, and a new object drawn into it.
Cases correctObjectsCases() {
    const auto expected = [](const ref::Array& input) {
        const ref::Array labels = ref::components(ref::above(input, 49151), 1);
        const double unused = std::ranges::max(labels.values) + 1;
        return ref::Array::from(input.size, [&](const Index3& at) {
            return at[kZ] > 0 || at[kY] > 0 || at[kX] > 8 ? labels.at(at) : at[kX] < 4 ? unused : 0;
        });
    };
    const auto make = [&](const Index3& size) {
        return Case{"edits='erase 0,0,0 0,0,8; add 0,0,0 0,0,3'",
                    size,
                    UInt16,
                    UInt32,
                    kExact,
                    expected,
                    false,
                    {"threshold value=49151", "label"}};
    };
    return {small(make(kLittle)), make(kOdd), make(kPlane)};
}

Cases measureRegionsCases() {
    const auto in = [](const ref::Array& input, const Box3& crop) {
        const Box3 box = intersection(crop, Box3::at({0, 0, 0}, {input.size[kZ], 6, 9}));
        if (box.empty()) {
            return ref::Array{{1, 1, 7}, {NAN, 0, NAN, NAN, NAN, NAN, NAN}};
        }
        const std::vector<double> of =
            ref::statistics(ref::Array::from(box.size(), [&](const Index3& at) {
                return input.at({at[kZ] + box[kZ].begin, at[kY] + box[kY].begin, at[kX] + box[kX].begin});
            })).values;
        return ref::Array{{1, 1, 7}, {NAN, of[0], of[3], of[4], of[1], of[2], of[5]}};
    };
    const auto make = [&](const Index3& size) {
        return Case{.settings = "regions='box 0,0,0 0,5,8'",
                    .size = size,
                    .input = UInt16,
                    .result = UInt16,
                    .match = kLinear,
                    .expected = [=](const ref::Array& input) { return in(input, Box3::of(input.size)); },
                    .expectedIn = in};
    };
    return {small(make(kLittle)), make(kOdd), make(kPlane)};
}

/// Slabs that are bright and dark in turn, with the input as their noise. One row shows which is which.
Cases classifyCases() {
    const auto make = [](const Index3& size) {
        const auto expected = [](const ref::Array& input) {
            return ref::Array::from(input.size, [](const Index3& at) { return at[kX] % 4 < 2 ? 1 : 2; });
        };
        std::vector<std::string> strokes;
        for (std::int64_t x = 0; x < size[kX]; x += x == 8 ? size[kX] - 11 : 1) {
            strokes.push_back((x % 4 < 2 ? "class1 " : "class2 ") + listOf(Index3{0, 0, x}) + " " +
                              listOf(Index3{size[kZ] - 1, size[kY] - 1, x}));
        }
        return Case{
            "sigma=0.4 scales=2 trees=25 strokes='" + join(strokes, ";") + "'",
            size,
            UInt16,
            UInt8,
            kExact,
            expected,
            false,
            {"expression formula='where(x - 4 * floor(x / 4) < 2, 1000, 0) + where(a > 30000, 1, 0)'"}};
    };
    return {small(make({2, 5, 40})), make(kOdd), make(kPlane)};
}

}  // namespace

CaseMakers markingCaseMakers() {
    return {{"correct_objects", correctObjectsCases},
            {"measure_regions", measureRegionsCases},
            {"classify", classifyCases}};
}

}  // namespace voxkiln::testing
