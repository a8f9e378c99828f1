#include "core/pipeline/evaluator.h"

#include <algorithm>

#include "core/base/platform.h"
#include "core/device/memory_pool.h"
#include "core/pipeline/job.h"
#include "core/pipeline/shared_steps.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

std::uint64_t cacheBytes(const MemoryBudget& budget) {
    if (!(budget.cacheShare >= 0 && budget.cacheShare <= 0.75)) {
        throw UsageError("the preview's cache may take from 0 to 75% of the memory");
    }
    return static_cast<std::uint64_t>(static_cast<double>(budget.device) * budget.cacheShare);
}

void requireInside(const Node& node, const Box& box) {
    if (box.empty() || !Box::of(node.info.shape).contains(box)) {
        throw UsageError("the box " + formatBox(box.space) +
                         " is empty or passes the edge of the result, which is " +
                         formatSize(node.info.shape.space));
    }
}

Evaluation evaluateInMemory(EvaluatorMemory& memory, const JobOrder& order) {
    requireInside(order.node, order.box);
    if (order.node.kind != ResultKind::Volume) {
        Evaluation result;
        result.report = tabulateBox(memory, order, [&](const Table& block) { result.table.append(block); });
        return result;
    }
    const Volume volume(order.node.info.cropped(order.box));
    MemorySink sink(volume);
    return {.volume = volume, .report = writeBox(memory, order, sink)};
}

}  // namespace

void Report::addNotices(const std::vector<std::string>& more) {
    for (const std::string& notice : more) {
        if (std::ranges::count(notices, notice) == 0) {
            notices.push_back(notice);
        }
    }
}

void Report::add(const Report& other) {
    addNotices(other.notices);
    tiles += other.tiles;
    stepsComputed += other.stepsComputed;
}

MemoryBudget MemoryBudget::forDevice(const DeviceInfo& device, std::optional<std::uint64_t> limit) {
    return forDevices({&device, 1}, limit).front();
}

std::vector<MemoryBudget> MemoryBudget::forDevices(std::span<const DeviceInfo> devices,
                                                   std::optional<std::uint64_t> limit) {
    const std::uint64_t cap = limit.value_or(~std::uint64_t{0});
    const std::uint64_t ram = std::min(usableMemory() / 2, cap);
    const auto sharing =
        static_cast<std::uint64_t>(std::ranges::count(devices, true, &DeviceInfo::sharesHostMemory));
    std::uint64_t host = ram;
    std::vector<MemoryBudget> budgets;
    for (const DeviceInfo& device : devices) {
        std::uint64_t bytes = std::min(device.memoryBytes / 5 * 4, cap);
        if (device.sharesHostMemory) {
            bytes = std::min(bytes, ram / 4 * 3) / std::max<std::uint64_t>(sharing, 1);
            host -= bytes;
        }
        budgets.push_back({bytes});
    }
    for (MemoryBudget& budget : budgets) {
        budget.host = host;
        budget.limitsReadCaches = limit.has_value();
    }
    return budgets;
}

struct Evaluator::State {
    EvaluatorMemory memory;
};

Evaluator::Evaluator(Context& context, MemoryBudget budget)
    : Evaluator(std::vector<Device>{{context, budget}}) {}

Evaluator::Evaluator(const std::vector<Device>& devices) : state_(std::make_unique<State>()) {
    if (devices.empty()) {
        throw UsageError("an evaluator needs a device");
    }
    std::vector<Station>& stations = state_->memory.stations;
    for (const Device& device : devices) {
        if (std::ranges::any_of(stations,
                                [&](const Station& had) { return &had.context == &device.context; })) {
            throw UsageError("an evaluator cannot use one context twice");
        }
        stations.push_back({device.context, device.budget, StepCache(cacheBytes(device.budget))});
    }
}

Evaluator::~Evaluator() {
    for (Station& station : state_->memory.stations) {
        station.cache.clear();
        try {
            station.context.memory().trim();
        } catch (const Error&) {
            continue;  // a lost device holds no memory
        }
    }
}

Report Evaluator::run(const Node& node, const Box& box, Sink& sink, const JobControl& control) {
    if (node.kind != ResultKind::Volume) {
        throw UsageError(node.name + " makes a table, not a volume");
    }
    requireInside(node, box);
    return writeBox(state_->memory, {node, box, control, {}}, sink);
}

Report Evaluator::tabulate(const Node& node, const Box& box, const RowSink& sink, const JobControl& control) {
    if (node.kind == ResultKind::Volume) {
        throw UsageError(node.name + " makes a volume, not a table");
    }
    requireInside(node, box);
    return tabulateBox(state_->memory, {node, box, control, {}}, sink);
}

Evaluation Evaluator::evaluate(const Node& node, const Box& box, const JobControl& control) {
    return evaluateInMemory(state_->memory, {node, box, control, {}});
}

Evaluation Evaluator::preview(const Node& node, const Box& box, Accuracy accuracy,
                              const JobControl& control) {
    return evaluateInMemory(state_->memory, {node, box, control, accuracy});
}

Found Evaluator::answer(const Inquiry& inquiry, const JobControl& control) {
    return answerInquiry(state_->memory, inquiry, control);
}

Report Evaluator::share(const std::vector<const Node*>& results, const JobControl& control) {
    return keepSharedSteps(state_->memory, results, control);
}

Report evaluateOnDevice(Context& context, const Node& node, std::vector<DeviceArray>& frames,
                        const JobControl& control) {
    if (node.kind != ResultKind::Volume) {
        throw UsageError(node.name + " makes a table, not a volume");
    }
    // Not by an Evaluator, which would give the pool's blocks back, and so slow down the next call.
    EvaluatorMemory memory;
    memory.stations.push_back({context,
                               {context.device().memoryBytes, MemoryBudget::forDevice(context.device()).host},
                               StepCache(0)});
    return keepBox(memory, {node, Box::of(node.info.shape), control, {}}, frames);
}

std::vector<std::int64_t> Evaluator::tilesByDevice() const {
    std::vector<std::int64_t> tiles;
    tiles.reserve(state_->memory.stations.size());
    for (const Station& station : state_->memory.stations) {
        tiles.push_back(station.tiles);
    }
    return tiles;
}

}  // namespace voxkiln
