#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/side_task.h"
#include "core/device/device_info.h"
#include "core/ops/registry.h"
#include "core/pipeline/graph.h"

namespace voxkiln {

/// Runs steps on a tiny stack before they are needed, so that their programs are compiled and tried by then.
/// Drivers compile one program at a time, so helpers do that side by side, at the lowest priority. What has
/// been rehearsed once on a device is not rehearsed again.
class Rehearsals {
public:
    Rehearsals(const Registry& registry, DeviceInfo device);
    /// Does not wait for the helpers.
    ~Rehearsals();
    Rehearsals(const Rehearsals&) = delete;
    Rehearsals& operator=(const Rehearsals&) = delete;

    /// For the voxel types that cameras have.
    void addPresets();
    /// Before all others. The first step that is new is left to the caller, who is about to run it.
    void addSteps(const Pipeline& pipeline, const Graph& graph);

    bool isBusy() const;

private:
    struct Queue;

    void startHelpers();

    const Registry& registry_;
    DeviceInfo device_;
    std::shared_ptr<Queue> queue_;
    std::vector<std::unique_ptr<SideTask<void>>> helpers_;
};

inline constexpr const char* kRehearsalService = "rehearse";

/// In the helper. The lines of the request are the id of a device, the voxel type, the content, three voxel
/// sizes and the steps.
std::string serveRehearsal(const std::string& request);

}  // namespace voxkiln
