#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/pipeline/node.h"
#include "core/pipeline/pipeline.h"
#include "core/volume/source.h"

namespace voxkiln {

/// Opens a file that a step names.
using SourceResolver = std::function<std::shared_ptr<const Source>(const std::string& name)>;

/// A step cannot run as it stands. what() names the step; cause() is the rest.
class StepError : public UsageError {
public:
    StepError(std::size_t step, const std::string& stepName, const Problem& problem)
        : UsageError(problem.in(stepName)), step_(step), causeStart_(stepName.size() + 2) {}

    std::size_t step() const { return step_; }
    std::string cause() const { return what() + causeStart_; }
    Problem withoutStepName() const {
        return {problem().cause.substr(causeStart_), problem().remedy, problem().alternative};
    }

private:
    std::size_t step_;
    std::size_t causeStart_;
};

/// A pipeline bound to a source, with every shape, type and placement known. Needs no device and reads no
/// voxel, except through a Finder.
class Graph {
public:
    /// Throws StepError, or the FileError of a file that a step names.
    Graph(const Registry& registry, const Pipeline& pipeline, std::shared_ptr<const Source> source,
          const SourceResolver& resolver = {}, const Finder& finder = {});

    const Node& source() const { return *source_; }
    /// The result of the step at `index`. For a disabled step, its input.
    const Node& step(std::size_t index) const { return *steps_.at(index); }
    /// The result of the last enabled step, or the source if there is none.
    const Node& result() const { return *result_; }
    /// The index of the step with this id. Throws UsageError if there is none.
    std::size_t indexOf(const std::string& id) const;
    /// The first inquiry that the finder has left open, or null. Once it is answered, bind the steps again.
    std::shared_ptr<const Inquiry> awaited() const;
    /// Those that a step joins, with their names as ids.
    const std::vector<NodePointer>& tiles() const { return tiles_; }
    /// The source's own, as far as they hold for these steps.
    std::vector<std::string> sourceNotices() const;
    /// Such as a narrowed type, or a step that the result does not use.
    const std::vector<std::string>& notices() const { return notices_; }
    /// The same, for a run that writes further results.
    std::vector<std::string> noticesWith(const std::vector<const Node*>& others) const;

private:
    std::shared_ptr<const Node> source_;
    std::shared_ptr<const Node> result_;
    std::vector<std::shared_ptr<const Node>> steps_;
    std::vector<NodePointer> tiles_;
    std::vector<std::string> ids_;
    std::vector<std::string> stepNotices_;
    std::vector<std::string> notices_;
};

/// The channel of a source that this one is made from, or the first if there are several.
std::int64_t sourceChannelOf(const Node& node, std::int64_t channel);

/// `pipeline` with its result converted to `dtype`: inside the last step if it can be, else by an added step.
Pipeline withResultType(const Registry& registry, Pipeline pipeline, DType dtype);

}  // namespace voxkiln
