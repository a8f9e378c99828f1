#pragma once

class QWidget;

namespace voxkiln {

class Exporter;

/// Lists what has become of each file of a batch, and keeps up while it runs. Returns at once.
void showBatchOutcomes(QWidget& parent, const Exporter& exporter, int id);

}  // namespace voxkiln
