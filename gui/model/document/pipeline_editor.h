#pragma once

#include <functional>

#include "gui/model/document/step_settings.h"

namespace voxkiln {

class Document;
struct Node;
struct Preset;

/// The edits that a user can make to a document's pipeline. All need an open stack.
class PipelineEditor {
public:
    /// The range of a node's voxels, as far as they have been seen.
    using ValuesOf = std::function<Interval(const Node&)>;

    PipelineEditor(Document& document, ValuesOf valuesOf, std::function<std::int64_t()> selectedChannel)
        : document_(document), valuesOf_(std::move(valuesOf)), selectedChannel_(std::move(selectedChannel)) {}

    void append(const Operation& operation);
    void append(const Preset& preset);
    /// After the step with this id, or after the source. Steps that took that one's stack take the new one's.
    void insertAfter(const std::string& id, Step added);
    void replace(std::size_t index, const Step& step);
    /// The copy comes right after the step.
    void duplicate(std::size_t index);
    void remove(std::size_t index);
    void removeAll();
    /// `to` is the step's index afterwards.
    void move(std::size_t from, std::size_t to);
    /// To the settings of a new step.
    void reset(std::size_t index);
    void setEnabled(std::size_t index, bool enabled);
    void setInput(std::size_t index, const std::string& input);
    /// An empty `text` resets the setting.
    void setSetting(std::size_t index, const Parameter& parameter, const std::string& text);
    void removeChannelOverrides(std::size_t index);

    StepSurroundings surroundings(std::size_t index) const;

private:
    void edit(const std::function<void(std::vector<Step>&)>& change);
    void redirect(Step& step, const std::string& from, const std::string& to) const;

    Document& document_;
    ValuesOf valuesOf_;
    std::function<std::int64_t()> selectedChannel_;
};

}  // namespace voxkiln
