#pragma once

#include "app/python/native/job.h"
#include "core/jobs/export.h"
#include "core/jobs/step_files.h"

namespace voxkiln::python {

using SourcePointer = std::shared_ptr<const Source>;

const Registry& builtInOperations();

/// Steps bound to their inputs, and the work that can be done with them.
class BoundPipeline {
public:
    /// Steps name each of `arrays` by its key, as they would a file. `crop` is as for --crop, or empty.
    BoundPipeline(Pipeline pipeline, SourcePointer source, std::map<std::string, SourcePointer> arrays,
                  std::string crop);

    const Node& result() const { return graph_.result(); }
    VolumeInfo resultInfo() const { return result().info.cropped(box_); }
    std::vector<std::string> notices() const;

    /// Whether a step has yet to find its shifts. Until find() has run, the result's size is a guess.
    bool awaitsShifts() const { return graph_.awaited() != nullptr; }
    Outcome find(SharedDevice& device, const JobControl& control);

    Outcome evaluate(SharedDevice& device, const JobControl& control) const;
    Outcome keepOnDevice(const std::shared_ptr<SharedDevice>& device, const JobControl& control) const;
    Outcome resolve(SharedDevice& device, const JobControl& control);
    /// Throws what write() would throw before it starts.
    void checkWrite(const ExportRequest& request) const { checkExport(result(), completed(request)); }
    /// `device` may be null if there is no step.
    Outcome write(SharedDevice* device, const ExportRequest& request, const JobControl& control) const;

private:
    SourceResolver resolver();
    Box wantedBox() const;
    ExportRequest completed(ExportRequest request) const;

    Pipeline pipeline_;
    std::map<std::string, SourcePointer> arrays_;
    StepFiles files_;
    Graph graph_;
    std::string crop_;
    Box box_;
};

/// A box of a resolution level, in slabs between which it can be cancelled.
Volume readBox(const Source& source, const Box& box, int level, const JobControl& control);

}  // namespace voxkiln::python
