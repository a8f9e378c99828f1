#include "gui/model/document/history.h"

#include <QScopedValueRollback>
#include <algorithm>

namespace voxkiln {
namespace {

std::string describeEdit(const Registry& registry, const std::vector<Step>& before,
                         const std::vector<Step>& after) {
    const auto labelOf = [&](const Step& step) { return registry.get(step.operation).label; };
    const auto [old, fresh] = std::ranges::mismatch(before, after);
    if (after.size() == before.size() + 1 && std::equal(old, before.end(), fresh + 1)) {
        return "Add " + labelOf(*fresh);
    }
    if (before.size() == after.size() + 1 && std::equal(fresh, after.end(), old + 1)) {
        return "Remove " + labelOf(*old);
    }
    if (before.size() == after.size() && old->id == fresh->id &&
        std::equal(old + 1, before.end(), fresh + 1)) {
        const char* verb = old->enabled == fresh->enabled ? "Change "
                           : fresh->enabled               ? "Turn On "
                                                          : "Turn Off ";
        return verb + labelOf(*fresh);
    }
    return std::ranges::is_permutation(before, after) ? "Move Step" : "Change Steps";
}

}  // namespace

History::History(Document& document) : document_(document), pipeline_(document.pipeline()) {
    connect(&document, &Document::pipelineChanged, this, &History::notePipeline);
    connect(&document, &Document::sourceChanged, this, &History::forgetWhatIsOutdated);
    connect(&document, &Document::corrected, this, &History::noteCorrection);
    connect(&document, &Document::cropEdited, this,
            [this](const Box3& before) { record("Change Crop", before, document_.crop()); });
}

void History::clear() {
    past_.clear();
    future_.clear();
    endGesture();
    emit changed();
}

void History::notePipeline() {
    if (pipeline_ != document_.pipeline()) {
        const Pipeline before = std::exchange(pipeline_, document_.pipeline());
        record(describeEdit(document_.registry(), before.steps, pipeline_.steps), before, pipeline_);
    }
}

void History::noteCorrection(const OpenOptions& before) {
    endGesture();
    future_.clear();
    past_.push_back({"Change Stack Properties", Correction{before, document_.openOptions()}});
    emit changed();
}

void History::forgetWhatIsOutdated() {
    const SourceChange difference = document_.sourceChange();
    for (std::vector<Change>* changes : {&past_, &future_}) {
        std::erase_if(*changes, [&](const Change& change) {
            return (std::holds_alternative<Box3>(change.otherSide) &&
                    difference != SourceChange::Description) ||
                   (std::holds_alternative<Correction>(change.otherSide) &&
                    difference == SourceChange::OtherStack);
        });
    }
    endGesture();
    emit changed();
}

template <class Value>
void History::record(const std::string& label, const Value& before, const Value& after) {
    if (travelling_) {
        return;
    }
    future_.clear();
    if (gesture_ != Gesture::Recorded || !std::holds_alternative<Value>(past_.back().otherSide)) {
        past_.push_back({label, before});
        gesture_ = gesture_ == Gesture::None ? Gesture::None : Gesture::Recorded;
    } else if (std::get<Value>(past_.back().otherSide) == after) {
        // The drag is back where it began.
        past_.pop_back();
        gesture_ = Gesture::Started;
    }
    emit changed();
}

void History::travel(std::vector<Change>& from, std::vector<Change>& to) {
    if (from.empty()) {
        return;
    }
    // An undo in the middle of a drag leaves the rest of the drag as a change of its own.
    gesture_ = gesture_ == Gesture::None ? Gesture::None : Gesture::Started;
    const Change change = std::move(from.back());
    from.pop_back();
    const QScopedValueRollback notAnEdit(travelling_, true);
    if (const auto* crop = std::get_if<Box3>(&change.otherSide)) {
        to.push_back({change.label, document_.crop()});
        document_.setCrop(*crop);
    } else if (const auto* correction = std::get_if<Correction>(&change.otherSide)) {
        to.push_back({change.label, Correction{correction->present, correction->toRestore}});
        document_.restoreCorrections(correction->toRestore);
    } else {
        to.push_back({change.label, document_.pipeline()});
        document_.setPipeline(std::get<Pipeline>(change.otherSide));
    }
    emit changed();
}

}  // namespace voxkiln
