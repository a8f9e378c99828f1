#include "core/device/device_choice.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/quirks.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLargestGputoolsFile = 1 << 20;

DeviceInfo usable(const DeviceInfo& device) {
    if (!device.unusableBecause.empty()) {
        throw DeviceError("the device " + quote(device.name) + " cannot be used: " + device.unusableBecause);
    }
    return device;
}

DeviceChoice byNumbers(const DeviceList& list, const std::string& text, const std::string& origin) {
    std::vector<DeviceInfo> devices;
    for (const std::string& part : split(text, ',')) {
        const auto number = parseInteger(part);
        if (!number || *number < 0 || *number >= std::ssize(list.devices)) {
            throw UsageError(origin + " " + quote(text) +
                                 (part == trim(text) ? "" : " has " + quote(part) + ", which") +
                                 " names no device; give a number from 0 to " +
                                 std::to_string(list.devices.size() - 1) + ", or several with commas between",
                             Remedy::ChooseDevice);
        }
        if (std::ranges::count(devices, *number, &DeviceInfo::number) > 0) {
            throw UsageError(origin + " " + quote(text) + " names device " + std::to_string(*number) +
                             " twice");
        }
        devices.push_back(usable(list.devices[*number]));
    }
    return {devices.at(0), origin, {}, {devices.begin() + 1, devices.end()}};
}

const DeviceInfo* savedDevice(const DeviceList& list, const std::string& id,
                              std::vector<std::string>& notices) {
    for (const DeviceInfo& device : list.devices) {
        if (device.id == id && device.unusableBecause.empty()) {
            return &device;
        }
    }
    notices.push_back("The saved device " + quote(id) + " is not available.");
    return nullptr;
}

/// gputools reads "key = value" or "key: value" lines, with comments.
std::map<std::string, std::string> parseGputoolsFile(std::string text, std::vector<std::string>& notices) {
    const std::vector<std::string> keys{"id_platform", "id_device", "use_gpu"};
    std::ranges::replace(text, '\r', '\n');
    std::map<std::string, std::string> settings;
    std::string firstSlip;
    for (const std::string& line : split(text, '\n')) {
        const std::string_view code = trim(std::string_view(line).substr(0, line.find_first_of("#;")));
        if (code.empty() || code.starts_with('[')) {
            continue;
        }
        const auto sign = code.find_first_of("=:");
        const std::string key = lowercase(trim(code.substr(0, sign)));
        std::string slip;
        if (sign == std::string_view::npos) {
            slip = "the line " + quote(code) + ", which has no '='.";
        } else if (std::ranges::count(keys, key) == 0) {
            const std::string advice = suggest(key, keys);
            slip = "the unknown key " + quote(key) + "; " + advice + (advice.ends_with('?') ? "" : ".");
        } else {
            settings[key] = trim(code.substr(sign + 1));
        }
        firstSlip = firstSlip.empty() ? slip : firstSlip;
    }
    if (!firstSlip.empty()) {
        notices.push_back("~/.gputools has " + firstSlip);
    }
    return settings;
}

std::optional<std::int64_t> gputoolsNumber(std::string_view text) {
    if (text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'')) {
        text = text.substr(1, text.size() - 2);
    }
    const std::string word = lowercase(trim(text));
    const double number = word == "true" || word == "yes"   ? 1
                          : word == "false" || word == "no" ? 0
                                                            : parseNumber(word).value_or(0.5);
    const bool isWhole = number == std::floor(number) && std::abs(number) < 1e9;
    return isWhole ? std::optional(static_cast<std::int64_t>(number)) : std::nullopt;
}

std::tuple<int, std::uint64_t, std::uint64_t> merit(const DeviceInfo& device) {
    // Compute units don't compare across makers, but a card with memory of its own beats an integrated one.
    const bool isNative = !isTranslationLayer(device);
    const int tier = device.kind == DeviceKind::Gpu   ? (!isNative                 ? 2
                                                         : device.sharesHostMemory ? 3
                                                                                   : 4)
                     : device.kind == DeviceKind::Cpu ? (isNative ? 1 : 0)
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
    if (!wishes.gputoolsProblem.empty()) {
        notices.push_back("~/.gputools was passed over: " + wishes.gputoolsProblem + ".");
    }
    const auto file = parseGputoolsFile(wishes.gputoolsFile.value_or(""), notices);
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
        const std::optional<std::int64_t> number = gputoolsNumber(trim(*text));
        if (!number) {
            malformed = true;
            notices.push_back((file.contains(key) ? "In ~/.gputools, " : "The variable gputools_") + key +
                              " is " + quote(*text) + ", not a whole number.");
        }
        return number;
    };
    const auto platform = setting("id_platform");
    const auto index = setting("id_device");
    const auto useGpu = setting("use_gpu");
    if (origin.empty() || malformed) {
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
    if (const DeviceInfo* chosen = best(candidates); chosen != nullptr) {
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
        try {
            wishes.gputoolsFile = readTextFile(home / ".gputools", kLargestGputoolsFile);
        } catch (const FileError& error) {
            wishes.gputoolsProblem = error.what();
        }
    }
    return wishes;
}

std::vector<DeviceInfo> DeviceChoice::all() const {
    std::vector<DeviceInfo> devices{device};
    devices.insert(devices.end(), others.begin(), others.end());
    return devices;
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
        return byNumbers(list, *wishes.option, "--device");
    }
    if (wishes.environment) {
        return byNumbers(list, *wishes.environment, "VOXKILN_DEVICE");
    }
    std::vector<std::string> notices;
    const DeviceInfo* saved = wishes.preference ? savedDevice(list, *wishes.preference, notices) : nullptr;
    DeviceChoice choice =
        saved != nullptr
            ? DeviceChoice{*saved, "the saved preference"}
            : byGputools(list, wishes, notices)
                  .value_or(DeviceChoice{*fallback, "the best " + deviceKindName(fallback->kind)});
    std::vector<std::string> names{choice.device.name};
    for (const std::string& id : wishes.morePreferred) {
        const DeviceInfo* other = savedDevice(list, id, notices);
        if (other != nullptr && std::ranges::count(choice.all(), id, &DeviceInfo::id) == 0) {
            choice.others.push_back(*other);
            names.push_back(other->name);
        }
    }
    if (!notices.empty()) {
        choice.notice = join(notices, " ") + " Using " + join(names, " and ") + ".";
    }
    return choice;
}

}  // namespace voxkiln
