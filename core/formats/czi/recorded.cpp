#include "core/formats/czi/recorded.h"

#include <algorithm>

#include "core/formats/czi/mosaic.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostRecordedCziBoxes = 16'000;

/// The boxes that some time points hold.
struct CziCover {
    std::vector<Box3> boxes;
    Range t;

    bool operator==(const CziCover&) const = default;
};

/// In reading order, with the neighbours in a row joined.
std::vector<Box3> cziRowsOfPlane(const CziLayout& layout, std::int64_t plane) {
    std::vector<Box3> places;
    std::transform(std::ranges::lower_bound(layout.tiles, plane, {}, &CziTile::plane),
                   std::ranges::upper_bound(layout.tiles, plane, {}, &CziTile::plane),
                   std::back_inserter(places),
                   [&](const CziTile& tile) { return layout.places[tile.block]; });
    std::ranges::sort(places, {},
                      [](const Box3& box) { return std::tuple(box[kY].begin, box[kY].end, box[kX].begin); });
    std::vector<Box3> rows;
    for (const Box3& place : places) {
        if (rows.empty() || rows.back()[kY] != place[kY] || rows.back()[kX].end < place[kX].begin) {
            rows.push_back(place);
        }
        rows.back() = hull(rows.back(), place);
    }
    return rows;
}

bool fillsCziPlane(const std::vector<Box3>& rows, const Index3& size) {
    std::int64_t area = 0;
    for (const std::vector<Box3>& parts : visibleParts(rows)) {
        for (const Box3& part : parts) {
            area += part.voxels();
        }
    }
    return area == size[kY] * size[kX];
}

/// Finds the boxes of frame after frame. Planes with the same tiles share theirs.
class CziCoverFinder {
public:
    explicit CziCoverFinder(const CziLayout& layout) : layout_(layout) {}

    std::vector<CziCover> ofChannel(std::int64_t c) {
        std::vector<CziCover> covers;
        for (std::int64_t t = 0; t < layout_.shape.t; ++t) {
            std::vector<Box3> boxes = ofFrame({t, c});
            if (covers.empty() || boxes != covers.back().boxes) {
                covers.push_back({std::move(boxes), {t, t}});
            }
            ++covers.back().t.end;
        }
        return covers;
    }

    bool hasGaps() const { return hasGaps_; }

private:
    std::vector<Box3> ofFrame(Frame frame) {
        const Index3& size = layout_.shape.space;
        std::vector<Box3> boxes;
        for (std::int64_t z = 0; z < size[kZ]; ++z) {
            std::vector<Box3> rows =
                cziRowsOfPlane(layout_, (frame.t * layout_.shape.c + frame.c) * size[kZ] + z);
            const bool isNew = rows != lastRows_;
            hasGaps_ = hasGaps_ || (isNew && !fillsCziPlane(rows, size));
            if (isNew || z == 0) {
                for (Box3 row : rows) {
                    row[kZ].begin = z;
                    boxes.push_back(row);
                }
            }
            for (Box3& box : std::span(boxes).last(rows.size())) {
                box[kZ].end = z + 1;
            }
            lastRows_ = std::move(rows);
        }
        return boxes;
    }

    const CziLayout& layout_;
    std::vector<Box3> lastRows_;
    bool hasGaps_ = false;
};

}  // namespace

std::optional<Recorded> recordedByCziTiles(const CziLayout& layout, std::int64_t samples) {
    CziCoverFinder finder(layout);
    std::vector<std::pair<std::vector<CziCover>, Range>> channels;
    for (std::int64_t c = 0; c < layout.shape.c; ++c) {
        std::vector<CziCover> covers = finder.ofChannel(c);
        if (channels.empty() || covers != channels.back().first) {
            channels.emplace_back(std::move(covers), Range{c * samples, c * samples});
        }
        channels.back().second.end += samples;
    }
    Recorded recorded;
    if (!finder.hasGaps()) {
        return recorded;
    }
    for (const auto& [covers, c] : channels) {
        for (const CziCover& cover : covers) {
            if (recorded.parts.size() + cover.boxes.size() > kMostRecordedCziBoxes) {
                return std::nullopt;
            }
            for (const Box3& box : cover.boxes) {
                Recorded::Part& part = recorded.parts.emplace_back(Recorded::Part::of(box));
                part.t = covers.size() > 1 ? std::optional(cover.t) : std::nullopt;
                part.c = channels.size() > 1 ? std::optional(c) : std::nullopt;
            }
        }
    }
    return recorded;
}

}  // namespace voxkiln
