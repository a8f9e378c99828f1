#pragma once

class QWidget;

namespace voxkiln {

class Devices;
class Display;
class Document;
class Exporter;
class Previewer;

struct FigureModels {
    const Document& document;
    const Display& display;
    const Previewer& previewer;
    const Devices& devices;
    Exporter& exporter;
};

/// Returns at once. Needs a stack.
void showFigureExport(QWidget& parent, const FigureModels& models, bool isMovie);

}  // namespace voxkiln
