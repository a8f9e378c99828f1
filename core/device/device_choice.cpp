#include "core/device/device_choice.h"

#include <map>
#include <tuple>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLargestGputoolsFile = 1 << 20;

DeviceInfo usable(const DeviceInfo& device) {
    if (!device.unusableBecause.empty()) {
        throw DeviceError("the device " + quote(device.name) + " cannot be used: " + device.unusableBecause);
    }
    return device;
}

DeviceChoice byNumber(const DeviceList& list, const std::string& text, const std::string& origin) {
    const auto number = parseInteger(trim(text));
    if (!number || *number < 0 || *number >= std::ssize(list.devices)) {
        throw UsageError(origin + " " + quote(text) + " names no device; give a number from 0 to " +
                         std::to_string(list.devices.size() - 1) + ", as 'voxkiln devices' lists them");
    }
    return {usable(list.devices[*number]), origin};
}

/// gputools reads "key = value" or "key: value" lines, with comments.
std::map<std::string, std::string> parseGputoolsFile(const std::string& text) {
    std::map<std::string, std::string> settings;
    for (const std::string& line : split(text, '\n')) {
        const std::string_view code = std::string_view(line).substr(0, line.find_first_of("#;"));
        if (const auto sign = code.find_first_of("=:"); sign != std::string_view::npos) {
            settings[lowercase(trim(code.substr(0, sign)))] = trim(code.substr(sign + 1));
        }
    }
    return settings;
}

std::tuple<int, std::uint64_t, std::uint64_t> merit(const DeviceInfo& device) {
    // Compute units don't compare across makers, but a card with memory of its own beats an integrated one.
    const int tier = device.kind == DeviceKind::Gpu   ? (device.sharesHostMemory ? 2 : 3)
                     : device.kind == DeviceKind::Cpu ? 1
                                                      : 0;
    return {tier, device.memoryBytes, std::uint64_t{device.computeUnits} * device.clockMHz};
}

const DeviceInfo* best(const std::vector<const DeviceInfo*>& candidates) {
    const DeviceInfo* chosen = nullptr;
    for (const DeviceInfo* device : candidates) {
        if (device->unusableBecause.empty() && (chosen == nullptr || merit(*device) > merit(*chosen))) {
            chosen = device;
        }
    }
    return chosen;
}

/// gputools' settings belong to another program, so one that fits nothing here is passed over with a notice.
std::optional<DeviceChoice> byGputools(const DeviceList& list, const DeviceWishes& wishes,
                                       std::vector<std::string>& notices) {
    const auto file = parseGputoolsFile(wishes.gputoolsFile.value_or(""));
    std::string origin;
    bool malformed = false;
    const auto setting = [&](const std::string& key) -> std::optional<std::int64_t> {
        std::optional<std::string> text;
        if (file.contains(key)) {
            text = file.at(key);
            origin = "~/.gputools";
        } else if (wishes.gputoolsVariable && (text = wishes.gputoolsVariable("gputools_" + key))) {
            origin = origin.empty() ? "gputools_" + key : origin;
        } else {
            return {};
        }
        const std::string word = lowercase(trim(*text));
        const std::optional<std::int64_t> number = word == "true"    ? 1
                                                   : word == "false" ? 0
                                                                     : parseInteger(word);
        malformed = malformed || !number;
        return number;
    };
    const auto platform = setting("id_platform");
    const auto index = setting("id_device");
    const auto useGpu = setting("use_gpu");
    if (origin.empty()) {
        return {};
    }

    // As in gputools, id_device counts the platform's devices of the wanted kind, and -1 means the best.
    const bool picksIndex = index.value_or(-1) >= 0;
    const auto ofKind = [&](DeviceKind kind) {
        std::vector<const DeviceInfo*> found;
        for (const DeviceInfo& device : list.devices) {
            if (device.kind == kind &&
                device.platform == platform.value_or(picksIndex ? 0 : device.platform)) {
                found.push_back(&device);
            }
        }
        return found;
    };
    auto candidates = ofKind(useGpu.value_or(1) != 0 ? DeviceKind::Gpu : DeviceKind::Cpu);
    if (candidates.empty() && !useGpu) {
        candidates = ofKind(DeviceKind::Cpu);
    }
    if (picksIndex) {
        candidates =
            *index < std::ssize(candidates) ? std::vector{candidates[*index]} : decltype(candidates){};
    }
    if (const DeviceInfo* chosen = best(candidates); chosen != nullptr && !malformed) {
        return DeviceChoice{*chosen, origin};
    }
    notices.push_back("The settings in " + origin + " name no usable device.");
    return {};
}

}  // namespace

DeviceWishes DeviceWishes::fromSystem() {
    DeviceWishes wishes{.environment = environmentVariable("VOXKILN_DEVICE"),
                        .gputoolsVariable = environmentVariable};
    const std::filesystem::path home = homeDirectory();
    std::error_code ignored;
    if (!home.empty() && std::filesystem::is_regular_file(home / ".gputools", ignored)) {
        wishes.gputoolsFile = readTextFile(home / ".gputools", kLargestGputoolsFile);
    }
    return wishes;
}

DeviceChoice chooseDevice(const DeviceList& list, const DeviceWishes& wishes) {
    std::vector<const DeviceInfo*> all;
    all.reserve(list.devices.size());
    for (const DeviceInfo& device : list.devices) {
        all.push_back(&device);
    }
    const DeviceInfo* fallback = best(all);
    if (fallback == nullptr) {
        throw DeviceError("no usable OpenCL device was found; " + missingDriverAdvice());
    }
    if (wishes.option) {
        return byNumber(list, *wishes.option, "--device");
    }
    if (wishes.environment) {
        return byNumber(list, *wishes.environment, "VOXKILN_DEVICE");
    }
    std::vector<std::string> notices;
    if (wishes.preference) {
        for (const DeviceInfo& device : list.devices) {
            if (device.id == *wishes.preference && device.unusableBecause.empty()) {
                return {device, "the saved preference"};
            }
        }
        notices.push_back("The saved device " + quote(*wishes.preference) + " is not available.");
    }
    DeviceChoice choice =
        byGputools(list, wishes, notices)
            .value_or(DeviceChoice{*fallback, "the best " + deviceKindName(fallback->kind)});
    if (!notices.empty()) {
        choice.notice = join(notices, " ") + " Using " + choice.device.name + ".";
    }
    return choice;
}

}  // namespace voxkiln
