#include "core/ops/engine/rank.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/selection_network.h"
#include "core/ops/engine/specimen.h"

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

void tryGathering(Context& context, const KernelSpec& kernel);

DeviceArray gatherKeys(Context& context, const DeviceArray& input,
                       const std::array<std::vector<std::int32_t>, 3>& tables, std::uint64_t outside) {
    MemoryPool& memory = context.memory();
    DeviceArray keys = memory.allocate(
        input.dtype, {std::ssize(tables[kZ]), std::ssize(tables[kY]), std::ssize(tables[kX])});
    runOverRows(context,
                {.file = "rank/pad.cl",
                 .name = "pad_keys",
                 .defines = {{"IN", dtypeName(input.dtype)}},
                 .trial = tryGathering},
                keys.size,
                {input, input.size, keys, keys.size, memory.tableOf(tables[kZ]), memory.tableOf(tables[kY]),
                 memory.tableOf(tables[kX]), outside});
    return keys;
}

void tryGathering(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel);
    const DType type = in.array.dtype;
    const Border border{BorderMode::Constant, 3};
    const Box3 positions = Box3::at({-1, -1, -1}, in.array.size);
    const DeviceArray keys = gatherKeys(context, in.array, indexTables(positions, in.array.size, border.mode),
                                        keyOf(border.cval, type));
    std::vector<std::byte> bytes(keys.bytes());
    context.transfers().download(keys, bytes);
    for (std::size_t offset = 0; const double voxel : in.within(positions, border)) {
        std::uint64_t key = 0;
        std::memcpy(&key, &bytes[std::exchange(offset, offset + byteSize(type))], byteSize(type));
        expectNumber(valueOfKey(key, type), voxel);
    }
}

/// Tuned kernels are made for one window and rank, which their trial must have too.
KernelSpec::Trial rankTrial(const Index3& window, std::int64_t rank) {
    return [=](Context& context, const KernelSpec& kernel) {
        const Index3 size = product(window) > kLargestNetworkWindow ? Index3{1, 2, 75} : Index3{9, 9, 19};
        const Specimen in(context, kernel.type("IN"), size + window,
                          std::min(1.25 * highestValue(kernel.type("OUT")), 0x1p32));
        const Index3 corner{window[kZ] / 2, window[kY] / 2, window[kX] / 2};
        const Output output{Box3::at(corner, size), kernel.type("OUT")};
        expectVoxels(context, applyRank(context, in.array, {window, rank}, output), [&](const Index3& at) {
            std::vector<double> values = in.within(Box3::at(at, window));
            std::ranges::nth_element(values, values.begin() + rank);
            return values[rank];
        });
    };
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

/// A kernel of kernels/rank, which all take the same arguments.
struct RankKernel {
    KernelSpec spec;
    Launch launch;
};

/// Words of 32 keys that a work-item can hold as its mask, and the local memory that every GPU has to spare.
constexpr std::int64_t kMostMaskWords = 128;
constexpr std::int64_t kPlaneBytes = 30 << 10;

class RankKernels {
public:
    RankKernels(const Context& context, const DeviceArray& keys, const RankFilter& filter,
                const DeviceArray& result)
        : context_(context),
          filter_(filter),
          size_(result.size),
          keyColumns_(keys.size[kX]),
          bytes_(static_cast<std::int64_t>(byteSize(keys.dtype))),
          lanes_(context.prefersVectors() ? std::min<std::int64_t>(32 / bytes_, kRowMultiple) : 1),
          defines_{{"IN", dtypeName(keys.dtype)},
                   {"OUT", dtypeName(result.dtype)},
                   {"STORED_KEY", storedKeyName(byteSize(keys.dtype))},
                   {"LANES", std::to_string(lanes_)}} {}

    RankKernel generic() const {
        return {
            {"rank/bisect.cl", "rank_by_bisection", rowGroup(context_), defines_, rankTrial({3, 2, 3}, 7)},
            inBlocks({1, 1, 1}, 4 * (8 * bytes_ + 1))};
    }

    std::optional<RankKernel> tuned() const {
        const std::optional<RankKernel> planes = context_.prefersVectors() ? std::nullopt : bitPlanes();
        // A network's cost was measured to grow as this, up to its largest window.
        const auto count = static_cast<double>(product(filter_.window));
        const bool planesWin = planes && planes->launch.operationsPerItem < count * count / 8;
        return count > kLargestNetworkWindow || planesWin ? planes : network();
    }

private:
    Launch inBlocks(const Index3& block, std::int64_t operationsPerKey) const {
        const std::int64_t operations = product(filter_.window) * product(block) * operationsPerKey;
        return {{divideRoundingUp(size_[kZ], block[kZ]), divideRoundingUp(size_[kY], block[kY]),
                 divideRoundingUp(size_[kX], lanes_)},
                static_cast<double>(operations * (lanes_ > 1 ? 4 : 1))};
    }

    RankKernel network() const {
        const Index3 block = blockFor(filter_.window);
        KernelSpec spec{"rank/network.cl", "rank_by_network", rowGroup(context_), defines_,
                        rankTrial(filter_.window, filter_.rank)};
        spec.generate = [filter = filter_, block] {
            return networkMacro(SelectionNetwork::build(filter.window, filter.rank, block));
        };
        spec.defines.insert(
            {{"BLOCK_Z", std::to_string(block[kZ])},
             {"BLOCK_Y", std::to_string(block[kY])},
             {"NETWORK_FOR", formatSize(filter_.window) + " rank " + std::to_string(filter_.rank)}});
        return {spec, inBlocks(block, 12)};
    }

    std::optional<RankKernel> bitPlanes() const {
        const Index3& window = filter_.window;
        const std::int64_t words = divideRoundingUp(window[kZ] * window[kY], 32);
        const std::int64_t group = std::min<std::int64_t>(kPlaneBytes / (32 * words) / 32 * 32, 128);
        if (words * window[kX] > kMostMaskWords || group < 2 * window[kX]) {
            return {};
        }
        KernelSpec spec{"rank/bit_planes.cl",
                        "rank_by_bit_planes",
                        {1, 1, group},
                        defines_,
                        rankTrial(window, filter_.rank)};
        spec.defines.insert({{"WINDOW_Z", std::to_string(window[kZ])},
                             {"WINDOW_Y", std::to_string(window[kY])},
                             {"WINDOW_X", std::to_string(window[kX])}});
        const std::int64_t groups = divideRoundingUp(size_[kY] * keyColumns_, group - window[kX] + 1);
        return RankKernel{
            spec,
            {{size_[kZ], 1, groups * group}, static_cast<double>(bytes_ * words * (150 + 50 * window[kX]))}};
    }

    const Context& context_;
    const RankFilter& filter_;
    Index3 size_;
    std::int64_t keyColumns_;
    std::int64_t bytes_;
    std::int64_t lanes_;
    std::map<std::string, std::string> defines_;
};

DeviceArray rankKeys(Context& context, const DeviceArray& keys, const RankFilter& filter,
                     const Index3& spread, const Index3& size, const Output& output) {
    DeviceArray result = context.memory().allocate(output.dtype.value_or(keys.dtype), size);
    const RankKernels kernels(context, keys, filter, result);
    const std::optional<RankKernel> tuned = product(spread) == 1 ? kernels.tuned() : std::nullopt;
    const bool isTuned =
        tuned && context.kernels().isAtHand(tuned->spec) && context.kernels().accepts(tuned->spec);
    const RankKernel chosen = isTuned ? *tuned : kernels.generic();
    context.kernels().run(chosen.spec, chosen.launch,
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
