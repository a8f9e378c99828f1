#include "core/ops/align/drift_tracker.h"

#include <cmath>
#include <set>
#include <utility>

#include "core/ops/align/match.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// Time points are matched with one anchor for as long as they resemble it, so that errors do not add up.
class DriftTracker {
public:
    DriftTracker(const Inspection& inspection, const VolumeInfo& stack, std::int64_t channel)
        : inspection_(inspection),
          stack_(stack),
          channel_(channel),
          scales_(Scales::forPair(excerptAt(0), excerptAt(0), true)),
          steps_(stack.shape.t) {}

    std::vector<DriftStep> track() {
        for (std::int64_t t = 1; t < stack_.shape.t; ++t) {
            place(t);
            inspection_.reportDone(static_cast<double>(t) / static_cast<double>(stack_.shape.t - 1));
        }
        bridgeGaps();
        // Where the first time point is of no use, a later one has served in its place.
        if (!used_.empty()) {
            steps_[*used_.begin()].quality = 1;
        }
        return steps_;
    }

private:
    Excerpt excerptAt(std::int64_t t) const { return Excerpt::of(stack_, {0, {t, channel_}}); }

    bool matches(std::int64_t t, const Pyramid& moving, std::int64_t reference) {
        if (std::exchange(heldTime_, reference) != reference) {
            held_.clear();
            held_ = buildPyramid(inspection_, excerptAt(reference), scales_, Role::Fixed);
        }
        const Placement fromReference = translation(steps_[reference].offset);
        const std::optional<Match> match =
            findMatch(inspection_.context, held_, moving, scales_,
                      {.guess = translation(steps_[lastMatched_].offset).after(fromReference.inverse()),
                       .reach = reachWithin(stack_, 0.5)});
        if (match) {
            steps_[t] = {match->toMoving.apply(steps_[reference].offset), match->quality};
        }
        return match.has_value();
    }

    /// Whether the anchor has changed or left the field too much to serve further.
    bool hasFaded(std::int64_t t) const {
        const Vector3 farthest = reachWithin(stack_, 0.3);
        return steps_[t].quality < 0.7 * firstQuality_ || std::ranges::any_of(kAxes, [&](Axis axis) {
                   return std::abs(steps_[t].offset[axis] - steps_[anchor_].offset[axis]) > farthest[axis];
               });
    }

    void setAnchor(std::int64_t t) {
        anchor_ = t;
        firstQuality_ = 0;
    }

    void place(std::int64_t t) {
        const Pyramid moving = buildPyramid(inspection_, excerptAt(t), scales_, Role::Moving);
        steps_[t].offset = steps_[lastMatched_].offset;
        // After a break, the way back to the time points before it is always tried first.
        std::vector<std::int64_t> references;
        for (const std::int64_t reference : {beforeBreak_.value_or(anchor_), anchor_, lastMatched_, t - 1}) {
            if (std::ranges::count(references, reference) == 0) {
                references.push_back(reference);
            }
        }
        const auto used = std::ranges::find_if(
            references, [&](std::int64_t reference) { return matches(t, moving, reference); });
        if (used == references.end()) {
            return;
        }
        if (*used == 0) {
            steps_.front().quality = 1;
        }
        if (*used == beforeBreak_) {
            beforeBreak_.reset();
        } else if (!steps_[*used].quality && *used != anchor_ && steps_.front().quality) {
            beforeBreak_ = lastMatched_;
        }
        if (*used != anchor_) {
            setAnchor(*used);
        }
        firstQuality_ = std::max(firstQuality_, steps_[t].quality.value_or(0));
        // One poor time point must not become the anchor.
        if (lastMatched_ != anchor_ && hasFaded(t) && hasFaded(lastMatched_)) {
            setAnchor(steps_[t].quality >= steps_[lastMatched_].quality ? t : lastMatched_);
        }
        lastMatched_ = t;
        used_.insert(*used);
    }

    /// What has matched nothing lies on the line between its neighbours.
    void bridgeGaps() {
        std::int64_t before = 0;
        for (std::int64_t t = 1; t < stack_.shape.t; ++t) {
            if (!steps_[t].quality && !used_.contains(t)) {
                continue;
            }
            for (std::int64_t gap = before + 1; gap < t; ++gap) {
                for (const Axis axis : kAxes) {
                    steps_[gap].offset[axis] =
                        std::lerp(steps_[before].offset[axis], steps_[t].offset[axis],
                                  static_cast<double>(gap - before) / static_cast<double>(t - before));
                }
            }
            before = t;
        }
    }

    const Inspection& inspection_;
    const VolumeInfo& stack_;
    std::int64_t channel_;
    Scales scales_;
    std::vector<DriftStep> steps_;
    std::int64_t anchor_ = 0;
    double firstQuality_ = 0;  ///< the best that the anchor has given
    std::int64_t lastMatched_ = 0;
    std::optional<std::int64_t> beforeBreak_;
    std::set<std::int64_t> used_;  ///< as references
    std::int64_t heldTime_ = -1;
    Pyramid held_;
};

}  // namespace

std::vector<DriftStep> trackDrift(const Inspection& inspection, const VolumeInfo& stack,
                                  std::int64_t channel) {
    return DriftTracker(inspection, stack, channel).track();
}

}  // namespace voxkiln
