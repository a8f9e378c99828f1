#include "core/ops/engine/both_parts.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/fourier/complex_part.h"

namespace voxkiln {
namespace {

void tryJoining(Context& context, const KernelSpec& kernel) {
    const Specimen real(context, DType::Float32, kSpecimenSize, 100);
    const Specimen imaginary(context, DType::Float32, kSpecimenSize, 100, 1);
    const DeviceArray result = context.memory().allocate(DType::Complex64, kSpecimenSize);
    runOverRows(context, kernel, result.size, {real.array, imaginary.array, result, result.size});
    expectVoxels(context, result, [&](const Index3& at) { return std::complex(real(at), imaginary(at)); });
}

}  // namespace

DeviceArray onBothParts(Context& context, const Patch& input, const Output& output,
                        const RealFunction& function) {
    if (input.array.dtype != DType::Complex64) {
        return function(input, output, false);
    }
    if (output.dtype.value_or(DType::Complex64) != DType::Complex64) {
        refuseComplex();
    }
    const auto on = [&](ComplexPart part) {
        return function({complexPart(context, input.array, part), input.box}, {},
                        part == ComplexPart::Imaginary);
    };
    const DeviceArray real = on(ComplexPart::Real);
    const DeviceArray imaginary = on(ComplexPart::Imaginary);
    DeviceArray result = context.memory().allocate(DType::Complex64, real.size);
    runOverRows(context, {.file = "resample/join_parts.cl", .name = "join_parts", .trial = tryJoining},
                result.size, {real, imaginary, result, result.size});
    return result;
}

Scratch withBothParts(Scratch own, DType input, const Box3& inputBox, const Box3& box) {
    if (input == DType::Complex64) {
        for (const Box3& part : {inputBox, box, box}) {
            own.push_back(part.voxels() * sizeof(float));
        }
    }
    return own;
}

}  // namespace voxkiln
