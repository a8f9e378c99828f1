#pragma once

#include <QString>

class QWidget;

namespace voxkiln {

/// Opens a page of the manual, such as "steps/median", in the web browser.
void showManual(QWidget& parent, const QString& page = "index");

void showAbout(QWidget& window);

}  // namespace voxkiln
