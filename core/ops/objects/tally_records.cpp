#include "core/ops/objects/tally_records.h"

#include <numeric>

#include "core/device/kernel_runner.h"
#include "core/ops/engine/grids.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

template <std::size_t kCounters, std::size_t kMaxima>
struct TallyRecord {
    std::array<std::uint32_t, 2 * kCounters> halves;
    std::array<std::uint32_t, kMaxima> maxima;

    std::uint64_t sum(std::size_t field) const {
        return std::uint64_t{halves[2 * field + 1]} << 32 | halves[2 * field];
    }
};

void tryTallying(Context& context, const KernelSpec& kernel) {
    const Specimen numbers(context, DType::UInt32, known::kBlocksSize, known::byIndex(known::numberedBlocks));
    const Patch labels{numbers.array, numbers.array.box()};
    const std::array<std::uint32_t, 2> sorted{3, 29};
    const TalliedPiece all{context, labels, labels.box, sorted};
    const Box3 last = Box3::at({2, 3, 282}, {5, 7, 5});
    if (kernel.defines.contains("PLACES")) {
        std::array<TalliedObject, 2> objects;
        addPlaces(all, [&](std::size_t index) -> TalliedObject& { return objects.at(index); });
        expectNumber(static_cast<double>(objects[0].voxels), 175);
        expectNumber(objects[1].centroid()[kX], 284);
        expectNumber(objects[1].bounds == last && objects[1].firstVoxel == last.begin() ? 1 : 0, 1);
    } else if (kernel.defines.contains("SHAPES")) {
        std::array<ShapeSums, 2> shapes;
        addShapes(all, [&](std::size_t index) -> ShapeSums& { return shapes.at(index); });
        expectNumber(static_cast<double>(shapes[1].products[4]), 175 * 6 * 284);
        expectNumber(static_cast<double>(shapes[1].exits.back()), 175 - 4 * 6 * 4);
    } else {
        const Specimen values = Specimen::forKernel(context, kernel, known::kBlocksSize);
        std::array<Totals, 2> first;
        std::array<Totals, 2> second;
        const auto ofFirst = [&](std::size_t index) -> Totals& { return first.at(index); };
        addValues(all, values.array, ofFirst);
        addValues(
            all, values.array, [&](std::size_t index) -> Totals& { return second.at(index); }, ofFirst);
        const Summary found = second[1].summary(values.array.dtype);
        const std::vector<double> inside = values.within(last);
        expectNumber(found.minimum, std::ranges::min(inside));
        expectNumber(found.maximum, std::ranges::max(inside));
        expectNumber(found.sum, std::accumulate(inside.begin(), inside.end(), 0.0), values.rounding());
    }
}

/// Shows `visit` the record of each label. `firstPass` has three words for each, or none.
template <class Record, class Visit>
void tallyRecords(const TalliedPiece& of, std::map<std::string, std::string> defines,
                  const DeviceBuffer& values, std::span<const std::uint32_t> firstPass, const Visit& visit) {
    Context& context = of.context;
    const Axis along = context.prefersVectors() ? kX : kY;
    const std::int64_t stretch = context.prefersVectors() ? 1024 : 64;
    defines["STRETCH"] = std::to_string(stretch);
    const KernelSpec spec{.file = "label/tally.cl",
                          .name = "tally",
                          .group = context.prefersVectors() ? Index3{1, 4, 1} : Index3{1, 1, 128},
                          .defines = std::move(defines),
                          .trial = tryTallying};
    Index3 items = of.piece.size();
    items[along] = divideRoundingUp(items[along], stretch);
    // The records are outside the budget, so they stay small beside the voxels.
    const std::size_t most = std::max<std::size_t>(1024, 2 * of.piece.voxels() / sizeof(Record));
    for (std::size_t first = 0; first < of.sorted.size(); first += most) {
        std::vector<Record> records(std::min(most, of.sorted.size() - first));
        const DeviceBuffer onDevice = bufferOf(context, records);
        context.kernels().run(
            spec, {items, 60.0 * static_cast<double>(std::min(stretch, of.piece[along].size()))},
            {of.labels.array, of.labels.array.size, of.piece.relativeTo(of.labels.box).begin(),
             of.piece.size(), of.piece.begin(),
             context.memory().tableOf(of.sorted.subspan(first, records.size())),
             KernelArgument::toInt(std::ssize(records)), values,
             firstPass.empty() ? nullptr
                               : bufferOf(context, firstPass.subspan(3 * first, 3 * records.size())),
             onDevice});
        context.transfers().read(onDevice, std::as_writable_bytes(std::span(records)));
        for (std::size_t index = 0; index < records.size(); ++index) {
            visit(first + index, records[index]);
        }
    }
}

}  // namespace

void addPlaces(const TalliedPiece& of, const std::function<TalliedObject&(std::size_t)>& entry) {
    using Record = TallyRecord<4, 7>;
    tallyRecords<Record>(of, {{"PLACES", "1"}}, {}, {}, [&](std::size_t index, const Record& record) {
        if (record.sum(0) == 0) {
            return;  // it is in the halo alone
        }
        TalliedObject& object = entry(index);
        Box3 bounds;
        for (const Axis axis : kAxes) {
            object.indexSums[axis] += static_cast<std::int64_t>(record.sum(1 + axis));
            bounds[axis] = {~record.maxima[1 + axis], std::int64_t{record.maxima[4 + axis]} + 1};
        }
        const Index3 first = voxelAt(~record.maxima[0], of.piece);
        object.firstVoxel = object.voxels == 0 ? first : std::min(object.firstVoxel, first);
        object.bounds = object.voxels == 0 ? bounds : hull(object.bounds, bounds);
        object.voxels += static_cast<std::int64_t>(record.sum(0));
    });
}

void addShapes(const TalliedPiece& of, const std::function<ShapeSums&(std::size_t)>& entry) {
    using Record = TallyRecord<19, 1>;
    tallyRecords<Record>(of, {{"SHAPES", "1"}}, {}, {}, [&](std::size_t index, const Record& record) {
        ShapeSums& shape = entry(index);
        std::size_t field = 0;
        for (const std::span<std::uint64_t> sums :
             {std::span<std::uint64_t>(shape.products), {shape.exits}}) {
            for (std::uint64_t& sum : sums) {
                sum += record.sum(field++);
            }
        }
    });
}

void addValues(const TalliedPiece& of, const DeviceArray& values,
               const std::function<Totals&(std::size_t)>& entry,
               const std::function<const Totals&(std::size_t)>& firstPass) {
    std::vector<std::uint32_t> known;
    for (std::size_t index = 0; firstPass && index < of.sorted.size(); ++index) {
        const Totals& first = firstPass(index);
        known.insert(known.end(), {static_cast<std::uint32_t>(first.scale(values.dtype)),
                                   static_cast<std::uint32_t>(first.lowestKey >> 32),
                                   static_cast<std::uint32_t>(first.highestKey >> 32)});
    }
    using Record = TallyRecord<Totals::kFields + 1, 4>;
    tallyRecords<Record>(of, {{"IN", dtypeName(values.dtype)}}, values.buffer, known,
                         [&](std::size_t index, const Record& record) {
                             Totals::Part part{~record.maxima[0], record.maxima[1]};
                             if (values.dtype == DType::Float64) {
                                 part = {part[Totals::kLowest] << 32 | ~record.maxima[2],
                                         part[Totals::kHighest] << 32 | record.maxima[3]};
                             }
                             for (std::size_t field = Totals::kNans; field < part.size(); ++field) {
                                 part[field] = record.sum(field);
                             }
                             Totals& totals = entry(index);
                             totals.add(part);
                             totals.voxels += record.sum(Totals::kFields);
                         });
}

}  // namespace voxkiln
