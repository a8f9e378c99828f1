#include "core/formats/czi/series.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kMostCziTiles = 1 << 22;
constexpr double kSparsestCziMosaic = 1e6;

/// Everything in which the sub-blocks of one series agree.
struct CziSeriesKey {
    std::array<std::int32_t, kCziSeriesDimensions.size()> indices;
    std::pair<double, double> scale;
    std::int32_t pixelType;

    bool operator<(const CziSeriesKey& other) const {
        return std::tie(indices, scale, pixelType) < std::tie(other.indices, other.scale, other.pixelType);
    }
};

bool isReducedCziBlock(const CziBlock& block) {
    return block.y.stored < block.y.size || block.x.stored < block.x.size;
}

/// Not every writer marks its pyramids, and fast Airyscan stores its only copy at a reduced size.
std::vector<CziBlock> withoutCziPyramids(std::vector<CziBlock> blocks) {
    const auto channelOf = [](const CziBlock& block) {
        auto indices = block.series;
        indices.front() = block.c.start;  // in place of the scene, which pyramids may lack
        return indices;
    };
    std::set<decltype(CziBlock::series)> atFullSize;
    for (const CziBlock& block : blocks) {
        if (!isReducedCziBlock(block)) {
            atFullSize.insert(channelOf(block));
        }
    }
    std::erase_if(blocks, [&](const CziBlock& block) {
        return isReducedCziBlock(block) && (block.pyramid || atFullSize.contains(channelOf(block)));
    });
    return blocks;
}

/// Tiles that were never given their places would hide each other.
bool tilesCoincide(const std::vector<CziBlock>& blocks) {
    const CziBlock& first = blocks.front();
    const auto samePlace = [&](const CziBlock& block) {
        return block.y.start == first.y.start && block.x.start == first.x.start &&
               block.y.size == first.y.size && block.x.size == first.x.size;
    };
    const auto otherTileOfPlane = [&](const CziBlock& block) {
        return block.tile != first.tile && block.t.start == first.t.start && block.c.start == first.c.start &&
               block.z.start == first.z.start;
    };
    return std::ranges::all_of(blocks, samePlace) && std::ranges::any_of(blocks, otherTileOfPlane);
}

/// Names the dimensions in which the file's series differ.
class CziSeriesNamer {
public:
    CziSeriesNamer(const std::map<CziSeriesKey, std::vector<CziBlock>>& groups, const CziMetadata& metadata)
        : metadata_(metadata) {
        const CziSeriesKey& first = groups.begin()->first;
        for (const auto& [key, blocks] : groups) {
            for (std::size_t i = 0; i < varies_.size(); ++i) {
                varies_[i] = varies_[i] || key.indices[i] != first.indices[i];
            }
            channelsApart_ = channelsApart_ || key.scale != first.scale || key.pixelType != first.pixelType;
        }
    }

    std::vector<std::string> partsFor(const CziBlock& block) const {
        constexpr std::array kWords{"scene ", "block ", "view ", "illumination ", "rotation ", "phase "};
        std::vector<std::string> parts;
        for (std::size_t i = 0; i < varies_.size(); ++i) {
            const auto scene = metadata_.sceneNames.find(block.series[i]);
            if (varies_[i]) {
                const bool named = i == 0 && scene != metadata_.sceneNames.end() && !scene->second.empty();
                parts.push_back(named ? scene->second : kWords[i] + std::to_string(block.series[i]));
            }
        }
        if (channelsApart_) {
            parts.push_back("from channel " + std::to_string(block.c.start));
        }
        return parts;
    }

private:
    const CziMetadata& metadata_;
    std::array<bool, kCziSeriesDimensions.size()> varies_{};
    bool channelsApart_ = false;
};

Range cziRangeOf(const CziSpan& span) {
    return {span.start, std::int64_t{span.start} + span.size};
}

Range cziHullOf(const std::vector<CziBlock>& blocks, CziSpan CziBlock::*axis) {
    Range all = cziRangeOf(blocks.front().*axis);
    for (const CziBlock& block : blocks) {
        const Range range = cziRangeOf(block.*axis);
        all = {std::min(all.begin, range.begin), std::max(all.end, range.end)};
    }
    return all;
}

/// Sets the places, and the stack's height and width.
void placeCziBlocks(const std::vector<CziBlock>& blocks, CziLayout& layout) {
    const auto scaled = [](const CziSide& side) { return std::llround(side.start * side.scale()); };
    Box3 all;
    for (const CziBlock& block : blocks) {
        const Box3 place =
            Box3::at({0, scaled(block.y), scaled(block.x)}, {1, block.y.stored, block.x.stored});
        all = layout.places.empty() ? place : hull(all, place);
        layout.places.push_back(place);
    }
    for (Box3& place : layout.places) {
        place = place.relativeTo(all);
        layout.mosaic = layout.mosaic || place.size() != all.size();
    }
    layout.shape.space = all.size();
}

std::vector<std::int64_t> cziChannelsOf(const std::vector<CziBlock>& blocks) {
    std::set<std::int64_t> channels;
    for (const CziBlock& block : blocks) {
        for (std::int64_t c = 0; c < block.c.size; ++c) {
            channels.insert(block.c.start + c);
        }
    }
    return {channels.begin(), channels.end()};
}

/// Leaves out the time point or plane in which the acquisition was stopped.
void keepCompleteCziPlanes(CziLayout& layout, const std::filesystem::path& file) {
    std::map<std::int64_t, std::pair<std::int64_t, double>> planes;  // the number of tiles, and their area
    for (const CziTile& tile : layout.tiles) {
        ++planes[tile.plane].first;
        planes[tile.plane].second += static_cast<double>(layout.places[tile.block].voxels());
    }
    const auto [most, area] =
        std::ranges::max_element(planes, {}, [](const auto& entry) { return entry.second; })->second;
    // A damaged position would otherwise give an export of terabytes of zeros.
    const auto planeArea = static_cast<double>(layout.shape.space[kY] * layout.shape.space[kX]);
    if (planeArea > kSparsestCziMosaic * area) {
        throw cannotRead(file, "its tiles lie absurdly far apart, so their positions must be damaged");
    }
    const Index3 planned{layout.shape.t, layout.shape.c, layout.shape.space[kZ]};
    std::vector<Index3> taken;
    for (const auto& [number, plane] : planes) {
        const Index3 place = voxelAt(number, Box3::of(planned));
        if (!layout.mosaic || plane.first == most || plane.second >= area) {
            taken.push_back(place);
        } else if (place[0] == 0 || place[0] + 1 < planned[0]) {
            throw cannotRead(file, "the file is incomplete: a plane of its mosaic has " +
                                       std::to_string(plane.first) + " of " + std::to_string(most) +
                                       " tiles; save the complete part from ZEN");
        }
    }
    const TakenPlanes& kept = layout.taken.emplace(file, planned, std::move(taken));
    std::erase_if(layout.tiles,
                  [&](const CziTile& tile) { return !kept.keeps(voxelAt(tile.plane, Box3::of(planned))); });
    for (CziTile& tile : layout.tiles) {
        tile.plane = offsetOf(voxelAt(tile.plane, Box3::of(planned)), kept.counts());
    }
    layout.shape.t = kept.counts()[0];
    layout.shape.space[kZ] = kept.counts()[2];
}

}  // namespace

std::vector<CziSeries> findCziSeries(const std::vector<CziBlock>& blocks, const CziMetadata& metadata) {
    std::map<CziSeriesKey, std::vector<CziBlock>> groups;
    for (const CziBlock& block : withoutCziPyramids(blocks)) {
        groups[{block.series, {block.y.scale(), block.x.scale()}, block.pixelType}].push_back(block);
    }
    if (groups.empty()) {
        return {};
    }
    const CziSeriesNamer namer(groups, metadata);
    std::vector<CziSeries> all;
    for (auto& [key, group] : groups) {
        std::vector<std::string> parts = namer.partsFor(group.front());
        if (!tilesCoincide(group)) {
            all.push_back({join(parts, ", "), std::move(group)});
            continue;
        }
        std::map<std::int32_t, std::vector<CziBlock>> tiles;
        for (const CziBlock& block : group) {
            tiles[block.tile].push_back(block);
        }
        parts.emplace_back();
        for (auto& [tile, ofTile] : tiles) {
            parts.back() = "tile " + std::to_string(tile);
            all.push_back({join(parts, ", "), std::move(ofTile)});
        }
    }
    std::ranges::stable_sort(all, {}, [](const CziSeries& series) {
        return std::pair(series.blocks.front().series, series.blocks.front().c.start);
    });
    return all;
}

CziLayout layOutCzi(const std::vector<CziBlock>& blocks, const std::filesystem::path& file) {
    std::int64_t tiles = 0;
    for (const CziBlock& block : blocks) {
        tiles += block.planes;
    }
    if (tiles > kMostCziTiles) {
        throw cannotRead(file,
                         "one series has more than " + std::to_string(kMostCziTiles) + " planes and tiles");
    }
    CziLayout layout;
    placeCziBlocks(blocks, layout);
    layout.channels = cziChannelsOf(blocks);
    const Range times = cziHullOf(blocks, &CziBlock::t);
    const Range depths = cziHullOf(blocks, &CziBlock::z);
    layout.shape.t = times.size();
    layout.shape.c = std::ssize(layout.channels);
    layout.shape.space[kZ] = depths.size();
    requireValidShape(file, layout.shape);

    for (std::int32_t number = 0; number < std::ssize(blocks); ++number) {
        const CziBlock& block = blocks[number];
        for (std::int32_t inner = 0; inner < block.planes; ++inner) {
            const auto along = [&](const CziSpan& span) {
                return std::int64_t{span.start} + (span.size == 1 ? 0 : inner / span.stride % span.size);
            };
            const std::int64_t c =
                std::ranges::lower_bound(layout.channels, along(block.c)) - layout.channels.begin();
            const std::int64_t frame = (along(block.t) - times.begin) * layout.shape.c + c;
            layout.tiles.push_back({frame * depths.size() + along(block.z) - depths.begin, number, inner});
        }
    }
    std::ranges::stable_sort(layout.tiles, {}, [&](const CziTile& tile) {
        return std::pair(tile.plane, blocks[tile.block].tile);
    });
    keepCompleteCziPlanes(layout, file);
    return layout;
}

}  // namespace voxkiln
