#include <algorithm>
#include <exception>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/json_output.h"
#include "core/base/text.h"
#include "core/device/verdict_files.h"

namespace voxkiln {
namespace {

using FormatLists = std::vector<std::vector<std::string>>;

/// One device that will not open must not hide the others.
FormatLists imageFormatsOf(const DeviceList& list) {
    FormatLists formats;
    for (const DeviceInfo& device : list.devices) {
        try {
            formats.push_back(imageFormats(device));
        } catch (const DeviceError& error) {
            printMessage(error.what());
            formats.emplace_back();
        }
    }
    return formats;
}

std::string describe(const DeviceInfo& device, const std::vector<std::string>& formats) {
    std::vector<std::vector<std::string>> rows{
        {"Vendor", device.vendor},
        {"Driver", device.driverVersion + ", " + device.openclVersion},
        {"Compute units",
         std::to_string(device.computeUnits) + " at " + std::to_string(device.clockMHz) + " MHz"},
        {"Memory",
         formatBytes(device.memoryBytes) + (device.sharesHostMemory ? ", shared with the host" : "")},
        {"Largest buffer", formatBytes(device.largestAllocation)},
        {"Local memory", formatBytes(device.localMemoryBytes)},
        {"Largest work group", std::to_string(device.largestWorkGroup)},
        {"Double precision", device.hasDoubles ? "yes" : "no"},
        {"3D images",
         device.hasImages ? "up to " + std::to_string(device.largestImage3d) + " a side" : "no"}};
    constexpr std::ptrdiff_t kFormatsPerLine = 5;
    for (auto first = formats.begin(); first != formats.end();) {
        const auto last = first + std::min(kFormatsPerLine, formats.end() - first);
        rows.push_back({first == formats.begin() ? "Image formats" : "", join({first, last}, ", ")});
        first = last;
    }
    if (!device.unusableBecause.empty()) {
        rows.push_back({"Cannot be used", device.unusableBecause});
    }
    for (const std::string& account : kernelsSetAside(device)) {
        rows.push_back({"Set aside", account});
    }
    return "  Device " + std::to_string(device.number) + ": " + device.name + " (" +
           deviceKindName(device.kind) + ")\n" + formatColumns(rows, "    ");
}

std::string describe(const DeviceList& list, const FormatLists& formats,
                     const std::optional<DeviceChoice>& choice) {
    std::string text;
    for (int platform = 0; platform < std::ssize(list.platforms); ++platform) {
        text += "Platform " + list.platforms[platform].name + ": " + list.platforms[platform].version + "\n";
        for (std::size_t i = 0; i < list.devices.size(); ++i) {
            text += list.devices[i].platform == platform ? describe(list.devices[i], formats[i]) : "";
        }
    }
    if (choice) {
        text += "\nUsing device " + std::to_string(choice->device.number) + " (" + choice->device.name +
                "), decided by " + choice->decidedBy + ".\n";
        for (const DeviceInfo& other : choice->others) {
            text += "Exports also use device " + std::to_string(other.number) + " (" + other.name + ").\n";
        }
    }
    return text;
}

}  // namespace

void execute(const DevicesCommand& command) {
    const DeviceList list = discoverDevices();
    std::optional<DeviceChoice> choice;
    std::string notice;
    // The list is printed even if no device can be chosen, because it shows what to choose from.
    std::exception_ptr badWish;
    try {
        choice = chooseDeviceFor(list, command.device);
        notice = choice->notice;
    } catch (const DeviceError& nothingUsable) {
        notice = nothingUsable.what();
    } catch (const Error&) {
        badWish = std::current_exception();
    }
    const FormatLists formats = imageFormatsOf(list);
    printResult(command.json ? devicesJson(list, formats, choice) : describe(list, formats, choice));
    if (badWish) {
        std::rethrow_exception(badWish);
    }
    if (!notice.empty()) {
        printMessage(notice.c_str());
    }
}

}  // namespace voxkiln
