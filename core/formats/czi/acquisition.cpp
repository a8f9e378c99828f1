#include "core/formats/czi/acquisition.h"

#include <algorithm>
#include <cmath>

#include "core/formats/acquisition/stated_times.h"

namespace voxkiln {
namespace {

class CziAcquisition {
public:
    CziAcquisition(const CziFile& file, const CziMetadata& metadata, const std::vector<CziBlock>& blocks,
                   const CziLayout& layout)
        : file_(file), metadata_(metadata), blocks_(blocks), layout_(layout) {}

    /// By the first tile's own record of the stage, else by the scene's, else by its place in the file's
    /// grid.
    void place(FileContents& contents) const {
        const CziTileTags first = tagsOf(blockAt(0));
        const CziBlock& block = blocks_[blockAt(0)];
        const auto scene = metadata_.sceneMiddles.find(block.series.front());
        const bool hasOwn = first.middle[kY] && first.middle[kX];
        const bool hasScene = scene != metadata_.sceneMiddles.end();
        const Box3& tile = layout_.places[blockAt(0)];
        const Box3 centred = hasOwn ? tile : Box3::of(layout_.shape.space);

        StagePosition position = first.middle;
        if (!hasOwn && hasScene) {
            position = {first.middle[kZ] ? first.middle[kZ] : scene->second[kZ], scene->second[kY],
                        scene->second[kX]};
        } else if (!hasOwn) {
            for (const auto& [axis, side] : {std::pair(kY, block.y), std::pair(kX, block.x)}) {
                const auto start =
                    static_cast<double>(std::llround(side.start * side.scale()) - tile[axis].begin);
                position[axis] = start * contents.spacing[axis].value_or(0);
            }
        }
        placeOnStage(position, tagsOf(blockAt(layout_.shape.space[kZ] - 1)).middle[kZ], contents);
        if (hasOwn || hasScene) {
            const auto middle = [&](Axis axis) {
                return static_cast<double>(centred[axis].begin + centred[axis].end - 1) / 2;
            };
            if (!contents.world && !contents.seriesNames.empty()) {
                contents.world.emplace();  // one of several positions may lie at 0
            }
            moveOriginFromMiddle(middle(kY), middle(kX), contents);
        }
    }

    /// A sub-block knows the time of its own series; the file's lists are those of the first.
    Timing timing() const {
        const std::int64_t times = layout_.shape.t;
        if (times == 1) {
            return {};
        }
        std::vector<double> stamps;
        while (std::ssize(stamps) < times && (stamps.empty() || !std::isnan(stamps.back()))) {
            const std::int32_t block =
                blockAt(std::ssize(stamps) * layout_.shape.c * layout_.shape.space[kZ]);
            stamps.push_back(blocks_[block].t.size == 1 ? tagsOf(block).date : NAN);
        }
        const std::int64_t first = blocks_[blockAt(0)].t.start;
        for (const std::vector<double>& listed : {file_.readTimeStamps(), metadata_.timeOffsets}) {
            if (!statedTiming(stamps).isKnown() && first >= 0 && first + times <= std::ssize(listed)) {
                stamps.assign(listed.begin() + first, listed.begin() + first + times);
            }
        }
        return statedTiming(std::move(stamps), metadata_.interval);
    }

private:
    /// The one that holds the lowest tile of a plane.
    std::int32_t blockAt(std::int64_t plane) const {
        return std::ranges::lower_bound(layout_.tiles, plane, {}, &CziTile::plane)->block;
    }

    CziTileTags tagsOf(std::int32_t block) const { return parseCziTileTags(file_.readXml(blocks_[block])); }

    const CziFile& file_;
    const CziMetadata& metadata_;
    const std::vector<CziBlock>& blocks_;
    const CziLayout& layout_;
};

}  // namespace

void describeCziAcquisition(const CziFile& file, const CziMetadata& metadata,
                            const std::vector<CziBlock>& blocks, const CziLayout& layout,
                            FileContents& contents) {
    const CziAcquisition acquisition(file, metadata, blocks, layout);
    acquisition.place(contents);
    contents.timing = acquisition.timing();
}

}  // namespace voxkiln
