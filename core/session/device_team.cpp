#include "core/session/device_team.h"

#include "core/base/text.h"

namespace voxkiln {

DeviceTeam::DeviceTeam(const std::vector<DeviceInfo>& devices, const ComputeSettings& settings,
                       const std::vector<MemoryBudget>& budgets) {
    const std::vector<MemoryBudget> shares = budgets.empty() ? settings.budgetsFor(devices) : budgets;
    std::vector<Evaluator::Device> opened;
    for (const DeviceInfo& device : devices) {
        try {
            settings.applyTo(contexts_.emplace_back(device));
        } catch (const DeviceError& error) {
            throw DeviceError("cannot open device " + std::to_string(device.number) + " (" + device.name +
                              "): " + error.what());
        }
        opened.push_back({contexts_.back(), shares.at(opened.size())});
    }
    evaluator_ = std::make_unique<Evaluator>(opened);
}

std::vector<std::string> DeviceTeam::tally() const {
    if (contexts_.size() < 2) {
        return {};
    }
    std::vector<std::string> counts;
    for (const std::int64_t tiles : evaluator_->tilesByDevice()) {
        counts.push_back(std::to_string(tiles) + " on device " +
                         std::to_string(contexts_[counts.size()].device().number));
    }
    return {"Tiles computed: " + join(counts, ", ") + "."};
}

}  // namespace voxkiln
