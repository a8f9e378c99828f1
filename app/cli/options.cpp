#include "app/cli/options.h"

#include <limits>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/units.h"
#include "core/session/preferences.h"

namespace voxkiln {
namespace {

Spacing parseSpacing(const std::string& text) {
    const std::vector<std::string> parts = split(text, ',');
    const auto malformed = [&] {
        return UsageError(
            "--spacing " + quote(text) +
            " must be three sizes above 0, z,y,x in micrometres, such as 2,0.5,0.5 (? for unknown)");
    };
    if (parts.size() != kAxes.size()) {
        throw malformed();
    }
    Spacing spacing;
    for (const Axis axis : kAxes) {
        const std::string& part = parts[axis];
        const Quantity size = Quantity::parse(part, "um");
        spacing[axis] = toMicrometres(size.number, size.unit);
        if (part.starts_with('-') || (!spacing[axis] && part != "?")) {
            throw malformed();
        }
    }
    return spacing;
}

Properties parseProperties(const std::vector<std::string>& settings) {
    Properties properties;
    for (const std::string& setting : settings) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string::npos) {
            throw UsageError("--set " + quote(setting) + " must be KEY=VALUE, such as emission=520nm");
        }
        const std::string key = lowercase(trim(setting.substr(0, equals)));
        if (!properties.emplace(key, setting.substr(equals + 1)).second) {
            throw UsageError("--set names " + quote(key) +
                             " twice; for one channel, write it as in emission@1");
        }
    }
    return properties;
}

}  // namespace

OpenOptions openOptionsOf(const InputOptions& options) {
    const std::int64_t series = parseInteger(options.series.value_or("0")).value_or(-1);
    if (series < 0 || series > std::numeric_limits<int>::max()) {
        throw UsageError("--series " + quote(options.series.value_or("")) + " must be a whole number from 0");
    }
    OpenOptions open{static_cast<int>(series), options.axes};
    open.reach = options.allowOutsideFiles ? Reach::Anywhere : Reach::OwnFolder;
    open.allowGaps = options.allowGaps;
    open.mayFetch = true;
    if (options.spacing) {
        open.spacing = parseSpacing(*options.spacing);
    }
    open.pages = trim(options.pages.value_or(""));
    if (options.pages && open.pages.empty()) {
        throw UsageError("--pages needs counts, such as Z=5,C=2");
    }
    open.properties = parseProperties(options.properties);
    return open;
}

std::shared_ptr<const Source> openInput(const InputOptions& options) {
    return openSource(pathFromUtf8(options.file), openOptionsOf(options));
}

DeviceChoice chooseDeviceFor(const DeviceList& list, const std::optional<std::string>& option) {
    DeviceWishes wishes = DeviceWishes::fromSystem();
    wishes.option = option;
    // A damaged preferences file should not stand in the way of a stronger wish.
    if (!wishes.option && !wishes.environment) {
        const Preferences saved = loadPreferences(preferencesPath());
        wishes.preference = saved.device;
        wishes.morePreferred = saved.moreDevices;
    }
    return chooseDevice(list, wishes);
}

}  // namespace voxkiln
