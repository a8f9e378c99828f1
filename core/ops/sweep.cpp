#include "core/ops/sweep.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/text.h"
#include "core/ops/engine/region.h"

namespace voxkiln {
namespace {

constexpr std::size_t kRowsInBlock = 512;
constexpr double kMostPieces = 1 << 22;

/// The pool may hand out a block a quarter larger than was asked for.
std::uint64_t bytesTakenBy(const Scratch& arrays) {
    const std::uint64_t bytes = std::accumulate(arrays.begin(), arrays.end(), std::uint64_t{0});
    return bytes + bytes / 4;
}

/// Where halos are widest.
Box3 middlePiece(const Box3& region, const Index3& size) {
    Index3 corner = region.begin();
    for (const Axis axis : kAxes) {
        corner[axis] += (region[axis].size() - size[axis]) / 2;
    }
    return Box3::at(corner, size);
}

}  // namespace

void refuseDeviceMemory(const std::string& stepName, std::uint64_t needed, std::uint64_t available,
                        const DeviceInfo& device, const std::string& otherRemedy) {
    const std::string arrays = ", in arrays of up to " + formatBytes(device.largestAllocation);
    throw DoesNotFit(stepName + " needs " + formatBytes(needed) + " of device memory, and " +
                         formatBytes(available) + " are available" +
                         (device.largestAllocation < available ? arrays : ""),
                     Remedy::RaiseMemory, otherRemedy);
}

void Sweep::advanceBy(const Box3& piece) const {
    advance(static_cast<double>(piece.voxels()) / static_cast<double>(box.voxels()) / passes);
}

std::vector<Table::Cell>& Sweep::addRow(Table& table) {
    if (table.rows.size() >= kRowsInBlock) {
        takeRows(table);
        // To allocate a row takes longer than to fill it.
        spareRows = std::exchange(table.rows, {});
    }
    std::vector<Table::Cell>& row = table.rows.emplace_back();
    if (!spareRows.empty()) {
        row.swap(spareRows.back());
        spareRows.pop_back();
        row.clear();
    }
    row.reserve(table.columns.size());
    return row;
}

bool Sweep::fits(const Scratch& arrays) const {
    return bytesTakenBy(arrays) <= deviceBytes && std::ranges::all_of(arrays, [&](std::uint64_t bytes) {
               return bytes <= context.device().largestAllocation;
           });
}

std::vector<Box3> Sweep::pieces(const Box3& region, const Needs& needs,
                                const std::vector<Axis>& uncut) const {
    Index3 size = region.size();
    const auto isSmallEnough = [&] {
        return product(size) <= mostPieceVoxels && fits(needs(middlePiece(region, size)));
    };
    double count = 1;
    for (const Axis axis : kAxes) {
        while (std::ranges::count(uncut, axis) == 0 && size[axis] > 1 && count < kMostPieces &&
               !isSmallEnough()) {
            size[axis] = divideRoundingUp(size[axis], 2);
            count *= 2;
        }
    }
    if (const Scratch arrays = needs(middlePiece(region, size)); !fits(arrays)) {
        refuseDeviceMemory(stepName, bytesTakenBy(arrays), deviceBytes, context.device(),
                           "put a crop step before it");
    }
    std::vector<Box3> found;
    for (std::int64_t z = region[kZ].begin; z < region[kZ].end; z += size[kZ]) {
        for (std::int64_t y = region[kY].begin; y < region[kY].end; y += size[kY]) {
            for (std::int64_t x = region[kX].begin; x < region[kX].end; x += size[kX]) {
                found.push_back(intersection(Box3::at({z, y, x}, size), region));
            }
        }
    }
    return found;
}

std::vector<Box3> Sweep::pieces(std::size_t arrays) const {
    return pieces(
        box, [&](const Box3& piece) { return Scratch(arrays, withHalo(piece).voxels() * sizeof(float)); });
}

Scan Sweep::scan(const Store& store) const {
    return [this, store](const auto& visit) {
        const auto needs = [&](const Box3& piece) {
            return Scratch{piece.voxels() * byteSize(store.dtype())};
        };
        for (const Box3& piece : pieces(box, needs)) {
            visitRecorded(context, {store.load(context, piece), piece}, {*recorded, frame}, visit);
        }
    };
}

}  // namespace voxkiln
