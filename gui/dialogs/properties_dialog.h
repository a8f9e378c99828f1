#pragma once

class QWidget;

namespace voxkiln {

class Document;

/// Picks the series of the open file, and corrects what the file says of it. Returns at once.
void showStackProperties(QWidget& parent, Document& document);

}  // namespace voxkiln
