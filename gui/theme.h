#pragma once

#include "core/session/preferences.h"

class QStyle;

namespace voxkiln {

/// The same on every system. The caller owns it.
QStyle* makeStyle();
/// Recolours all windows, also those that are open.
void applyTheme(Theme theme);

}  // namespace voxkiln
