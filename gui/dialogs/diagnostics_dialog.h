#pragma once

class QWidget;

namespace voxkiln {

class Diagnostics;

/// Returns at once. `diagnostics` outlives the dialog, so that closing it never waits for a compiler.
void showDiagnostics(QWidget& parent, Diagnostics& diagnostics);

}  // namespace voxkiln
