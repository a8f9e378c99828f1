#pragma once

#include <QStringList>

class QWidget;

namespace voxkiln {

class WindowMemory;
class Workspace;

/// Runs the present steps on many stacks, starting with `files`. Returns at once.
void showBatch(QWidget& parent, Workspace& workspace, WindowMemory& memory, const QStringList& files);

}  // namespace voxkiln
