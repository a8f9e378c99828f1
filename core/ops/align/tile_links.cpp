#include "core/ops/align/tile_links.h"

#include <cmath>

#include "core/ops/align/link_solver.h"
#include "core/ops/align/match.h"
#include "core/ops/engine/grids.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

using TilePair = std::pair<std::size_t, std::size_t>;

Vector3 offsetBetween(const TilePlan& plan, const TilePair& pair) {
    return translation(plan.places[pair.first]).inverse().apply(plan.places[pair.second]);
}

/// Remembers its matches, since the search for the stage's axes asks for some twice.
class TileMatcher {
public:
    TileMatcher(const Inspection& inspection, Frame frame) : inspection_(inspection), frame_(frame) {}

    std::optional<TileLink> link(const TilePlan& plan, const TilePair& pair) {
        const auto [entry, isNew] = known_.try_emplace({pair, rounded(offsetBetween(plan, pair))});
        if (isNew) {
            entry->second = match(plan, pair);
        }
        return entry->second;
    }

private:
    std::optional<TileLink> match(const TilePlan& plan, const TilePair& pair) const {
        const VolumeInfo& first = plan.tiles[pair.first];
        const VolumeInfo& second = plan.tiles[pair.second];
        const Vector3 offset = offsetBetween(plan, pair);
        const Vector3 steps = first.placement.steps();
        const Vector3 size = toVector(first.shape.space);
        const Vector3 doubt{0.3 * size[kZ], plan.doubt * size[kY] + 4, plan.doubt * size[kX] + 4};
        const auto nearOther = [&](const VolumeInfo& own, std::size_t index, const VolumeInfo& other,
                                   const Vector3& corner) {
            const Box3 reached =
                Box3::at(rounded(corner), other.shape.space).grown(rounded(doubt), rounded(doubt));
            return Excerpt{&own, {index + 1, frame_}, intersection(reached, Box3::of(own.shape.space))};
        };
        const Excerpt fixed = nearOther(first, pair.first, second, offset);
        const Excerpt moving = nearOther(second, pair.second, first, translation(offset).inverse().apply({}));
        const Scales scales = Scales::forPair(fixed, moving, false);
        const std::optional<Match> match =
            findMatch(inspection_.context, buildPyramid(inspection_, fixed, scales, Role::Fixed),
                      buildPyramid(inspection_, moving, scales, Role::Moving), scales,
                      {.guess = second.placement.after(translation(toVector(rounded(offset))).inverse())
                                    .after(first.placement.inverse()),
                       .reach = Placement::scaling(steps).apply(doubt)});
        if (!match) {
            return {};
        }
        const Vector3 found =
            first.placement.inverse().after(match->toMoving.inverse()).after(second.placement).apply({});
        // At the limit, the edges of the two excerpts lie on each other, and those match in any shading.
        if (std::abs(found[kY] - offset[kY]) > doubt[kY] - 2 ||
            std::abs(found[kX] - offset[kX]) > doubt[kX] - 2) {
            return {};
        }
        return TileLink{pair.first, pair.second, found,
                        Placement::scaling(steps).inverse().apply(match->error), match->quality};
    }

    const Inspection& inspection_;
    Frame frame_;
    std::map<std::pair<TilePair, Index3>, std::optional<TileLink>> known_;
};

/// The bits of `turn` mirror x, mirror y, and swap the two.
TilePlan withStageAxes(TilePlan plan, int turn) {
    const Vector3 pivot = plan.places.front();
    for (Vector3& place : plan.places) {
        const double y = (place[kY] - pivot[kY]) * ((turn & 2) != 0 ? -1 : 1);
        const double x = (place[kX] - pivot[kX]) * ((turn & 1) != 0 ? -1 : 1);
        place = {place[kZ], pivot[kY] + ((turn & 4) != 0 ? x : y), pivot[kX] + ((turn & 4) != 0 ? y : x)};
    }
    return plan;
}

/// A few pairs along y and along x from the middle of the mosaic, where the specimen is likeliest.
std::vector<TilePair> samplePairs(const TilePlan& plan) {
    constexpr std::size_t kPairsAlongAnAxis = 3;
    Vector3 middle{};
    for (const Vector3& place : plan.places) {
        for (const Axis axis : kAxes) {
            middle[axis] += place[axis] / static_cast<double>(plan.places.size());
        }
    }
    std::vector<TilePair> pairs = neighbouringTiles(plan);
    std::ranges::stable_sort(pairs, {}, [&](const TilePair& pair) {
        const auto away = [&](Axis axis) {
            return plan.places[pair.first][axis] + plan.places[pair.second][axis] - 2 * middle[axis];
        };
        return std::hypot(away(kY), away(kX));
    });
    std::array<std::size_t, 2> taken{};
    std::erase_if(pairs, [&](const TilePair& pair) {
        const Vector3 offset = offsetBetween(plan, pair);
        return ++taken[std::abs(offset[kY]) > std::abs(offset[kX]) ? 0 : 1] > kPairsAlongAnAxis;
    });
    return pairs;
}

/// Many files give the stage's position without saying which way its axes point in the image.
int likeliestStageAxes(TileMatcher& matcher, const TilePlan& plan) {
    int best = 0;
    std::ptrdiff_t mostLinks = -1;
    for (int turn = 0; turn < 8; ++turn) {
        const TilePlan turned = withStageAxes(plan, turn);
        const std::vector<TilePair> pairs = samplePairs(turned);
        const std::ptrdiff_t links = std::ranges::count_if(
            pairs, [&](const TilePair& pair) { return matcher.link(turned, pair).has_value(); });
        // A link or two by chance must not rearrange the mosaic.
        if (links > mostLinks && (turn == 0 || links >= 3 || 2 * links > std::ssize(pairs))) {
            best = turn;
            mostLinks = links;
        }
        if (links > 0 && 3 * links > 2 * std::ssize(pairs)) {
            break;
        }
    }
    return best;
}

}  // namespace

std::vector<TilePair> neighbouringTiles(const TilePlan& plan) {
    std::vector<TilePair> pairs;
    for (std::size_t first = 0; first < plan.tiles.size(); ++first) {
        for (std::size_t second = first + 1; second < plan.tiles.size(); ++second) {
            int touching = 0;
            int broad = 0;
            for (const Axis axis : kAxes) {
                const auto length = static_cast<double>(plan.tiles[first].shape.space[axis]);
                const auto other = static_cast<double>(plan.tiles[second].shape.space[axis]);
                const double offset = plan.places[second][axis] - plan.places[first][axis];
                const double shared =
                    (std::min(length, offset + other) - std::max(offset, 0.0)) / std::min(length, other);
                touching += shared > -0.02 ? 1 : 0;
                broad += shared > 0.4 ? 1 : 0;
            }
            // Those that only share a corner have too little to match.
            if (touching == 3 && broad >= 2) {
                pairs.emplace_back(first, second);
            }
        }
    }
    return pairs;
}

PlacedTiles placeTiles(const Inspection& inspection, TilePlan plan, Frame frame) {
    TileMatcher matcher(inspection, frame);
    const int turn = plan.isFromStage ? likeliestStageAxes(matcher, plan) : 0;
    plan = withStageAxes(std::move(plan), turn);
    const std::vector<TilePair> pairs = neighbouringTiles(plan);
    std::vector<TileLink> links;
    for (std::size_t index = 0; index < pairs.size(); ++index) {
        inspection.reportDone(static_cast<double>(index) / static_cast<double>(pairs.size()));
        if (const std::optional<TileLink> link = matcher.link(plan, pairs[index])) {
            links.push_back(*link);
        }
    }
    PlacedTiles placed{solveLinks(plan.places, links), std::vector<std::optional<double>>(plan.tiles.size()),
                       std::array{"", "runs the other way along x", "runs the other way along y",
                                  "runs the other way along y and x"}
                           .at(turn % 4)};
    placed.groups = linkedGroups(plan.tiles.size(), links).size();
    if (turn >= 4) {
        placed.stageAxes = "has y and x swapped";
    }
    for (const TileLink& link : links) {
        for (const std::size_t tile : {link.first, link.second}) {
            placed.qualities[tile] = std::max(placed.qualities[tile].value_or(0), link.quality);
        }
    }
    return placed;
}

}  // namespace voxkiln
