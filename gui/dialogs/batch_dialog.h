#pragma once

#include <QStringList>

class QWidget;

namespace voxkiln {

class Document;
class Exporter;
class WindowMemory;

/// Runs the present steps on many stacks, starting with `files`. Returns at once.
void showBatch(QWidget& parent, const Document& document, Exporter& exporter, WindowMemory& memory,
               const QStringList& files);

}  // namespace voxkiln
