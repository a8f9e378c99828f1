#pragma once

#include "gui/model/jobs/export_plan.h"

class QWidget;

namespace voxkiln {

class Exporter;
class ExportForecaster;
class WindowMemory;

/// Returns at once. The result must be one that can be exported.
void showExport(QWidget& parent, const Document& document, Exporter& exporter,
                const ExportForecaster& forecaster, WindowMemory& memory, ExportRegion region);

}  // namespace voxkiln
