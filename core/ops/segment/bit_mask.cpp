#include "core/ops/segment/bit_mask.h"

#include "core/device/memory_pool.h"

namespace voxkiln {

DeviceBuffer packBits(Context& context, const DeviceArray& input, const DeviceBuffer& runs) {
    const Index3 size = wordsOf(input.size);
    const std::int32_t words = KernelArgument::toInt(product(size));
    DeviceBuffer bits = context.memory().allocateBytes(words * sizeof(std::uint32_t));
    runOverItems(
        context, {.file = "label/pack.cl", .name = "pack_bits", .defines = {{"IN", dtypeName(input.dtype)}}},
        words, 200,
        {input, KernelArgument::toInt(input.size[kX]), KernelArgument::toInt(size[kX]), words, bits, runs});
    return bits;
}

void runOverItems(Context& context, KernelSpec spec, std::int64_t count, double operationsPerItem,
                  std::initializer_list<KernelArgument> arguments) {
    spec.group = {1, 1, 128};
    context.kernels().run(spec, {{1, 1, count}, operationsPerItem}, arguments);
}

}  // namespace voxkiln
