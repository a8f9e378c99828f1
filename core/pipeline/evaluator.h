#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/pipeline/graph.h"
#include "core/pipeline/step_cost.h"
#include "core/volume/column_table.h"

namespace voxkiln {

struct MemoryBudget {
    std::uint64_t device = 0;       ///< tiles, scratch and the step cache
    std::uint64_t host = 0;         ///< stages between barriers; what does not fit goes to a temporary file
    double cacheShare = 0.25;       ///< of `device`, for the steps that a preview keeps; from 0 to 0.75
    bool limitsReadCaches = false;  ///< to half of `host`, because the user has set the budget

    /// 80% of the device's memory and half of RAM, each capped by `limit` (--memory). A device that shares
    /// host memory shares one budget between the two.
    static MemoryBudget forDevice(const DeviceInfo& device, std::optional<std::uint64_t> limit = {});
    /// One for each of devices that work together. Those that share host memory split that one budget, and
    /// `host` is the same in all and counts once.
    static std::vector<MemoryBudget> forDevices(std::span<const DeviceInfo> devices,
                                                std::optional<std::uint64_t> limit = {});
};

/// A number that a step measured before it ran, such as Otsu's threshold.
struct MeasuredValue {
    std::string step;  ///< its id
    Box over;
    std::string name;
    double value = 0;
};

/// What happened during one evaluation.
struct Report {
    std::vector<std::string> notices;  ///< such as clipping, a sentence each
    std::vector<MeasuredValue> measured;
    bool estimated = false;  ///< statistics came from the box and its margin alone
    std::int64_t tiles = 0;
    std::int64_t stepsComputed = 0;  ///< counts each box of each step that no cache served
    /// By step id, for the steps that a preview computed.
    std::map<std::string, StepCost> stepCosts;

    /// Those that it does not have yet.
    void addNotices(const std::vector<std::string>& more);
    /// The notices and counts of another job.
    void add(const Report& other);
};

struct Evaluation {
    Volume volume;      ///< for a volume result
    ColumnTable table;  ///< for a table result
    Report report;
};

enum class Accuracy {
    Exact,
    /// Statistics that are not yet known, and would be slow to measure, are taken from the box and its
    /// margin. Report::estimated says whether that happened; if so, ask again with Exact.
    QuickFirst,
};

/// Computes boxes of a node, in tiles that fit the budget. The same box has the same bits from
/// all calls, under any budget. One thread at a time may use it. After an exception it stays usable.
class Evaluator {
public:
    struct Device {
        Context& context;
        MemoryBudget budget;
    };

    Evaluator(Context& context, MemoryBudget budget);
    /// The devices take tiles from one queue. The first alone makes previews, measures and sweeps, and its
    /// budget gives the host's. If one fails, the job does.
    explicit Evaluator(const std::vector<Device>& devices);
    ~Evaluator();
    Evaluator(const Evaluator&) = delete;
    Evaluator& operator=(const Evaluator&) = delete;

    /// Streams `box` of a volume into `sink`, whose indices count from the box's corner.
    Report run(const Node& node, const Box& box, Sink& sink, const JobControl& control = {});
    /// Streams the table that measures `box`.
    Report tabulate(const Node& node, const Box& box, const RowSink& sink, const JobControl& control = {});
    /// `box` of a volume in host memory, or the table that measures `box`.
    Evaluation evaluate(const Node& node, const Box& box, const JobControl& control = {});
    /// As evaluate, for tuning: it keeps each step's result with a spare margin, so that the next call
    /// recomputes only what changed, and it prefers a slower kernel to waiting for the compiler.
    Evaluation preview(const Node& node, const Box& box, Accuracy accuracy, const JobControl& control = {});

    /// What a step must find before it can be bound. The last few answers are remembered.
    Found answer(const Inquiry& inquiry, const JobControl& control = {});
    /// For a Graph. It is valid as long as this is.
    Finder finder(const JobControl& control = {}) {
        return [this, control](const Inquiry& inquiry) { return answer(inquiry, control); };
    }

    /// Computes the steps that several of these results are made from, and keeps them on the host as far as
    /// there is room. Later calls read them, until this is called again.
    Report share(const std::vector<const Node*>& results, const JobControl& control = {});

    /// How many tiles each device has computed, in all calls so far.
    std::vector<std::int64_t> tilesByDevice() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// All frames of a volume as arrays on the device, for sources that are there already. It keeps to the
/// device's memory and to no smaller budget.
Report evaluateOnDevice(Context& context, const Node& node, std::vector<DeviceArray>& frames,
                        const JobControl& control);

}  // namespace voxkiln
