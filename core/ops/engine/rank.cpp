#include "core/ops/engine/rank.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/selection_network.h"

namespace voxkiln {
namespace {

/// Beyond this, a network no longer fits a GPU's registers and takes long to compile.
constexpr std::int64_t kLargestNetworkWindow = 125;
/// Rows of keys are whole vectors for a CPU, and start on a memory sector for a GPU.
constexpr std::int64_t kRowMultiple = 16;

/// The results that one work-item of a network makes. More of them share more work, but need more registers.
Index3 blockFor(const Index3& window) {
    const std::int64_t count = product(window);
    if (count > kLargestNetworkWindow) {
        return {1, 1, 1};
    }
    const std::int64_t along = count <= 27 ? 8 : count <= 49 ? 4 : 2;
    return window[kZ] > 1 ? Index3{along, count <= 27 ? 2 : 1, 1} : Index3{1, along, 1};
}

/// Large enough that whole blocks and vectors can be read without a check.
Index3 keySizeFor(const Index3& window, const Index3& resultSize) {
    const Index3 block = blockFor(window);
    return {roundUp(resultSize[kZ], block[kZ]) + window[kZ] - 1,
            roundUp(resultSize[kY], block[kY]) + window[kY] - 1,
            roundUp(roundUp(resultSize[kX], kRowMultiple) + window[kX] - 1, kRowMultiple)};
}

DeviceArray gatherKeys(Context& context, const DeviceArray& input,
                       const std::array<std::vector<std::int32_t>, 3>& tables, std::uint64_t outside) {
    MemoryPool& memory = context.memory();
    DeviceArray keys = memory.allocate(
        input.dtype, {std::ssize(tables[kZ]), std::ssize(tables[kY]), std::ssize(tables[kX])});
    runOverRows(context,
                {.file = "rank/pad.cl", .name = "pad_keys", .defines = {{"IN", dtypeName(input.dtype)}}},
                keys.size,
                {input, input.size, keys, keys.size, memory.tableOf(tables[kZ]), memory.tableOf(tables[kY]),
                 memory.tableOf(tables[kX]), outside});
    return keys;
}

std::string networkMacro(const SelectionNetwork& network) {
    using Kind = SelectionNetwork::Instruction::Kind;
    const auto name = [](std::size_t position) { return "v" + std::to_string(position); };
    std::string code = "#define NETWORK";
    for (std::size_t i = 0; i < network.instructions.size(); ++i) {
        const auto& [kind, at, a, b] = network.instructions[i];
        const std::string place = std::to_string(at[kZ]) + ", " + std::to_string(at[kY]) + ", ";
        code += " \\\n";
        if (kind == Kind::Result) {
            code += "RESULT(" + place + name(a) + ")";
        } else if (kind == Kind::Load) {
            code += "const keys_t " + name(i) + " = KEY(" + place + std::to_string(at[kX]) + ");";
        } else {
            code += "const keys_t " + name(i) + (kind == Kind::Minimum ? " = min(" : " = max(") + name(a) +
                    ", " + name(b) + ");";
        }
    }
    return code + "\n";
}

}  // namespace

void RankFilter::check(DType input) const {
    const auto [shortest, longest] = std::ranges::minmax(window);
    if (shortest < 1 || longest > kLargestRankWindow || product(window) > kLargestRankWindow) {
        throw UsageError("a window of " + formatSize(window) + " voxels is out of range; it may hold 1 to " +
                         std::to_string(kLargestRankWindow) + " voxels");
    }
    if (rank < 0 || rank >= product(window)) {
        throw UsageError("a window of " + formatSize(window) + " voxels has no rank " + std::to_string(rank));
    }
    if (border.mode == BorderMode::Constant) {
        keyOfCval(border.cval, input);
    }
}

Scratch RankFilter::scratchForBlocks(DType input, const Index3& resultSize) const {
    return {resultSize[kZ] * resultSize[kY] * roundUp(resultSize[kX], kRowMultiple) * product(window) *
            byteSize(input)};
}

Scratch RankFilter::scratch(DType input, const Index3& resultSize) const {
    return {product(keySizeFor(window, resultSize)) * byteSize(input)};
}

namespace {

DeviceArray rankKeys(Context& context, const DeviceArray& keys, const RankFilter& filter,
                     const Index3& spread, const Index3& size, const Output& output) {
    const DType dtype = keys.dtype;
    DeviceArray result = context.memory().allocate(output.dtype.value_or(dtype), size);
    const auto bytes = static_cast<std::int64_t>(byteSize(dtype));
    const std::int64_t lanes =
        context.prefersVectors() ? std::min<std::int64_t>(32 / bytes, kRowMultiple) : 1;
    const KernelSpec generic{"rank/bisect.cl",
                             "rank_by_bisection",
                             rowGroup(context),
                             {{"IN", dtypeName(dtype)},
                              {"OUT", dtypeName(result.dtype)},
                              {"STORED_KEY", storedKeyName(byteSize(dtype))},
                              {"LANES", std::to_string(lanes)}}};
    Index3 block = blockFor(filter.window);
    KernelSpec tuned{"rank/network.cl", "rank_by_network", generic.group, generic.defines, [filter, block] {
                         return networkMacro(SelectionNetwork::build(filter.window, filter.rank, block));
                     }};
    tuned.defines.insert(
        {{"BLOCK_Z", std::to_string(block[kZ])},
         {"BLOCK_Y", std::to_string(block[kY])},
         {"NETWORK_FOR", formatSize(filter.window) + " rank " + std::to_string(filter.rank)}});

    const std::int64_t count = product(filter.window);
    const bool byNetwork =
        count <= kLargestNetworkWindow && product(spread) == 1 && context.kernels().shouldRun(tuned);
    if (!byNetwork) {
        block = {1, 1, 1};
    }
    const std::int64_t operations = count * (byNetwork ? 12 * product(block) : 4 * (8 * bytes + 1));
    context.kernels().run(byNetwork ? tuned : generic,
                          {{divideRoundingUp(size[kZ], block[kZ]), divideRoundingUp(size[kY], block[kY]),
                            divideRoundingUp(size[kX], lanes)},
                           static_cast<double>(operations * (lanes > 1 ? 4 : 1))},
                          {keys, keys.size, result, size, filter.window, spread,
                           KernelArgument::toInt(filter.rank), output.clipFlag});
    return result;
}

}  // namespace

DeviceArray applyRank(Context& context, const DeviceArray& input, const RankFilter& filter,
                      const Output& output) {
    filter.check(input.dtype);
    const Box3 region = output.region.value_or(input.box());
    const Box3 positions =
        Box3::at(windowsOver(region, filter.window).begin(), keySizeFor(filter.window, region.size()));
    const std::uint64_t outside =
        filter.border.mode == BorderMode::Constant ? keyOfCval(filter.border.cval, input.dtype) : 0;
    const DeviceArray keys =
        gatherKeys(context, input, indexTables(positions, input.size, filter.border.mode), outside);
    return rankKeys(context, keys, filter, {1, 1, 1}, region.size(), output);
}

DeviceArray applyRankToBlocks(Context& context, const DeviceArray& input, const RankFilter& filter,
                              const Output& output) {
    filter.check(input.dtype);
    const Box3 region = output.region.value_or(input.box());
    Index3 size{};
    Index3 spread{};
    std::array<std::vector<std::int32_t>, 3> tables;
    for (const Axis axis : kAxes) {
        // The first voxels of all blocks, then the second ones, so that neighbouring blocks lie side by side.
        size[axis] = region[axis].size() / filter.window[axis];
        spread[axis] = axis == kX ? roundUp(size[axis], kRowMultiple) : size[axis];
        for (std::int64_t position = 0; position < spread[axis] * filter.window[axis]; ++position) {
            const std::int64_t block = std::min(position % spread[axis], size[axis] - 1);
            tables[axis].push_back(KernelArgument::toInt(region[axis].begin + block * filter.window[axis] +
                                                         position / spread[axis]));
        }
    }
    return rankKeys(context, gatherKeys(context, input, tables, 0), filter, spread, size, output);
}

}  // namespace voxkiln
