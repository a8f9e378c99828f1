#include "tests/bench/description.h"

#include <nlohmann/json.hpp>

namespace voxkiln::bench {

std::string describe(const DeviceInfo& device, const std::vector<Workload>& rows) {
    constexpr std::array kInputNames{"random", "sparse_mask", "dense_mask", "layers", "product"};
    nlohmann::json described{{"device",
                              {{"name", device.name},
                               {"driver", device.driverVersion},
                               {"kind", deviceKindName(device.kind)},
                               {"platform", device.platform},
                               {"index", device.indexInPlatform}}}};
    for (const Workload& row : rows) {
        described["rows"].push_back({{"name", row.name},
                                     {"step", row.step},
                                     {"shape", row.size},
                                     {"dtype", dtypeName(row.dtype)},
                                     {"input", kInputNames.at(static_cast<std::size_t>(row.input))},
                                     {"like", row.like},
                                     {"same_work", row.isSameWork}});
    }
    return described.dump();
}

}  // namespace voxkiln::bench
