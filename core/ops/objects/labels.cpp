#include "core/ops/objects/labels.h"

#include "core/ops/engine/rows.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

Specimen numberedSpecimen(Context& context) {
    return {context, DType::UInt32, known::kBlocksSize, known::byIndex(known::numberedBlocks)};
}

void tryListingLabels(Context& context, const KernelSpec& /*kernel*/) {
    const std::vector<std::uint32_t> found = labelsIn(context, numberedSpecimen(context).array);
    expectNumber(static_cast<double>(found.size()), known::kBlocks);
    expectNumber(found.back(), known::kBlocks);
}

void tryLookingUp(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen labels = numberedSpecimen(context);
    expectVoxels(context, mapLabels(context, labels.array, [](std::uint32_t label) { return label * label; }),
                 [&](const Index3& at) { return labels(at) * labels(at); });
}

void tryOverlaps(Context& context, const KernelSpec& /*kernel*/) {
    const DeviceArray labels = numberedSpecimen(context).array;
    double shared = 0;
    countOverlaps(context, {labels, labels.box()}, {labels, Box3::at({0, 0, 11}, labels.size)}, 0,
                  [&](const NumberedPair& pair) { shared += pair.a == pair.b + 1 ? pair.value : HUGE_VAL; });
    expectNumber(shared, (known::kBlocks - 1) * 5 * 7 * 4);
}

DeviceArray chooseLabels(Context& context, const DeviceArray& condition, const DeviceArray& ifSet,
                         const DeviceArray& otherwise) {
    const auto trial = [](Context& on, const KernelSpec&) {
        const Specimen a = numberedSpecimen(on);
        const Specimen b(on, DType::UInt32, known::kBlocksSize, 1000);
        expectVoxels(on, chooseLabels(on, a.array, b.array, {}),
                     [&](const Index3& at) { return a(at) != 0 ? b(at) : 0; });
        expectVoxels(on, chooseLabels(on, a.array, a.array, b.array),
                     [&](const Index3& at) { return a(at) != 0 ? a(at) : b(at); });
    };
    DeviceArray result = context.memory().allocate(DType::UInt32, condition.size);
    runOverRows(context, {.file = "label/labels.cl", .name = "choose", .trial = trial}, result.size,
                {condition, ifSet, otherwise, result.size, result});
    return result;
}

DeviceArray lookUp(Context& context, const DeviceArray& labels, const std::vector<std::uint32_t>& sorted,
                   const std::vector<std::uint32_t>& values, DType dtype) {
    DeviceArray result = context.memory().allocate(dtype, labels.size);
    runOverRows(context, {.file = "label/labels.cl", .name = "look_up", .trial = tryLookingUp}, labels.size,
                {labels, labels.size, sorted.empty() ? nullptr : bufferOf(context, sorted),
                 KernelArgument::toInt(std::ssize(sorted)), bufferOf(context, values), result});
    return result;
}

void sortWithoutRepeats(std::vector<std::uint32_t>& labels) {
    std::ranges::sort(labels);
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
}

}  // namespace

std::vector<std::uint32_t> labelsIn(Context& context, const DeviceArray& labels) {
    constexpr std::int64_t kUsualVoxelsPerObject = 1 << 13;
    const auto launch = [&](const Box3& region, const DeviceBuffer& table, std::int32_t slots) {
        runOverRows(context, {.file = "label/labels.cl", .name = "list_labels", .trial = tryListingLabels},
                    region.size(), {labels, labels.size, region.begin(), region.size(), table, slots});
    };
    std::vector<std::uint32_t> found;
    collectPairs(context, labels.box(), product(labels.size) / kUsualVoxelsPerObject, launch,
                 [&](const NumberedPair& pair) { found.push_back(pair.a); });
    sortWithoutRepeats(found);
    return found;
}

DeviceArray mapLabels(Context& context, const DeviceArray& labels, const LabelMap& valueOf, DType dtype) {
    const std::vector<std::uint32_t> sorted = labelsIn(context, labels);
    if (sorted.empty()) {
        return {labels.buffer, dtype, labels.size};
    }
    std::vector<std::uint32_t> values(sorted.size());
    std::ranges::transform(sorted, values.begin(), valueOf);
    return lookUp(context, labels, sorted, values, dtype);
}

Field labelsOf(const Sweep& sweep, const Store& store) {
    return {DType::UInt32,
            [&context = sweep.context, store](const Box3& box) {
                return asLabels(context, store.load(context, box));
            },
            store.dtype() == DType::UInt32 ? 1 : 1 + Field::of(sweep, store).arrays};
}

Field mapped(const Sweep& sweep, const Field& labels, const LabelMap& valueOf, DType dtype) {
    return {dtype,
            [&context = sweep.context, labels, valueOf, dtype](const Box3& box) {
                return mapLabels(context, labels.load(box), valueOf, dtype);
            },
            labels.arrays + 1};
}

Field numbered(const Sweep& sweep, const Field& labels, const std::vector<std::uint32_t>& values) {
    return Field::ofFunction(
        labels, DType::UInt32, [&context = sweep.context, &values](const DeviceArray& piece) {
            // For a small piece, it is less work to find out which labels it has.
            return 16 * std::ssize(values) < product(piece.size)
                       ? lookUp(context, piece, {}, values, DType::UInt32)
                       : mapLabels(context, piece, [&](std::uint32_t label) { return values[label]; });
        });
}

std::vector<std::int64_t> sizesOf(const Sweep& sweep, const Field& labels, std::size_t count) {
    std::vector<std::int64_t> sizes(count);
    for (const Box3& piece : sweep.pieces(labels.arrays)) {
        const Patch own{labels.load(piece), piece};
        countOverlaps(sweep.context, own, own, count,
                      [&](const NumberedPair& pair) { sizes[pair.a] += pair.value; });
        sweep.advanceBy(piece);
    }
    return sizes;
}

Field keeping(const Sweep& sweep, const Field& labels, std::vector<std::uint32_t> kept, std::uint32_t first) {
    const auto list = std::make_shared<const std::vector<std::uint32_t>>(std::move(kept));
    return mapped(sweep, labels, [list, first](std::uint32_t label) -> std::uint32_t {
        const auto found = std::ranges::lower_bound(*list, label);
        if (found == list->end() || *found != label) {
            return 0;
        }
        return first == 0 ? label : first + static_cast<std::uint32_t>(found - list->begin());
    });
}

Field within(const Sweep& sweep, const Field& labels, const Field& mask) {
    const auto load = [&context = sweep.context, labels, mask](const Box3& box) {
        return chooseLabels(context, mask.load(box), labels.load(box), {});
    };
    return {DType::UInt32, load, std::max(labels.arrays, mask.arrays) + 2};
}

Field overlaid(const Sweep& sweep, const Field& labels, const Field& others) {
    const auto load = [&context = sweep.context, labels, others](const Box3& box) {
        const DeviceArray own = labels.load(box);
        return chooseLabels(context, own, own, others.load(box));
    };
    return {DType::UInt32, load, std::max(labels.arrays, others.arrays) + 2};
}

std::vector<std::uint32_t> allLabels(const Sweep& sweep, const Field& labels) {
    std::vector<std::uint32_t> all;
    std::size_t distinct = 0;
    for (const Box3& piece : sweep.pieces(labels.arrays)) {
        std::ranges::copy(labelsIn(sweep.context, labels.load(piece)), std::back_inserter(all));
        if (all.size() > 2 * distinct) {
            sortWithoutRepeats(all);
            distinct = all.size();
        }
        sweep.advanceBy(piece);
    }
    sortWithoutRepeats(all);
    return all;
}

void countOverlaps(Context& context, const Patch& a, const Patch& b, std::size_t expected,
                   const std::function<void(const NumberedPair&)>& visit) {
    const auto launch = [&](const Box3& region, const DeviceBuffer& table, std::int32_t slots) {
        runOverRows(context, {.file = "label/labels.cl", .name = "count_overlaps", .trial = tryOverlaps},
                    region.size(),
                    {a.array, a.array.size, region.relativeTo(a.box).begin(), b.array, b.array.size,
                     region.relativeTo(b.box).begin(), region.size(), table, slots},
                    60);
    };
    if (const Box3 both = intersection(a.box, b.box); !both.empty()) {
        collectPairs(context, both, expected, launch, visit);
    }
}

std::vector<Index3> neighbourOffsets(int connectivity) {
    std::vector<Index3> offsets;
    for (std::int64_t i = 0; i < 27; ++i) {
        const Index3 offset{i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
        if (const auto axes = 3 - std::ranges::count(offset, 0); axes > 0 && axes <= connectivity) {
            offsets.push_back(offset);
        }
    }
    return offsets;
}

}  // namespace voxkiln
