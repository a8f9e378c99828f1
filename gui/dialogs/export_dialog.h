#pragma once

#include "gui/model/jobs/export_plan.h"

class QWidget;

namespace voxkiln {

class WindowMemory;

/// Returns at once. The result must be one that can be exported.
void showExport(QWidget& parent, Workspace& workspace, WindowMemory& memory, ExportRegion region);

}  // namespace voxkiln
