#include "gui/model/document/pipeline_editor.h"

#include <algorithm>

#include "core/pipeline/presets.h"
#include "gui/model/document/document.h"

namespace voxkiln {
namespace {

/// Also avoids an id that a step still refers to, or the new step would silently stand in for a removed one.
std::string unusedId(const std::vector<Step>& steps, const std::string& stem) {
    for (int number = 1;; ++number) {
        std::string id = number == 1 ? stem : stem + std::to_string(number);
        const auto mentionsId = [&](const Step& step) {
            return step.id == id || step.input == id ||
                   std::ranges::any_of(step.settings,
                                       [&](const auto& setting) { return setting.second == id; });
        };
        if (std::ranges::none_of(steps, mentionsId)) {
            return id;
        }
    }
}

std::vector<Step>::iterator placeOf(std::vector<Step>& steps, std::size_t index) {
    return steps.begin() + static_cast<std::ptrdiff_t>(index);
}

}  // namespace

void PipelineEditor::edit(const std::function<void(std::vector<Step>&)>& change) {
    Pipeline pipeline = document_.pipeline();
    change(pipeline.steps);
    document_.setPipeline(std::move(pipeline));
}

void PipelineEditor::append(const Operation& operation) {
    edit([&](std::vector<Step>& steps) {
        Step step = proposedStep(operation, surroundings(steps.size()));
        step.id = unusedId(steps, operation.name);
        steps.push_back(std::move(step));
    });
}

void PipelineEditor::append(const Preset& preset) {
    edit([&](std::vector<Step>& steps) {
        const VolumeInfo& input = document_.inputOf(steps.size()).info;
        std::map<std::string, std::string> ids;
        for (Step& step : presetPipeline(document_.registry(), preset, input).steps) {
            for (const auto& [old, fresh] : ids) {
                redirect(step, old, fresh);
            }
            const std::string named = std::exchange(step.id, unusedId(steps, step.operation));
            if (!named.empty()) {
                ids[named] = step.id;
            }
            steps.push_back(std::move(step));
        }
    });
}

void PipelineEditor::redirect(Step& step, const std::string& from, const std::string& to) const {
    step.input = step.input == from ? to : step.input;
    for (auto& [key, value] : step.settings) {
        const Parameter* parameter =
            document_.registry().get(step.operation).findParameter(SettingKey::parse(key).name);
        value = parameter != nullptr && parameter->kind == ParameterKind::Input && value == from ? to : value;
    }
}

void PipelineEditor::insertAfter(const std::string& id, Step added) {
    edit([&](std::vector<Step>& steps) {
        const auto earlier = std::ranges::find(steps, id, &Step::id);
        const auto place = earlier == steps.end() ? steps.begin() : std::next(earlier);
        added.id = unusedId(steps, added.operation);
        if (earlier != steps.end() &&
            document_.registry().get(added.operation).result == ResultKind::Volume) {
            std::for_each(place, steps.end(), [&](Step& later) { redirect(later, id, added.id); });
        }
        steps.insert(place, added);
    });
}

void PipelineEditor::replace(std::size_t index, const Step& step) {
    edit([&](std::vector<Step>& steps) { steps.at(index) = step; });
}

void PipelineEditor::duplicate(std::size_t index) {
    edit([&](std::vector<Step>& steps) {
        Step copy = steps.at(index);
        copy.id = unusedId(steps, copy.operation);
        steps.insert(placeOf(steps, index + 1), std::move(copy));
    });
}

void PipelineEditor::remove(std::size_t index) {
    edit([&](std::vector<Step>& steps) { steps.erase(placeOf(steps, index)); });
}

void PipelineEditor::removeAll() {
    edit([](std::vector<Step>& steps) { steps.clear(); });
}

void PipelineEditor::move(std::size_t from, std::size_t to) {
    edit([&](std::vector<Step>& steps) {
        Step moved = std::move(steps.at(from));
        steps.erase(placeOf(steps, from));
        steps.insert(placeOf(steps, std::min(to, steps.size())), std::move(moved));
    });
}

void PipelineEditor::reset(std::size_t index) {
    edit([&](std::vector<Step>& steps) {
        Step& step = steps.at(index);
        step.settings = proposedStep(document_.registry().get(step.operation), surroundings(index)).settings;
    });
}

void PipelineEditor::setEnabled(std::size_t index, bool enabled) {
    edit([&](std::vector<Step>& steps) { steps.at(index).enabled = enabled; });
}

void PipelineEditor::setInput(std::size_t index, const std::string& input) {
    edit([&](std::vector<Step>& steps) { steps.at(index).input = input; });
}

void PipelineEditor::setSetting(std::size_t index, const Parameter& parameter, const std::string& text) {
    edit([&](std::vector<Step>& steps) {
        Step& step = steps.at(index);
        step =
            withSetting(document_.registry().get(step.operation), step, parameter, text, surroundings(index));
    });
}

void PipelineEditor::removeChannelOverrides(std::size_t index) {
    edit([&](std::vector<Step>& steps) {
        std::erase_if(steps.at(index).settings, [](const auto& setting) {
            return SettingKey::parse(setting.first).channel.has_value();
        });
    });
}

StepSurroundings PipelineEditor::surroundings(std::size_t index) const {
    const Node& input = document_.inputOf(index);
    StepSurroundings result{input.info,
                            valuesOf_(input),
                            {{ResultKind::Volume, {std::string(kSourceId)}}},
                            std::min(selectedChannel_(), input.info.shape.c - 1)};
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
        const Step& step = document_.pipeline().steps[earlier];
        result.earlierResults[document_.registry().get(step.operation).resultWith(step.settings)].push_back(
            step.id);
    }
    return result;
}

}  // namespace voxkiln
