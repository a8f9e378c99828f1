#include "core/ops/classify/examples.h"

#include <numeric>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/ops/objects/exchange.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostExamples = 1 << 15;
/// A long stroke with a wide brush says little more than a short one.
constexpr std::size_t kMostOfAStroke = 1 << 10;
constexpr std::size_t kFewestOfAClass = 1 << 10;

/// Keeps those of the voxels that it is shown whose random ranks are lowest, in whatever order they come.
class VoxelLottery {
public:
    VoxelLottery(std::size_t places, std::uint64_t seed) : places_(places), seed_(seed) {}

    void offer(const MarkedVoxel& voxel) {
        std::uint64_t rank = seed_;
        for (const std::int64_t index : {voxel.t, voxel.at[kZ], voxel.at[kY], voxel.at[kX]}) {
            rank = (rank + index + 1) * 0x9e3779b97f4a7c15;
            rank = (rank ^ rank >> 31U) * 0xbf58476d1ce4e5b9;
            rank ^= rank >> 29U;
        }
        ++offered;
        if (winners.size() < places_ || rank < winners.rbegin()->first) {
            winners.emplace(rank, voxel);
            if (winners.size() > places_) {
                winners.erase(std::prev(winners.end()));
            }
        }
    }

    std::map<std::uint64_t, MarkedVoxel> winners;
    double offered = 0;

private:
    std::size_t places_;
    std::uint64_t seed_;
};

/// Each class gets its share of kMostExamples.
class ExamplePicker {
public:
    explicit ExamplePicker(std::uint64_t seed) : seed_(seed) {}

    void offer(const MarkedVoxel& voxel) {
        classes_.try_emplace(voxel.label, kMostExamples, seed_).first->second.offer(voxel);
        ++offered_;
        if (std::ssize(classes_) > Forest::kMostClasses) {
            throw UsageError("the marks have more than " + std::to_string(Forest::kMostClasses) +
                             " values; give all voxels of a class one value, rather than one to each object");
        }
    }

    std::vector<MarkedVoxel> picked() const {
        std::vector<MarkedVoxel> voxels;
        for (const auto& [label, lottery] : classes_) {
            const auto share = static_cast<std::size_t>(lottery.offered / offered_ * kMostExamples);
            std::transform(lottery.winners.begin(),
                           std::next(lottery.winners.begin(),
                                     static_cast<std::ptrdiff_t>(
                                         std::min(std::max(share, kFewestOfAClass), lottery.winners.size()))),
                           std::back_inserter(voxels), [](const auto& winner) { return winner.second; });
        }
        return voxels;
    }

private:
    std::uint64_t seed_;
    std::map<std::int32_t, VoxelLottery> classes_;
    double offered_ = 0;
};

/// Computes features around marked voxels. It remembers them, so that a new stroke costs only its own.
class FeatureProbe {
public:
    FeatureProbe(const Inspection& inspection, const VolumeInfo& stack, const Features& features)
        : inspection_(inspection), stack_(stack), features_(features) {
        constexpr std::size_t kMostRemembered = 1 << 24;
        const Memo* memo = std::any_cast<Memo>(&inspection.memo);
        if (memo == nullptr || memo->values > kMostRemembered) {
            inspection.memo = Memo();
        }
    }

    /// All features of the first voxel, then those of the second, and so on.
    const std::vector<float>& at(Frame frame, const std::vector<Index3>& voxels) const {
        std::string key = join({std::to_string(frame.t), std::to_string(frame.c),
                                std::to_string(features_.scales), std::to_string(features_.count()), ""},
                               " ");
        key.append(reinterpret_cast<const char*>(features_.sigma.data()), sizeof features_.sigma);
        key.append(reinterpret_cast<const char*>(voxels.data()), voxels.size() * sizeof(Index3));
        key = digest(key);
        auto& memo = std::any_cast<Memo&>(inspection_.memo);
        if (!memo.byKey.contains(key)) {
            std::vector<float> values;
            append(frame, voxels, values);
            memo.values += values.size();
            memo.byKey[key] = std::move(values);
        }
        return memo.byKey[key];
    }

private:
    struct Memo {
        std::map<std::string, std::vector<float>> byKey;
        std::size_t values = 0;
    };

    bool fits(const Box3& box) const {
        const Scratch scratch = features_.scratch(box);
        const std::uint64_t arrays = FeatureArrays::bytesFor(box, features_.count());
        const std::uint64_t input = features_.inputBox(box).voxels() * byteSize(stack_.dtype);
        return arrays <= inspection_.context.device().largestAllocation &&
               std::reduce(scratch.begin(), scratch.end(), arrays + input) <= inspection_.deviceBytes / 2;
    }

    /// `voxels` are in raster order.
    void append(Frame frame, std::span<const Index3> voxels, std::vector<float>& values) const {
        Box3 box = Box3::at(voxels.front(), {1, 1, 1});
        for (const Index3& voxel : voxels) {
            box = hull(box, Box3::at(voxel, {1, 1, 1}));
        }
        if (voxels.size() > 1 && !fits(box)) {
            append(frame, voxels.first(voxels.size() / 2), values);
            append(frame, voxels.subspan(voxels.size() / 2), values);
            return;
        }
        // A box that is one voxel thin would take other kernels than the preview, and wait for the compiler.
        for (const Axis axis : kAxes) {
            if (box[axis].size() == 1 && features_.sigma[axis] > 0) {
                box[axis].begin = std::max<std::int64_t>(box[axis].begin - 1, 0);
                box[axis].end = std::min(box[axis].begin + 2, stack_.shape.space[axis]);
            }
        }
        const Box3 read = features_.inputBox(box);
        const Patch input{inspection_.fetch({0, frame}, read), read};
        const FeatureArrays arrays(inspection_.context, box, features_.count());
        features_.compute(inspection_.context, input, {stack_.recorded, frame}, arrays, 0);
        std::vector<std::int64_t> offsets;
        offsets.reserve(voxels.size() * features_.count());
        for (const std::int64_t offset : offsetsIn(box, voxels)) {
            for (std::int64_t feature = 0; feature < features_.count(); ++feature) {
                offsets.push_back(feature * arrays.stride + offset);
            }
        }
        std::ranges::transform(voxelsAt(inspection_.context, arrays.values, offsets),
                               std::back_inserter(values),
                               [](double value) { return static_cast<float>(value); });
    }

    const Inspection& inspection_;
    const VolumeInfo& stack_;
    const Features& features_;
};

/// Voxels that lie close enough to be computed together.
using MarkedBlock = std::map<Index3, std::int32_t>;

std::map<std::tuple<std::int64_t, std::size_t, Index3>, MarkedBlock> inBlocks(
    const std::vector<MarkedVoxel>& voxels) {
    constexpr Index3 kBlock{32, 512, 512};
    std::map<std::tuple<std::int64_t, std::size_t, Index3>, MarkedBlock> blocks;
    for (const MarkedVoxel& voxel : voxels) {
        blocks[{voxel.t, voxel.stroke, blocksOver(Box3::at(voxel.at, {1, 1, 1}), kBlock).begin()}][voxel.at] =
            voxel.label;
    }
    return blocks;
}

Examples withoutMissing(const std::vector<std::int32_t>& labels, std::vector<std::vector<float>> features,
                        const std::vector<bool>& isThere) {
    std::set<std::int32_t> present;
    for (std::size_t at = 0; at < labels.size(); ++at) {
        present.insert(isThere[at] ? labels[at] : 0);
    }
    present.erase(0);
    if (present.size() < 2) {
        throw UsageError((present.empty() ? "no voxel is marked"
                                          : "only class " + std::to_string(*present.begin()) + " is marked") +
                         "; mark at least two classes, such as objects and background");
    }
    Examples examples{{present.begin(), present.end()}, {}, std::move(features)};
    for (std::size_t at = 0; at < labels.size(); ++at) {
        if (isThere[at]) {
            for (std::vector<float>& feature : examples.features) {
                feature[examples.classes.size()] = feature[at];
            }
            examples.classes.push_back(
                static_cast<std::uint8_t>(std::distance(present.begin(), present.find(labels[at]))));
        }
    }
    return examples;
}

}  // namespace

std::vector<MarkedVoxel> voxelsOfStrokes(const Inspection& inspection,
                                         const std::vector<PaintedStroke>& strokes, const Index3& size,
                                         std::uint64_t seed) {
    ExamplePicker picker(seed);
    for (auto stroke = strokes.begin(); stroke != strokes.end(); ++stroke) {
        inspection.reportDone(0);
        std::vector<const Stroke*> above;
        for (const PaintedStroke& later : std::span(stroke + 1, strokes.end())) {
            if (later.t == stroke->t && !intersection(later.path.bounds(), stroke->path.bounds()).empty()) {
                above.push_back(&later.path);
            }
        }
        VoxelLottery lottery(kMostOfAStroke, seed + 1);
        const auto number = static_cast<std::size_t>(stroke - strokes.begin());
        stroke->path.forEachVoxel(stroke->label == 0 ? Box3() : Box3::of(size), [&](const Index3& at) {
            lottery.offer({stroke->t, number, at, stroke->label});
        });
        for (const auto& winner : lottery.winners) {
            if (std::ranges::none_of(above,
                                     [&](const Stroke* later) { return later->covers(winner.second.at); })) {
                picker.offer(winner.second);
            }
        }
    }
    return picker.picked();
}

std::vector<MarkedVoxel> voxelsOfMarks(const Inspection& inspection, const Shape& shape, std::uint64_t seed) {
    constexpr double kHighestLabel = 255;
    const auto atOnce =
        std::clamp<std::int64_t>(static_cast<std::int64_t>(inspection.deviceBytes / 64), 1, 1 << 24);
    ExamplePicker picker(seed);
    for (std::int64_t t = 0; t < shape.t; ++t) {
        for (const Box3& piece : splitIntoRuns(Box3::of(shape.space), atOnce)) {
            inspection.reportDone(0);
            const Volume marks = downloaded(inspection.context, inspection.fetch({1, {t, 0}}, piece));
            visitDType(marks.info().dtype, [&]<class Voxel>(Voxel) {
                const std::span<const Voxel> voxels = marks.voxels<Voxel>();
                for (std::int64_t at = 0; at < std::ssize(voxels); ++at) {
                    const auto value = static_cast<double>(voxels[at]);
                    if (value == 0) {
                        continue;
                    }
                    if (!(value >= 1 && value <= kHighestLabel && value == std::floor(value))) {
                        throw UsageError(
                            "the marks hold the value " + formatNumber(value, 7) +
                            "; they must be 0 where nothing is marked, and else a class from 1 to 255");
                    }
                    picker.offer({t, 0, voxelAt(at, piece), static_cast<std::int32_t>(value)});
                }
            });
        }
    }
    return picker.picked();
}

Examples examplesAt(const Inspection& inspection, const VolumeInfo& stack, const Features& features,
                    const std::vector<MarkedVoxel>& voxels) {
    const FeatureProbe probe(inspection, stack, features);
    const auto blocks = inBlocks(voxels);
    const auto count = static_cast<std::size_t>(features.count());
    std::vector<std::vector<float>> columns(stack.shape.c * count, std::vector<float>(voxels.size()));
    std::vector<std::int32_t> labels(voxels.size());
    std::vector<bool> isThere(voxels.size(), true);
    double done = 0;
    // A channel at a time, since what the steps before have staged for one is dropped for the next.
    for (std::int64_t channel = 0; channel < stack.shape.c; ++channel) {
        std::size_t row = 0;
        for (const auto& [place, block] : blocks) {
            inspection.reportDone(done++ / static_cast<double>(2 * blocks.size() * stack.shape.c));
            std::vector<Index3> positions;
            positions.reserve(block.size());
            for (const auto& [at, label] : block) {
                labels[row + positions.size()] = label;
                positions.push_back(at);
            }
            const std::vector<float>& values = probe.at({std::get<0>(place), channel}, positions);
            for (std::size_t at = 0; at < values.size(); ++at) {
                columns[channel * count + at % count][row + at / count] = values[at];
                if (!std::isfinite(values[at])) {
                    isThere[row + at / count] = false;
                }
            }
            row += block.size();
        }
    }
    return withoutMissing(labels, std::move(columns), isThere);
}

}  // namespace voxkiln
