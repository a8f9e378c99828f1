#include "core/ops/objects/tally.h"

#include <map>
#include <utility>

#include "core/ops/objects/histograms.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally_records.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kNoLabel = std::int64_t{1} << 32;

/// A piece, and its labels as far as later tallies may need them.
struct PieceLeft {
    Box3 box;
    Range labels{0, kNoLabel};
    std::size_t count = 0;
};

/// In slabs that have few enough objects, so that no range of labels reads the whole of a crowded piece.
std::vector<PieceLeft> thinned(const std::vector<PieceLeft>& pieces, std::size_t mostObjects) {
    std::vector<PieceLeft> slabs;
    for (const PieceLeft& piece : pieces) {
        const Axis axis = piece.box[kZ].size() > 1 ? kZ : kY;
        const auto [begin, end] = piece.box[axis];
        const auto parts =
            static_cast<std::int64_t>(piece.count > mostObjects ? 4 * piece.count / mostObjects : 1);
        for (std::int64_t at = begin, step = divideRoundingUp(end - begin, parts); at < end; at += step) {
            slabs.push_back({piece.box, piece.labels});
            slabs.back().box[axis] = {at, std::min(at + step, end)};
        }
    }
    return slabs;
}

/// The objects from one label on. It gives up the higher ones rather than hold more than `mostObjects`.
class RangeTally {
public:
    RangeTally(const Sweep& sweep, const Field& labels, const TallyWishes& wishes, std::int64_t first,
               std::size_t mostObjects)
        : sweep_(sweep), labels_(labels), wishes_(wishes), first_(first), mostObjects_(mostObjects) {}

    /// The lowest label that it has given up.
    std::int64_t end() const { return end_; }

    PieceLeft add(const Box3& piece) {
        const Box3 held = wishes_.shapes ? sweep_.withHalo(piece) : piece;
        const Patch labels{labels_.load(held), held};
        const std::vector<std::uint32_t> all = labelsIn(sweep_.context, labels.array);
        for (const std::uint32_t label :
             inRange(all).first(std::min(inRange(all).size(), mostObjects_ + 1))) {
            const auto place = entries_.try_emplace(entries_.end(), label);
            if (Entry& entry = place->second; entry.object.label == 0) {
                entry.object.label = label;
                entry.object.shape = wishes_.shapes ? std::make_unique<ShapeSums>() : nullptr;
                entry.totals.resize(wishes_.fields.size());
            }
        }
        while (entries_.size() > mostObjects_) {
            end_ = entries_.extract(std::prev(entries_.end())).key();
        }
        const TalliedPiece of{sweep_.context, labels, piece, inRange(all)};
        if (!of.sorted.empty()) {
            pieces_.push_back(piece);
            const std::vector<Entry*> own = entriesOf(of.sorted);
            addPlaces(of, [&](std::size_t index) -> TalliedObject& { return own[index]->object; });
            if (wishes_.shapes) {
                addShapes(of, [&](std::size_t index) -> ShapeSums& { return *own[index]->object.shape; });
            }
            for (std::size_t field = 0; field < wishes_.fields.size(); ++field) {
                addValues(of, wishes_.fields[field].load(piece),
                          [&](std::size_t index) -> Totals& { return own[index]->totals[field]; });
            }
        }
        const auto lowest = std::ranges::lower_bound(all, first_);
        return {
            piece,
            lowest == all.end() ? Range{kNoLabel, kNoLabel} : Range{*lowest, std::int64_t{all.back()} + 1},
            all.size()};
    }

    void finish(const std::function<void(const TalliedObject&)>& visit) {
        std::vector<std::uint32_t> sorted;
        for (const auto& entry : entries_) {
            sorted.push_back(entry.first);
        }
        for (std::size_t field = 0; field < wishes_.fields.size(); ++field) {
            const Field& values = wishes_.fields[field];
            if (!isInteger(values.dtype)) {
                addFloatsAgain(field);
            }
            std::vector<Summary> summaries;
            for (auto& [label, entry] : entries_) {
                entry.object.values.push_back(entry.totals[field].summary(values.dtype));
                if (wishes_.medians) {
                    summaries.push_back(entry.object.values.back());
                }
            }
            auto entry = entries_.begin();
            for (const double median :
                 mediansOfObjects({sweep_, pieces_, labels_, values, sorted}, summaries)) {
                (entry++)->second.object.medians.push_back(median);
            }
        }
        for (const auto& entry : entries_) {
            visit(entry.second.object);
        }
    }

private:
    struct Entry {
        TalliedObject object;
        std::vector<Totals> totals;
    };

    std::span<const std::uint32_t> inRange(const std::vector<std::uint32_t>& sorted) const {
        return {std::ranges::lower_bound(sorted, first_), std::ranges::lower_bound(sorted, end_)};
    }

    std::vector<Entry*> entriesOf(std::span<const std::uint32_t> sorted) {
        std::vector<Entry*> found;
        auto place = entries_.begin();
        for (const std::uint32_t label : sorted) {
            place = place->first == label ? place : entries_.find(label);
            found.push_back(&(place++)->second);
        }
        return found;
    }

    /// Now in the fixed point that suits each object.
    void addFloatsAgain(std::size_t field) {
        for (auto& [label, entry] : entries_) {
            entry.totals.push_back(std::exchange(entry.totals[field], {}));
        }
        for (const Box3& piece : pieces_) {
            const Patch labels{labels_.load(piece), piece};
            const std::vector<std::uint32_t> all = labelsIn(sweep_.context, labels.array);
            const std::vector<Entry*> own = entriesOf(inRange(all));
            addValues(
                {sweep_.context, labels, piece, inRange(all)}, wishes_.fields[field].load(piece),
                [&](std::size_t index) -> Totals& { return own[index]->totals[field]; },
                [&](std::size_t index) -> const Totals& { return own[index]->totals.back(); });
            sweep_.advance(0);
        }
        for (auto& [label, entry] : entries_) {
            entry.totals.pop_back();
        }
    }

    const Sweep& sweep_;
    const Field& labels_;
    const TallyWishes& wishes_;
    std::int64_t first_;
    std::int64_t end_ = kNoLabel;
    std::size_t mostObjects_;
    std::map<std::uint32_t, Entry> entries_;
    std::vector<Box3> pieces_;  ///< those that have any of the objects
};

}  // namespace

Vector3 TalliedObject::centroid() const {
    Vector3 centre{};
    for (const Axis axis : kAxes) {
        centre[axis] = static_cast<double>(indexSums[axis]) / static_cast<double>(voxels);
    }
    return centre;
}

bool TalliedObject::touchesEdgeOf(const Box3& box, const Index3& size) const {
    return std::ranges::any_of(kAxes, [&](Axis axis) {
        return size[axis] > 1 && (bounds[axis].begin == box[axis].begin || bounds[axis].end == box[axis].end);
    });
}

// Where the objects are too many, it goes through the pieces again for each range of labels. Neighbours
// mostly have near labels, so that most pieces can be passed over.
void forEachObject(const Sweep& sweep, const Field& labels, const TallyWishes& wishes,
                   const std::function<void(const TalliedObject&)>& visit) {
    constexpr std::size_t kFewestObjects = 1 << 15;
    constexpr std::size_t kMostObjects = 1 << 20;
    constexpr std::size_t kMostReadsOfAPiece = 16;
    const std::size_t bytesPerObject = 2 * sizeof(TalliedObject) + (wishes.shapes ? sizeof(ShapeSums) : 0) +
                                       wishes.fields.size() * (2 * sizeof(Totals) + sizeof(Summary));
    const std::uint64_t bytes = sweep.context.device().sharesHostMemory ? sweep.deviceBytes : sweep.hostBytes;
    std::size_t mostObjects =
        std::clamp<std::size_t>(bytes / 2 / bytesPerObject, kFewestObjects, kMostObjects);
    std::size_t arrays = labels.arrays;
    for (const Field& field : wishes.fields) {
        arrays = std::max(arrays, labels.arrays + field.arrays);
    }
    std::vector<PieceLeft> pieces;
    // One more for the tables of labels and records.
    for (const Box3& piece : sweep.pieces(arrays + 1)) {
        pieces.push_back({piece});
    }
    std::size_t reads = 0;
    for (std::int64_t first = 1; first < kNoLabel;) {
        RangeTally tally(sweep, labels, wishes, first, mostObjects);
        for (PieceLeft& piece : pieces) {
            if (piece.labels.begin < tally.end() && piece.labels.end > first) {
                const bool isNew = piece.labels.begin == 0;
                piece = tally.add(piece.box);
                isNew ? sweep.advanceBy(piece.box) : sweep.advance(0);
                ++reads;
            }
        }
        first = tally.end();
        tally.finish(visit);
        pieces = thinned(pieces, mostObjects);
        // Labels in no order at all would take quadratic time.
        if (reads > kMostReadsOfAPiece * pieces.size()) {
            mostObjects *= 2;
            reads = 0;
        }
    }
}

}  // namespace voxkiln
