#include "core/ops/objects/basins.h"

#include "core/ops/engine/grids.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/pair_table.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

void tryBasins(Context& context, int connectivity, bool hasDepths);

void pruneSaddles(Basins& basins, bool keepsAll) {
    std::vector<Basins::Saddle>& saddles = basins.saddles;
    if (keepsAll) {
        std::ranges::sort(saddles, {}, [](const Basins::Saddle& saddle) {
            return std::tuple(saddle.a, saddle.b, -saddle.height);
        });
        saddles.erase(std::unique(saddles.begin(), saddles.end(),
                                  [](const auto& first, const auto& next) {
                                      return first.a == next.a && first.b == next.b;
                                  }),
                      saddles.end());
    }
    std::ranges::sort(saddles, {}, [](const Basins::Saddle& saddle) {
        return std::tuple(-saddle.height, saddle.a, saddle.b);
    });
    DisjointSets connected(basins.ids());
    std::size_t kept = 0;
    for (const Basins::Saddle& saddle : saddles) {
        if (connected.unite(saddle.a, saddle.b) || keepsAll) {
            saddles[kept++] = saddle;
        }
    }
    saddles.resize(kept);
}

/// The kernels, on one piece and its halo.
class BasinPiece {
public:
    BasinPiece(Context& context, const Landscape& landscape, const Patch& ids, const Box3& piece)
        : context_(context),
          landscape_(landscape),
          ids_(ids),
          own_(piece.relativeTo(ids.box)),
          heights_(landscape.heights.load(ids.box)) {}

    struct Outcome {
        bool isOpen = false;  ///< some paths end in the halo, at a voxel without a basin
        bool hasChanged = false;
    };

    /// Returns the number of peaks, whose offsets it lists in `peaks`.
    std::int32_t pointUphill(const DeviceArray& parents, const DeviceArray& peaks) const {
        const DeviceBuffer count = zeroInt(context_);
        runOverRows(
            context_, kernel("point_uphill", true), parents.size,
            {heights_, landscape_.depths ? landscape_.depths->load(ids_.box) : DeviceArray{}, ids_.array,
             parents.size, own_.begin(), own_.begin() + own_.size(), parents, count, peaks},
            200);
        return readInt(context_, count);
    }

    Outcome ascend(Basins& basins) const {
        const Index3& size = ids_.array.size;
        DeviceArray parents = context_.memory().allocate(DType::Int32, size);
        DeviceArray spare = context_.memory().allocate(DType::Int32, size);
        const std::vector<std::int32_t> peaks =
            valuesIn<std::int32_t>(context_, spare.buffer, pointUphill(parents, spare));
        addPeaks({peaks.begin(), peaks.end()}, basins);
        // Most paths are short, so the first round leaves no shortcuts.
        for (bool isFirst = true;; isFirst = false) {
            const DeviceBuffer flags = bufferOf(context_, std::array<std::int32_t, 3>{});
            runOverRows(context_, kernel("follow_paths"), size,
                        {parents, size, ids_.array, isFirst ? DeviceArray{} : spare, flags}, 200);
            const std::vector<std::int32_t> events = valuesIn<std::int32_t>(context_, flags, 3);
            if (events[0] == 0) {
                return {events[1] != 0, events[2] != 0 || !peaks.empty()};
            }
            if (!isFirst) {
                std::swap(parents, spare);
            }
        }
    }

    void addSaddles(Basins& basins, std::size_t expected) const {
        const auto launch = [&](const Box3& region, const DeviceBuffer& table, std::int32_t slots) {
            runOverRows(context_, kernel("find_saddles", true), region.size(),
                        {heights_, ids_.array, ids_.array.size, region.begin(), region.size(), table, slots},
                        300);
        };
        collectPairs(context_, own_, expected, launch, [&](const NumberedPair& pair) {
            basins.saddles.push_back(
                {static_cast<float>(valueOfKey(pair.value, DType::Float32)), pair.a, pair.b});
            if (!landscape_.keepsAllSaddles && basins.saddles.size() > 4 * basins.ids() + (1 << 16)) {
                pruneSaddles(basins, false);
            }
        });
    }

private:
    KernelSpec kernel(const std::string& name, bool seesNeighbours = false) const {
        KernelSpec spec{
            .file = "label/basins.cl",
            .name = name,
            .defines = {{"IN", "float32"}},
            .trial = [connectivity = landscape_.connectivity, hasDepths = landscape_.depths.has_value()](
                         Context& context, const KernelSpec&) {
                tryBasins(context, connectivity, hasDepths);
            }};
        if (seesNeighbours) {
            spec.defines["CONNECTIVITY"] = std::to_string(landscape_.connectivity);
        }
        if (name == "point_uphill" && landscape_.depths) {
            spec.defines["HAS_DEPTHS"] = "1";
        }
        return spec;
    }

    void addPeaks(std::vector<std::int64_t> offsets, Basins& basins) const {
        if (offsets.empty()) {
            return;
        }
        if (basins.ids() + offsets.size() > std::uint64_t{1} << 32) {
            throw UsageError("there are more peaks than 32 bits can number; smooth the stack first");
        }
        std::ranges::sort(offsets);
        runOverItems(context_, kernel("number_peaks"), std::ssize(offsets), 10,
                     {bufferOf(context_, offsets), KernelArgument::toInt(std::ssize(offsets)),
                      static_cast<std::int64_t>(basins.ids()), ids_.array});
        const std::vector<double> heights = voxelsAt(context_, heights_, offsets);
        for (std::size_t index = 0; index < offsets.size(); ++index) {
            basins.peaks.push_back({static_cast<float>(heights[index]), voxelAt(offsets[index], ids_.box)});
        }
    }

    Context& context_;
    const Landscape& landscape_;
    const Patch& ids_;
    Box3 own_;
    DeviceArray heights_;
};

/// Two hills with a pass between them, and a slope that takes several rounds to climb.
void tryBasins(Context& context, int connectivity, bool hasDepths) {
    const Specimen heights(context, DType::Float32, kSpecimenSize, [](const Index3& at) {
        return 1000.0 - static_cast<double>(at[kZ] + at[kY] + std::min(at[kX] * 10, 298 - at[kX]));
    });
    const auto constant = [&](double value) {
        return Specimen(context, DType::UInt32, kSpecimenSize, [value](const Index3&) { return value; })
            .array;
    };
    Landscape landscape{{DType::Float32, [&](const Box3&) { return heights.array; }}, connectivity};
    if (hasDepths) {
        landscape.depths = {DType::UInt32, [&](const Box3&) { return constant(0); }};
    }
    const Patch ids{constant(kOpenVoxel), heights.array.box()};
    const BasinPiece piece(context, landscape, ids, ids.box);
    // Wrong parents would lead the next kernel out of its arrays.
    const DeviceArray parents = constant(0);
    expectNumber(piece.pointUphill(parents, constant(0)), 2);
    for (const std::complex<double>& parent : voxelsOf(context, parents)) {
        expectNumber(parent.real() < static_cast<double>(product(kSpecimenSize)) ? 1 : 0, 1);
    }
    Basins basins;
    piece.ascend(basins);
    expectVoxels(context, ids.array, [](const Index3& at) { return kFirstBasin + (at[kX] <= 27 ? 0 : 1); });
    piece.addSaddles(basins, 0);
    expectNumber(static_cast<double>(basins.saddles.size()), 1);
    expectNumber(basins.saddles.front().height, 730);
}

}  // namespace

Basins findBasins(const Sweep& sweep, const Landscape& landscape, const Store& ids, std::uint32_t firstPeak) {
    constexpr std::size_t kUsualNeighbours = 6;
    Context& context = sweep.context;
    const std::vector<Box3> pieces =
        sweep.pieces(3 + landscape.heights.arrays + (landscape.depths ? landscape.depths->arrays : 0));
    const auto idsAround = [&](const Box3& piece) {
        return Patch{ids.load(context, sweep.withHalo(piece)), sweep.withHalo(piece)};
    };
    Basins basins{firstPeak};
    std::vector<BasinPiece::Outcome> outcomes(pieces.size(), {.isOpen = true});
    std::vector<std::optional<std::size_t>> peaksIn(pieces.size());
    settle(pieces, [&](std::size_t index) {
        if (!outcomes[index].isOpen) {
            return false;
        }
        const Box3& piece = pieces[index];
        const Patch patch = idsAround(piece);
        const std::size_t before = basins.peaks.size();
        outcomes[index] = BasinPiece(context, landscape, patch, piece).ascend(basins);
        if (outcomes[index].hasChanged) {
            ids.save(context, partOf(context, patch, piece), piece);
        }
        peaksIn[index] ? sweep.advance(0) : sweep.advanceBy(piece);
        peaksIn[index] = peaksIn[index].value_or(basins.peaks.size() - before);
        return outcomes[index].hasChanged;
    });
    for (std::size_t index = 0; index < pieces.size(); ++index) {
        const Patch patch = idsAround(pieces[index]);
        BasinPiece(context, landscape, patch, pieces[index])
            .addSaddles(basins, kUsualNeighbours * peaksIn[index].value_or(0));
        sweep.advanceBy(pieces[index]);
    }
    pruneSaddles(basins, landscape.keepsAllSaddles);
    return basins;
}

DisjointSets mergeBasins(const Basins& basins,
                         const std::function<bool(std::uint32_t, std::uint32_t, double)>& staysApart) {
    DisjointSets sets(basins.ids());
    std::vector<std::uint32_t> tops(basins.ids());
    std::iota(tops.begin(), tops.end(), 0);
    const auto rankOf = [&](std::uint32_t id) {
        return std::pair(id < basins.firstPeak ? -HUGE_VALF : -basins.peakOf(id).height, id);
    };
    for (const Basins::Saddle& saddle : basins.saddles) {
        const std::uint32_t a = sets.rootOf(saddle.a);
        const std::uint32_t b = sets.rootOf(saddle.b);
        const auto [higher, lower] = std::ranges::minmax(std::array{tops[a], tops[b]}, {}, rankOf);
        if (a != b && !staysApart(higher, lower, saddle.height)) {
            sets.unite(a, b);
            tops[std::min(a, b)] = higher;
        }
    }
    return sets;
}

}  // namespace voxkiln
