#pragma once

#include <map>

#include "core/base/job_control.h"
#include "core/pipeline/measurements.h"
#include "core/pipeline/tiling.h"

namespace voxkiln {

/// The device flags that say whether a step has clipped a value, by node key.
using ClipFlags = std::map<std::string, DeviceBuffer>;

/// Computes a box tile by tile. While one tile's kernels run, the next is read and the one before is written.
class TileRunner {
public:
    /// What outlives one box.
    struct Surroundings {
        Context& context;
        std::uint64_t budget;
        const JobControl& control;
        Stages& stages;
        const Measurements& measurements;
        StepCache& cache;
        ClipFlags& clipFlags;
        /// Hears of progress in voxels, which add up to those of each box that is asked for.
        std::function<void(double voxels)> onProgress;
        /// Waits for the device around each step, which would slow a stream down.
        bool timesSteps = false;
    };

    explicit TileRunner(Surroundings surroundings) : with_(std::move(surroundings)) {}

    /// The sink's indices count from the box's corner. With `caching`, steps are taken from the cache and
    /// kept.
    void write(const NodeFrame& of, const Box3& box, Sink& sink, Frame sinkFrame, bool caching);
    /// Shows `visit` each tile on the device.
    void scan(const NodeFrame& of, const Box3& box, const std::function<void(const DeviceArray&)>& visit);
    /// What Task::survey finds in `box`.
    Table survey(const NodeFrame& of, const Box3& box, bool caching);

    /// From now on, estimable steps see the box and a margin only.
    void startEstimating() { estimates_ = true; }
    bool hasEstimated() const { return hasEstimated_; }
    Plan::Shortcuts shortcuts(bool caching = false) const;

    std::int64_t tiles() const { return tiles_; }
    std::int64_t stepsComputed() const { return stepsComputed_; }
    const std::map<std::string, double>& stepSeconds() const { return stepSeconds_; }

private:
    struct Request;
    struct Loaded;

    Request writing(const NodeFrame& of, const Box3& box, Sink& sink, Frame sinkFrame) const;
    Store onHost(const NodeFrame& of, const Box3& box, bool caching, double& progress);
    bool isServedByCache(const Request& request) const;
    Sweep sweepOver(const NodeFrame& of, const Box3& box, bool caching, double progress);
    void retrying(Sweep& sweep, const std::function<void(Sweep&)>& work);
    void sweepWhatMust(Request& request, bool afterFailure);
    Tiling stageUntilEfficient(Request& request);
    void stream(Request request);
    void pump(const Request& request, std::span<const Box3> tiles, std::size_t& done);
    Plan planFor(const Request& request, const Box3& tile) const;
    Loaded load(Plan plan, const Loaded& previous) const;
    void copyOverlaps(const Loaded& loaded, const Loaded& previous) const;
    DeviceArray compute(const Loaded& loaded, const Box3& tile, bool caching);
    DeviceArray runStep(const NodeFrame& of, const Tile& work);
    DeviceArray fetch(const NodeFrame& of, const Box3& box);
    std::any& memoOf(const NodeFrame& of);
    Patch gather(const Plan::Input& input, const std::vector<Patch>& patches) const;
    DeviceBuffer clipFlagFor(const NodeFrame& of, DType input) const;

    Surroundings with_;
    bool estimates_ = false;
    bool hasEstimated_ = false;
    std::int64_t tiles_ = 0;
    std::int64_t stepsComputed_ = 0;
    std::map<std::string, double> stepSeconds_;
    std::map<const Node*, std::pair<Frame, std::any>> memos_;
};

}  // namespace voxkiln
