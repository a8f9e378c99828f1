#pragma once

#include <QWidget>
#include <vector>

#include "gui/model/layers/display.h"
#include "gui/view/view_models.h"

class QBoxLayout;
class QMenu;
class QSplitter;

namespace voxkiln {

class LayerOpener;
class SliceGrid;
class ViewCommands;
class Viewport;
class VolumePane;

/// The views, and the controls for how they show the stack.
class Stage : public QWidget {
    Q_OBJECT

public:
    Stage(const ViewModels& models, LayerOpener& layerOpener);

    void fillViewMenu(QMenu& menu);
    QByteArray saveLayout() const;
    /// Ignores what it does not understand.
    void restoreLayout(const QByteArray& layout);

    bool hasVolumeView() const { return volume_ != nullptr; }
    /// The one that the user turned to last, if it is on the screen, and else the main one.
    Viewport& activeView() const;
    /// The main slice view, which the other two follow, and the 3D view.
    std::vector<Viewport*> leadingViews() const;
    void focusContrast();

signals:
    /// What lies under the pointer, or what a command has done.
    void readOutChanged(const QString& text);

private:
    QWidget* makeToolBar();
    void watch(Viewport& view);
    void arrange();

    ViewModels models_;
    SliceGrid* slices_;
    VolumePane* volume_;
    ViewCommands* commands_;
    QWidget* contrast_;
    QWidget* toolBar_;
    QSplitter* splitter_;
    QBoxLayout* mainColumn_;
    QBoxLayout* sideColumn_;
    Viewport* active_ = nullptr;
    Filling filling_ = Filling::None;
};

}  // namespace voxkiln
