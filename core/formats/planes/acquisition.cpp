#include "core/formats/planes/acquisition.h"

#include <algorithm>
#include <cmath>

#include "core/formats/acquisition/stated_times.h"

namespace voxkiln {

void FolderAcquisition::add(const TiffStack& part, std::int64_t place) {
    const FileContents& own = part.contents;
    if (place == 0) {
        first_ = own;
    }
    if (own.recorded != first_.recorded) {
        first_.recorded = {};
    }
    if (place == files_.z - 1 && place > 0 && first_.world && own.world &&
        own.world->fromSource.rows[kZ][3] < first_.world->fromSource.rows[kZ][3] &&
        own.shape.space[kZ] == 1) {
        first_.world->fromSource.rows[kZ][kZ] = -1;
    }
    if (place < files_.c * files_.z && place % files_.z == 0) {
        std::ranges::copy(own.optics.list(own.shape.c), std::back_inserter(optics_));
        std::ranges::copy(own.content.list(own.shape.c), std::back_inserter(content_));
    }
    for (std::int64_t t = 0; t < own.shape.t && place % (files_.c * files_.z) == 0; ++t) {
        const bool isKnown = t == 0 || own.timing.isKnown();
        stamps_.push_back(isKnown ? part.date.value_or(NAN) + own.timing.secondsAt(t) : NAN);
    }
}

void FolderAcquisition::addTo(FileContents& contents) const {
    contents.spacingWithoutUnit = first_.spacingWithoutUnit;
    contents.world = first_.world;
    contents.timing = files_.t == 1 ? first_.timing : statedTiming(stamps_, first_.timing.interval);
    contents.optics = PerChannel(optics_);
    contents.content = PerChannel(content_);
    // A region counts in the indices of its own file.
    const auto isOfSomeFrames = [](const Recorded::Part& part) { return part.t || part.c; };
    if (files_.z == 1 && std::ranges::none_of(first_.recorded.parts, isOfSomeFrames)) {
        contents.recorded = first_.recorded;
    }
}

}  // namespace voxkiln
