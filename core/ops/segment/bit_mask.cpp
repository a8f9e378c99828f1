#include "core/ops/segment/bit_mask.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

void tryPacking(Context& context, const KernelSpec& kernel) {
    const Specimen in(context, kernel.type("IN"), kSpecimenSize, 2);
    const Index3 words = wordsOf(kSpecimenSize);
    const DeviceArray runs = context.memory().allocate(DType::UInt32, words);
    expectVoxels(context, {packBits(context, in.array, runs.buffer), DType::UInt32, words},
                 [&](const Index3& at) {
                     double word = 0;
                     for (int bit = 0; bit < 32; ++bit) {
                         word += in.at({at[kZ], at[kY], 32 * at[kX] + bit}, {BorderMode::Constant}) != 0
                                     ? std::ldexp(1, bit)
                                     : 0;
                     }
                     return word;
                 });
    expectVoxels(context, runs, [&](const Index3& at) {
        const auto isSet = [&](std::int64_t x) {
            return in.at({at[kZ], at[kY], x}, {BorderMode::Constant}) != 0;
        };
        double starts = 0;
        for (std::int64_t x = 32 * at[kX]; x < 32 * at[kX] + 32; ++x) {
            starts += isSet(x) && !isSet(x - 1) ? 1 : 0;
        }
        return starts;
    });
}

}  // namespace

DeviceBuffer packBits(Context& context, const DeviceArray& input, const DeviceBuffer& runs) {
    const Index3 size = wordsOf(input.size);
    const std::int32_t words = KernelArgument::toInt(product(size));
    DeviceBuffer bits = context.memory().allocateBytes(words * sizeof(std::uint32_t));
    runOverItems(
        context,
        {.file = "label/pack.cl",
         .name = "pack_bits",
         .defines = {{"IN", dtypeName(input.dtype)}},
         .trial = tryPacking},
        words, 200,
        {input, KernelArgument::toInt(input.size[kX]), KernelArgument::toInt(size[kX]), words, bits, runs});
    return bits;
}

}  // namespace voxkiln
