#pragma once

#include "gui/dialogs/figure_dialog.h"

class QMenu;

namespace voxkiln {

class LayerOpener;
class MessageBar;

/// The commands that open further stacks beside the open one.
void addLayerActions(QMenu& file, QWidget& window, const Document& document, Display& display,
                     LayerOpener& opener, MessageBar& messages);
/// Those that export figures and movies.
void addFigureActions(QMenu& file, QWidget& window, const FigureModels& models);

}  // namespace voxkiln
