#include "core/ops/fourier/complex_part.h"

#include "core/ops/declare.h"
#include "core/ops/engine/elementwise.h"

namespace voxkiln {
namespace {

Task prepareComplexPart(const Arguments& arguments) {
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.computesIntensities();
    task.run = [part = arguments.choice<ComplexPart>("part")](Context& context, const Tile& tile) {
        return complexPart(context, tile.input(), part, tile.output());
    };
    return task;
}

}  // namespace

DeviceArray complexPart(Context& context, const DeviceArray& input, ComplexPart part, const Output& output) {
    return applyMap(context, input, {"MAP_COMPLEX_PART", DType::Float32, static_cast<std::uint64_t>(part)},
                    output);
}

Operation complexOperation() {
    return {.name = "complex",
            .label = "Part of a complex volume",
            .family = "Fourier",
            .help = "Turns complex voxels into real ones.",
            .parameters = {{.name = "part",
                            .label = "Part",
                            .help = "What to keep. The phase is in radians, from -pi to pi.",
                            .kind = ParameterKind::Choice,
                            .defaultValue = "magnitude",
                            .choices = {"magnitude", "phase", "real", "imaginary"}}},
            .prepare = prepareComplexPart,
            .knownAnswer = {.input = known::ramp,
                            .result = [](double z, double y,
                                         double x) { return std::abs(known::ramp(z, y, x) - 1000); },
                            .tolerance = 1e-5 * known::kVoxels,
                            .before = {"subtract other=1000", "convert dtype=complex64"}},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
