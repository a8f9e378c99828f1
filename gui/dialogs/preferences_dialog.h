#pragma once

class QWidget;

namespace voxkiln {

class Devices;
class SavedPreferences;

/// Returns at once. `devices` must have finished its search.
void showPreferences(QWidget& parent, SavedPreferences& saved, const Devices& devices);

}  // namespace voxkiln
