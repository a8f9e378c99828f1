#include "gui/model/devices/devices.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

std::string describeDevice(const DeviceInfo& device) {
    return std::to_string(device.number) + ": " + device.name + " (" + deviceKindName(device.kind) + ", " +
           formatBytes(device.memoryBytes) + ")";
}

Devices::Devices(const SavedPreferences& preferences)
    : preferences_(preferences), worker_([this](const std::string& message) {
          notice_ = message;
          emit changed();
      }) {
    connect(&preferences, &SavedPreferences::changed, this, [this] {
        if (!isSearching()) {
            choose();
        }
    });
    worker_.replace([this](const Worker::Link&) {
        return [this, list = discoverDevices(), wishes = DeviceWishes::fromSystem()] {
            list_ = list;
            wishes_ = wishes;
            choose();
        };
    });
}

void Devices::choose() {
    wishes_.preference = preferences_.get().device;
    wishes_.morePreferred = preferences_.get().moreDevices;
    try {
        choice_ = chooseDevice(list_, wishes_);
        notice_ = choice_->notice.empty() ? preferences_.problem() : choice_->notice;
    } catch (const Error& error) {
        choice_.reset();
        notice_ = inAppTerms(error);
    }
    emit changed();
}

}  // namespace voxkiln
