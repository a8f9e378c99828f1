#include "gui/model/tools/corrections.h"

#include "core/ops/engine/grids.h"
#include "gui/model/preview/slice_pair.h"

namespace voxkiln {

/// The selected channel if it holds labels, and else the first that is shown and does.
std::optional<Corrections::Target> Corrections::target() const {
    const Node* shown = document_.shownNode();
    if (shown == nullptr) {
        return {};
    }
    const Node& labels = picturedNode(*shown);
    std::optional<Target> found;
    for (const auto& [ofSource, own] :
         ResultChannels(labels, *document_.workingSteps()).toDraw(display_.ownChannelsToRead(), 0)) {
        if (labels.info.content[own] == Content::Labels && (!found || ofSource == display_.frame().c)) {
            found = {&labels, own, ofSource};
        }
    }
    // A file that a step names has no place in the pipeline to be corrected at.
    return labels.source && labels.id != kSourceId ? std::nullopt : found;
}

std::optional<double> Corrections::labelAt(const Index3& voxel, Axis normal) const {
    const std::optional<Target> of = target();
    if (!of) {
        return {};
    }
    const SlicePair pair(normal, pictures_.slices[normal].picture(), previewer_.preview());
    return of->labels->source ? pair.before(of->sourceChannel, toVector(voxel))
                              : pair.after(of->sourceChannel, toVector(voxel));
}

std::optional<Index3> Corrections::objectInSight(const LineOfSight& line) const {
    const std::optional<Target> of = target();
    const auto& preview = previewer_.preview();
    const auto& picture = pictures_.volumeInSight().picture();
    std::optional<Vector3> met;
    if (of && preview && preview->channels.contains(of->sourceChannel)) {
        met = line.firstObjectIn(preview->channels.at(of->sourceChannel).volume);
    } else if (of && of->labels->source && picture && picture->channels.contains(of->sourceChannel)) {
        met = line.firstObjectIn(picture->channels.at(of->sourceChannel).volume);
    }
    return met ? std::optional(nearestVoxel(*met)) : std::nullopt;
}

void Corrections::add(Marking correction) {
    const std::optional<Target> of = target();
    if (!of) {
        return;
    }
    const Shape& shape = of->labels->info.shape;
    correction.t = shape.t > 1 ? std::optional(std::min(display_.frame().t, shape.t - 1)) : std::nullopt;
    correction.c = shape.c > 1 ? std::optional(of->channel) : std::nullopt;
    const std::string id = of->labels->id;
    const std::string stack = document_.source()->fingerprint();
    const bool showsEarlierStep = document_.shownStep() && document_.shownNode() == of->labels;
    const std::vector<Step>& steps = document_.pipeline().steps;
    const auto corrects = [&](std::size_t index) {
        if (index >= steps.size() || !steps[index].enabled || steps[index].operation != "correct_objects") {
            return false;
        }
        const std::string madeFor = settingFor(steps[index], "made_for", 0);
        return madeFor == stack || madeFor.empty();
    };
    std::size_t index = id == kSourceId ? 0 : document_.workingSteps()->indexOf(id);
    index += id == kSourceId || corrects(index) ? 0 : 1;
    const bool exists = corrects(index) && (steps[index].id == id || steps[index].input.empty());
    Step step = exists ? steps[index] : Step{.operation = "correct_objects"};
    std::string& edits = step.settings["edits"];
    edits += (edits.empty() ? "" : "; ") + formatMarkings({correction});
    step.settings["made_for"] = stack;
    exists ? editor_.replace(index, step) : editor_.insertAfter(id, step);
    if (showsEarlierStep) {
        document_.showStep(index);
    }
}

}  // namespace voxkiln
