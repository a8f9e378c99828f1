#include "core/ops/filter/ridges.h"

#include "core/device/memory_pool.h"
#include "core/ops/composition.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/filter/morphology.h"
#include "core/ops/segment/declare.h"

namespace voxkiln {
namespace {

/// A Gaussian's derivative of this order, times sigma to that power. Unlike plain samples of it, the weights
/// are exact for a parabola however narrow the bell is, as it often is along z.
std::vector<float> ridgeWeights(double sigma, int order, double factor) {
    // A narrower bell would only give the same differences between neighbours.
    const double width = std::max(sigma, 0.2);
    const std::int64_t radius = std::llround(4 * width);
    std::vector<std::pair<double, double>> bell;
    std::array<double, 3> moments{};  // of order 0, 2 and 4
    for (std::int64_t tap = -radius; tap <= radius; ++tap) {
        const auto x = static_cast<double>(tap);
        const double height = std::exp(-x * x / (2 * width * width));
        bell.emplace_back(x, height);
        moments = {moments[0] + height, moments[1] + height * x * x, moments[2] + height * x * x * x * x};
    }
    const double variance = moments[1] / moments[0];
    std::vector<float> weights;
    weights.reserve(bell.size());
    for (const auto& [x, height] : bell) {
        const std::array byOrder{
            1 / moments[0], sigma * x / moments[1],
            2 * sigma * sigma * (x * x - variance) / (moments[2] - variance * moments[1])};
        weights.push_back(static_cast<float>(factor * height * byOrder.at(order)));
    }
    return weights;
}

void tryRidges(Context& context, const KernelSpec& kernel);

/// `entries` are the lower triangle of the negated Hessian, row by row.
DeviceArray ridgeStrength(Context& context, const std::vector<Patch>& entries, bool findsTubes,
                          const Output& output) {
    const auto entry = [&](std::size_t index) { return entries[std::min(index, entries.size() - 1)].array; };
    const std::int32_t axes = entries.size() == 6 ? 3 : entries.size() == 3 ? 2 : 1;
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), entry(0).size);
    context.kernels().run(
        {"filter/ridges.cl",
         "ridge_strength",
         rowGroup(context),
         {{"IN", "float32"}, {"OUT", dtypeName(result.dtype)}},
         tryRidges},
        {{result.size[kZ], result.size[kY], divideRoundingUp(result.size[kX], floatLanes(context))}, 1000},
        {entry(0), entry(1), entry(2), entry(3), entry(4), entry(5), axes,
         std::int32_t{findsTubes && axes == 3 ? 1 : 0}, result, result.size, output.clipFlag});
    return result;
}

void tryRidges(Context& context, const KernelSpec& kernel) {
    // The rows of a reflection, times 3, are the eigenvectors. The eigenvalues are 9 times `eigenvalue`.
    constexpr std::array<Vector3, 3> kVectors{{{1, -2, -2}, {-2, 1, -2}, {-2, -2, 1}}};
    const auto eigenvalue = [](std::size_t which, const Index3& at) {
        return which == 0 ? -2.0 : static_cast<double>(1 + at[which] % 7);
    };
    std::vector<Patch> entries;
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t column = 0; column <= row; ++column) {
            const Specimen entry(context, DType::Float32, {2, 5, 45}, [&](const Index3& at) {
                double sum = 0;
                for (std::size_t which = 0; which < 3; ++which) {
                    sum += eigenvalue(which, at) * kVectors[which][row] * kVectors[which][column];
                }
                return sum;
            });
            entries.push_back({entry.array, entry.array.box()});
        }
    }
    expectVoxels(
        context, ridgeStrength(context, entries, true, {.dtype = kernel.type("OUT")}),
        [&](const Index3& at) { return 9 * std::sqrt(eigenvalue(1, at) * eigenvalue(2, at)); }, 1e-3);
}

Vector3 ridgeSigma(const Arguments& arguments) {
    const Index3& size = arguments.input().shape.space;
    const Vector3 step = voxelSizeOf(arguments.input()).value_or(Vector3{1, 1, 1});
    Vector3 sigma = arguments.has("sigma") ? arguments.lengths("sigma") : Vector3{};
    for (const Axis axis : kAxes) {
        if (size[axis] == 1) {
            sigma[axis] = 0;
        } else if (!arguments.has("sigma")) {
            sigma[axis] = 2 * step[finestAxis(step, size)] / step[axis];
        }
    }
    return sigma;
}

Task prepareRidges(const Arguments& arguments) {
    const Vector3 sigma = ridgeSigma(arguments);
    const Border border = borderOf(arguments);
    const double sign = arguments.choice<Background>("background") == Background::Dark ? -1 : 1;
    Composition steps(arguments.inputs(), border.mode);
    std::vector<Composition::Value> entries;
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            if (column > row || sigma[row] == 0 || sigma[column] == 0) {
                continue;
            }
            std::array<std::vector<float>, 3> weights;
            for (const Axis axis : kAxes) {
                const int order = (axis == row ? 1 : 0) + (axis == column ? 1 : 0);
                weights[axis] = sigma[axis] > 0 ? ridgeWeights(sigma[axis], order, axis == row ? sign : 1)
                                                : std::vector<float>{1};
            }
            entries.push_back(steps.separable(0, SeparableFilter::weighted(std::move(weights), border)));
        }
    }
    if (entries.empty()) {
        entries.push_back(steps.formula("a - a", {0}));
    }
    steps.add({entries, DType::Float32,
               [findsTubes = arguments.text("method") == "sato"](Context& context, const Tile& tile) {
                   return ridgeStrength(context, tile.inputs, findsTubes, tile.output());
               }});
    return steps.task(arguments);
}

}  // namespace

Operation ridgesOperation() {
    return {
        .name = "ridges",
        .label = "Ridges (tubeness)",
        .family = "Enhance",
        .help = "Brings out tubes of one width, such as vessels and neurites, by how the intensity curves.",
        .parameters = withBorder(
            {sigmaParameter(
                 "About 0.7 times the radius of the tubes, best in micrometres. If it is not given, "
                 "2 voxels along the finest axis, and as long along the others.",
                 ""),
             {.name = "background",
              .label = "Background",
              .help = "Dark for bright ridges, as in fluorescence. On a bright one, dark ridges are found.",
              .kind = ParameterKind::Choice,
              .defaultValue = "dark",
              .choices = {"dark", "bright"}},
             {.name = "method",
              .label = "Method",
              .help = "Sato's tubeness leaves out flat things. With sheets, membranes come out too.",
              .kind = ParameterKind::Choice,
              .defaultValue = "sato",
              .choices = {"sato", "sheets"}}}),
        .prepare = prepareRidges,
        // Across the direction to a blurred point, both curvatures equal its intensity.
        .knownAnswer = {"sigma=1 mode=constant", known::point,
                        [](double z, double y, double x) { return known::blurredPoint(z, y, x, 1); }, 5}};
}

}  // namespace voxkiln
