#include "core/ops/pieces.h"

#include <deque>
#include <future>
#include <set>
#include <utility>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/grids.h"

namespace voxkiln {
namespace {

std::size_t arraysFor(DType dtype) {
    return (byteSize(dtype) + sizeof(float) - 1) / sizeof(float);
}

}  // namespace

DeviceArray partOf(Context& context, const Patch& patch, const Box3& box) {
    return Store::onDevice(context, patch.array, patch.box).load(context, box);
}

Field Field::of(const Sweep& sweep, const Store& store) {
    return {store.dtype(),
            [&context = sweep.context, store](const Box3& box) { return store.load(context, box); },
            arraysFor(store.dtype())};
}

Field Field::ofFormula(const Sweep& sweep, std::string_view formula, const std::vector<Field>& inputs,
                       const std::array<double, 4>& constants, DType dtype) {
    Field field{dtype,
                [&context = sweep.context, parsed = voxelFormula(formula, true), inputs, constants,
                 dtype](const Box3& box) {
                    FormulaInputs operands{.box = box, .constants = constants};
                    for (const Field& input : inputs) {
                        operands.patches.push_back({input.load(box), box});
                    }
                    return applyFormula(context, parsed, operands, {.dtype = dtype});
                },
                arraysFor(dtype)};
    for (const Field& input : inputs) {
        field.arrays += input.arrays;
    }
    return field;
}

Field Field::ofFunction(const Field& input, DType dtype,
                        const std::function<DeviceArray(const DeviceArray&)>& function) {
    return {dtype, [input, function](const Box3& box) { return function(input.load(box)); },
            input.arrays + arraysFor(dtype)};
}

void saveField(const Sweep& sweep, const Field& field, const Store& to) {
    for (const Box3& piece : sweep.pieces(field.arrays)) {
        to.save(sweep.context, field.load(piece), piece);
        sweep.advanceBy(piece);
    }
}

Store stored(const Sweep& sweep, const Field& field) {
    Store store = sweep.makeStore(field.dtype, sweep.box);
    saveField(sweep, field, store);
    return store;
}

Store converted(const Sweep& sweep, const Store& store, DType dtype, const DeviceBuffer& clipFlag) {
    const auto load = [&](const Box3& box) {
        return convert(sweep.context, store.load(sweep.context, box), {{}, dtype, clipFlag});
    };
    return store.dtype() == dtype ? store
                                  : stored(sweep, {dtype, load, arraysFor(dtype) + arraysFor(store.dtype())});
}

DeviceArray runOnStores(const Sweep& sweep, const TiledTask& task, const std::vector<Store>& inputs,
                        const Box3& box) {
    Tile tile{.box = box, .dtype = task.result.dtype, .frame = sweep.frame};
    for (const Store& input : inputs) {
        const Box3 read = task.inputBox(tile.inputs.size(), box);
        tile.inputs.push_back({input.load(sweep.context, read), read});
    }
    return task.run(sweep.context, tile);
}

Scratch scratchOnStores(const TiledTask& task, const std::vector<Store>& inputs, const Box3& box) {
    Scratch arrays = task.scratch(box);
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        arrays.push_back(task.inputBox(input, box).voxels() * byteSize(inputs[input].dtype()));
    }
    arrays.push_back(box.voxels() * byteSize(task.result.dtype));
    return arrays;
}

Store filtered(const Sweep& sweep, const TiledTask& task, const std::vector<Store>& inputs) {
    Store store = sweep.makeStore(task.result.dtype, sweep.box);
    for (const Box3& piece :
         sweep.pieces(sweep.box, [&](const Box3& box) { return scratchOnStores(task, inputs, box); })) {
        store.save(sweep.context, runOnStores(sweep, task, inputs, piece), piece);
        sweep.advanceBy(piece);
    }
    return store;
}

void streamBoxes(Context& context, const Store& store, const std::vector<Box3>& boxes,
                 const std::function<void(std::size_t, const Patch&)>& visit) {
    const auto sharedWithEarlier = [&](std::size_t index) {
        if (index == 0) {
            return Box3{};
        }
        Box3 planes = boxes[index];
        planes[kZ].end = std::clamp(boxes[index - 1][kZ].end, planes[kZ].begin, planes[kZ].end);
        return boxes[index - 1].contains(planes) ? planes : Box3{};
    };
    const auto loadRest = [&](std::size_t index) {
        const Box3& box = boxes[index];
        const DeviceArray array = context.memory().allocate(store.dtype(), box.size());
        context.transfers().upload(
            array, {sharedWithEarlier(index)[kZ].size(), box[kZ].size()},
            [&](const Box3& part, std::span<std::byte> out) { store.read(placedIn(part, box), out); });
        return Patch{array, box};
    };
    if (store.isOnDevice()) {
        for (std::size_t index = 0; index < boxes.size(); ++index) {
            visit(index, {store.load(context, boxes[index]), boxes[index]});
        }
        return;
    }
    const std::launch aside =
        takesConcurrentCalls(context.device()) ? std::launch::async : std::launch::deferred;
    // With two under way, one is copied on the host while the other crosses the bus.
    std::deque<std::future<Patch>> coming;
    coming.push_back(std::async(std::launch::deferred, loadRest, 0));
    Patch earlier;
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        const Patch current = coming.front().get();
        coming.pop_front();
        while (coming.size() < 2 && index + 1 + coming.size() < boxes.size()) {
            coming.push_back(std::async(aside, loadRest, index + 1 + coming.size()));
        }
        if (const Box3 shared = sharedWithEarlier(index); !shared.empty()) {
            context.kernels().copy(earlier.array, shared.relativeTo(earlier.box), current.array, {});
        }
        earlier = current;
        visit(index, current);
    }
}

void settle(const std::vector<Box3>& pieces, const std::function<bool(std::size_t)>& visit) {
    // They form a grid, in raster order.
    const auto cellOf = [&first = pieces.front()](const Box3& piece) {
        Index3 cell = piece.relativeTo(first).begin();
        std::ranges::transform(cell, first.size(), cell.begin(), std::divides());
        return Box3::at(cell, {1, 1, 1});
    };
    const Box3 grid = hull(cellOf(pieces.front()), cellOf(pieces.back()));
    std::set<std::int64_t> waiting;
    for (std::int64_t index = 0; index < std::ssize(pieces); ++index) {
        waiting.insert(waiting.end(), index);
    }
    bool goesForward = true;
    for (std::int64_t index = 0; !waiting.empty();) {
        const auto next = waiting.lower_bound(index);
        goesForward = next == waiting.begin() || (goesForward && next != waiting.end());
        index = goesForward ? *next : *std::prev(next);
        if (visit(index)) {
            forEachVoxelOf(intersection(cellOf(pieces[index]).grown({1, 1, 1}, {1, 1, 1}), grid),
                           [&](const Index3& cell) { waiting.insert(offsetOf(cell, grid.size())); });
        }
        waiting.erase(index);
    }
}

}  // namespace voxkiln
