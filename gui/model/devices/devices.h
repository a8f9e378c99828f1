#pragma once

#include <QObject>
#include <optional>

#include "core/device/device_choice.h"
#include "gui/model/support/saved_preferences.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

/// Such as "0: GeForce RTX 4070 (GPU, 12 GiB)".
std::string describeDevice(const DeviceInfo& device);

/// The OpenCL devices, and which of them is in use. Looks for them in the background, since loading a
/// driver can take seconds.
class Devices : public QObject {
    Q_OBJECT

public:
    explicit Devices(const SavedPreferences& preferences);

    bool isSearching() const { return worker_.busy(); }
    const DeviceList& list() const { return list_; }
    /// Nothing while searching, or if no device can be used.
    const std::optional<DeviceChoice>& choice() const { return choice_; }
    /// Why there is no device, or what else the user should know about the choice.
    const std::string& notice() const { return notice_; }

    bool environmentOverridesPreference() const { return wishes_.environment.has_value(); }
    const ComputeSettings& settings() const { return preferences_.get().compute; }

signals:
    /// The device, or its settings.
    void changed();

private:
    void choose();

    const SavedPreferences& preferences_;
    DeviceList list_;
    DeviceWishes wishes_;
    std::optional<DeviceChoice> choice_;
    std::string notice_;
    Worker worker_;
};

}  // namespace voxkiln
