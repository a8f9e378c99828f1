#include "core/ops/transform/affine.h"

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

void checkAffineMatrix(const Value& value) {
    const auto& numbers = std::get<std::vector<double>>(value);
    const bool isHomogeneous = numbers.size() == 16 && std::vector(numbers.begin() + 12, numbers.end()) ==
                                                           std::vector{0.0, 0.0, 0.0, 1.0};
    if (numbers.size() != 12 && !isHomogeneous) {
        throw UsageError(
            "expected 12 numbers: three factors and an offset for each of z, y and x; a fourth "
            "row must be 0,0,0,1");
    }
}

Task prepareAffine(const Arguments& arguments) {
    Placement matrix;
    for (std::size_t i = 0; i < 12; ++i) {
        matrix.rows[i / 4][i % 4] = arguments.numbers("matrix")[i];
    }
    return warpTask(arguments, resultSizeOf(arguments), matrix, samplingOf(arguments));
}

}  // namespace

DeviceArray affine(Context& context, const DeviceArray& input, const Placement& matrix, const Index3& size,
                   const Sampling& sampling, const Output& output) {
    return Warp(input.size, size, {matrix}, sampling).run(context, input, output);
}

Operation affineOperation() {
    return {
        .name = "affine",
        .label = "Affine transform",
        .family = "Transform",
        .help = "Moves, turns, scales and shears the specimen by a matrix.",
        .footprint = Footprint::Mapped,
        .parameters = withSampling({{.name = "matrix",
                                     .label = "Matrix",
                                     .help = "Maps a voxel of the result to a place in the input. Rows z, "
                                             "y and x, each with factors for z, y and x and an offset.",
                                     .kind = ParameterKind::Numbers,
                                     .defaultValue = "1,0,0,0,0,1,0,0,0,0,1,0",
                                     .limits = {-1e9, 1e9},
                                     .check = checkAffineMatrix},
                                    resultShapeParameter()}),
        .prepare = prepareAffine,
        .knownAnswer = {"matrix=0.5,0.25,0,0,0,1,0.02,-2,1,0,0.75,3 mode=nearest", known::ramp,
                        [](double z, double y, double x) {
                            return known::ramp(z / 2 + y / 4, y + 0.02 * x - 2, z + 0.75 * x + 3);
                        },
                        0.02},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
