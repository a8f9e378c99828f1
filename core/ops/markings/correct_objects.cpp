#include "core/ops/markings/correct_objects.h"

#include <numeric>

#include "core/base/text.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/markings/stroke.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

constexpr std::array<MarkingKind, 6> kCorrections{
    {{"delete", 1, 1}, {"merge", 2}, {"split", 2, 2}, {"paint"}, {"add"}, {"erase"}}};

/// Where to cut, given an object's cross-sections from one point to the other: at its neck, or else halfway.
double placeOfCut(const std::vector<double>& sections) {
    constexpr double kWidestNeck = 0.9;  // of the thinner part
    double best = kWidestNeck;
    double cut = 0.5;
    for (auto at = sections.begin() + 1; at + 1 < sections.end(); ++at) {
        const double thinner =
            std::min(*std::max_element(sections.begin(), at), *std::max_element(at + 1, sections.end()));
        if (*at < best * thinner) {
            best = *at / thinner;
            const double bend = at[-1] - 2 * *at + at[1];
            const double between = bend > 0 ? std::clamp((at[-1] - at[1]) / (2 * bend), -0.5, 0.5) : 0;
            cut = (static_cast<double>(at - sections.begin()) + between) /
                  static_cast<double>(sections.size() - 1);
        }
    }
    return cut;
}

/// The labels of one frame. A correction touches few voxels, so it is made on the host.
class Corrector {
public:
    Corrector(const Sweep& sweep, const Store& labels, const Vector3& steps)
        : sweep_(sweep), labels_(labels), steps_(steps) {
        forEachObject(sweep, Field::of(sweep, labels), {},
                      [&](const TalliedObject& object) { bounds_[object.label] = object.bounds; });
    }

    /// Returns the first of its points that lacks the object which it needs. Nothing is changed then.
    std::optional<std::size_t> apply(const Marking& edit, const Stroke& stroke) {
        std::vector<std::uint32_t> objects;
        const std::size_t needed = edit.word == "add" || edit.word == "erase" ? 0
                                   : edit.word == "paint"                     ? 1
                                                                              : edit.points.size();
        for (std::size_t point = 0; point < needed; ++point) {
            objects.push_back(labelOfVoxel(stroke.voxel(point)));
            if (objects.back() == 0) {
                return point;
            }
        }
        if (edit.word == "delete") {
            renumber(objects[0], 0);
        } else if (edit.word == "merge") {
            // By position again, since an object may be named twice.
            for (std::size_t point = 1; point < needed; ++point) {
                renumber(labelOfVoxel(stroke.voxel(point)), objects[0]);
            }
        } else if (edit.word == "split") {
            if (objects[0] == objects[1] && stroke.voxel(0) != stroke.voxel(1)) {
                cut(objects[0], stroke.voxel(0), stroke.voxel(1));
            }
        } else {
            paint(stroke, edit.word == "erase" ? 0 : edit.word == "add" ? unusedLabel() : objects[0]);
        }
        return {};
    }

private:
    using PieceVisit = std::function<void(const Box3&, std::span<std::uint32_t>)>;

    std::uint32_t labelOfVoxel(const Index3& voxel) const {
        const Box3 box = Box3::at(voxel, {1, 1, 1});
        return sweep_.box.contains(box) ? labels_.read(box).voxels<std::uint32_t>().front() : 0;
    }

    /// Deleted objects keep their numbers, so that none passes to another.
    std::uint32_t unusedLabel() const {
        const std::uint32_t highest = bounds_.empty() ? 0 : bounds_.rbegin()->first;
        if (highest == std::numeric_limits<std::uint32_t>::max()) {
            throw UsageError("no label is left for a new object; put a filter_objects step before it");
        }
        return highest + 1;
    }

    void extend(std::uint32_t label, const Box3& box) {
        Box3& bounds = bounds_.try_emplace(label, box).first->second;
        bounds = hull(bounds, box);
    }

    void visit(const Box3& box, bool changes, const PieceVisit& work) const {
        constexpr std::int64_t kPieceVoxels = 1 << 18;
        for (const Box3& piece : box.empty() ? std::vector<Box3>() : splitIntoRuns(box, kPieceVoxels)) {
            sweep_.advance(0);
            Volume voxels = labels_.read(piece);
            work(piece, voxels.voxels<std::uint32_t>());
            if (changes) {
                labels_.write(piece, voxels.bytes());
            }
        }
    }

    void renumber(std::uint32_t from, std::uint32_t to) {
        visit(bounds_.at(from), true,
              [&](const Box3&, std::span<std::uint32_t> voxels) { std::ranges::replace(voxels, from, to); });
        extend(to, bounds_.at(from));
    }

    /// It leaves other objects as they are, unless it erases.
    void paint(const Stroke& stroke, std::uint32_t label) {
        const Box3 box = intersection(stroke.bounds(), sweep_.box);
        visit(box, true, [&](const Box3& piece, std::span<std::uint32_t> voxels) {
            stroke.forEachVoxel(piece, [&](const Index3& at) {
                std::uint32_t& voxel =
                    voxels[offsetOf(Box3::at(at, {}).relativeTo(piece).begin(), piece.size())];
                voxel = label == 0 || voxel == 0 ? label : voxel;
            });
        });
        if (!box.empty()) {
            extend(label, box);
        }
    }

    /// By a plane across the line between the two voxels. The part at `to` gets a new label.
    void cut(std::uint32_t label, const Index3& from, const Index3& to) {
        Vector3 slope{};
        double squaredLength = 0;
        for (const Axis axis : kAxes) {
            slope[axis] = static_cast<double>(to[axis] - from[axis]) * steps_[axis] * steps_[axis];
            squaredLength += slope[axis] * static_cast<double>(to[axis] - from[axis]);
        }
        const auto forEachOwn = [&](bool changes, const auto& use) {
            visit(bounds_.at(label), changes, [&](const Box3& piece, std::span<std::uint32_t> voxels) {
                auto voxel = voxels.begin();
                forEachVoxelOf(piece, [&](const Index3& at) {
                    if (std::uint32_t& own = *voxel++; own == label) {
                        double along = 0;
                        for (const Axis axis : kAxes) {
                            along += slope[axis] * static_cast<double>(at[axis] - from[axis]);
                        }
                        use(own, along / squaredLength);
                    }
                });
            });
        };
        // Sections that were thinner than a voxel would alternate between full and empty.
        const double thickness = std::max({std::abs(slope[kZ]), std::abs(slope[kY]), std::abs(slope[kX])});
        const double last = std::clamp(std::floor(squaredLength / thickness + 1e-6), 1.0, 256.0);
        std::vector<double> sections(static_cast<std::size_t>(last) + 1);
        forEachOwn(false, [&](std::uint32_t&, double along) {
            const double place = along * last;
            for (const double section : {std::floor(place), std::floor(place) + 1}) {
                if (section >= 0 && section <= last) {
                    sections[static_cast<std::size_t>(section)] += 1 - std::abs(place - section);
                }
            }
        });
        const double place = placeOfCut(sections) + 1e-9;
        const std::uint32_t fresh = unusedLabel();
        forEachOwn(true, [&](std::uint32_t& voxel, double along) { voxel = along > place ? fresh : label; });
        extend(fresh, bounds_.at(label));
    }

    const Sweep& sweep_;
    Store labels_;
    Vector3 steps_;
    std::map<std::uint32_t, Box3> bounds_;  ///< each holds its object, and may be larger
};

struct Corrections {
    std::vector<Marking> edits;
    Placement source;
    VolumeInfo stack;

    Store operator()(Sweep& sweep) const {
        sweep.passes = 2;
        Store labels = stored(sweep, labelsOf(sweep, sweep.inputs.front()));
        std::optional<Corrector> corrector;
        for (std::size_t index = 0; index < edits.size(); ++index) {
            const Marking& edit = edits[index];
            if (!edit.isIn(sweep.frame)) {
                continue;
            }
            Corrector& own =
                corrector ? *corrector : corrector.emplace(sweep, labels, stack.placement.steps());
            const std::optional<std::size_t> lost = own.apply(edit, Stroke(edit, source, stack.placement));
            // An estimate sees only a part of the stack.
            if (lost && sweep.box == Box3::of(stack.shape.space)) {
                sweep.context.tell("Correction " + std::to_string(index + 1) + " (" + edit.word +
                                   ") finds no object at z,y,x " + formatPoint(edit.points[*lost]) +
                                   (edit.t ? " of time point " + std::to_string(*edit.t) : "") +
                                   ", and is left out.");
            }
        }
        return labels;
    }
};

Task prepareCorrectObjects(const Arguments& arguments) {
    const VolumeInfo& stack = arguments.input();
    // A step with channels= has passed the other channels on as the images that they were.
    if (arguments.content() == Content::Intensity && !arguments.isTyped("channels") &&
        std::ranges::any_of(arguments.wholeInput().content.list(stack.shape.c), isDiscrete)) {
        return conversionTask(stack, arguments.resultType(stack.dtype));
    }
    Corrections corrections{{}, arguments.source().info().placement, stack};
    if (isMadeForAnotherStack(arguments)) {
        arguments.tell("the corrections were made for another stack, and are left out.");
    } else {
        corrections.edits = markingsOf(arguments, "edits");
    }
    return wholeStackTask(arguments, {.takes = Content::Labels, .arrays = 2, .sweep = corrections});
}

double correctedBlocks(double z, double y, double x) {
    const double label = known::numberedBlocks(z, y, x);
    return label == 1 ? 0 : label == 3 ? 2 : label == 4 && y > 5 ? known::kBlocks + 1 : label;
}

}  // namespace

Operation correctObjectsOperation() {
    return {
        .name = "correct_objects",
        .label = "Correct objects",
        .family = "Segment",
        .help = "Deletes, merges, splits and repaints the labelled objects that you point at.",
        .footprint = Footprint::Whole,
        .parameters = {{.name = "edits",
                        .label = "Corrections",
                        .help = "In the order in which they are made, such as 'delete 12,40,33; merge "
                                "9,20,20 9,20,31'. There are delete, merge, split, paint, add and erase.",
                        .kind = ParameterKind::Text,
                        .check = [](const Value& text) { parseMarkings(formatValue(text), kCorrections); },
                        .holdsMarkings = true},
                       madeForParameter()},
        .prepare = prepareCorrectObjects,
        .knownAnswer = {"edits='delete 4,6,4; merge 4,6,14 4,6,24; split 4,4,34 4,7,34'",
                        known::numberedBlocks, correctedBlocks}};
}

}  // namespace voxkiln
