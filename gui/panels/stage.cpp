#include "gui/panels/stage.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QSplitter>
#include <QToolButton>

#include "gui/panels/contrast_panel.h"
#include "gui/panels/crop_panel.h"
#include "gui/panels/option_controls.h"
#include "gui/panels/playback_bar.h"
#include "gui/panels/profile_panel.h"
#include "gui/panels/table_panel.h"
#include "gui/panels/teaching_row.h"
#include "gui/panels/tool_row.h"
#include "gui/panels/view_commands.h"
#include "gui/panels/view_panes.h"
#include "gui/panels/widgets.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_canvas.h"
#include "gui/view/volume_view.h"

namespace voxkiln {
namespace {

constexpr int kStageGap = 6;
constexpr std::array kRememberedSwitches{std::pair("side_views", &ViewOptions::sideViews),
                                         std::pair("crosshair", &ViewOptions::crosshair),
                                         std::pair("scale_bar", &ViewOptions::scaleBar)};

QBoxLayout* addStageColumn(QSplitter& splitter) {
    auto* holder = new QWidget;
    splitter.addWidget(holder);
    auto* column = new QVBoxLayout(holder);
    column->setContentsMargins({});
    column->setSpacing(kStageGap);
    return column;
}

}  // namespace

Stage::Stage(const ViewModels& models, LayerOpener& layerOpener)
    : models_(models),
      slices_(new SliceGrid(models)),
      volume_(VolumeCanvas::isSupported() ? new VolumePane(models) : nullptr),
      commands_(new ViewCommands(*this, models.document, models.display, models.tools)),
      contrast_(new ContrastPanel(models.document, models.display, layerOpener)),
      toolBar_(makeToolBar()),
      splitter_(new QSplitter),
      mainColumn_(addStageColumn(*splitter_)),
      sideColumn_(addStageColumn(*splitter_)) {
    splitter_->setHandleWidth(kStageGap);
    splitter_->setChildrenCollapsible(false);
    splitter_->setSizes({6600, 3400});
    auto* all = new QVBoxLayout(this);
    all->setContentsMargins(0, kStageGap, kStageGap, kStageGap);
    all->addWidget(splitter_);

    mainColumn_->addWidget(toolBar_);
    mainColumn_->addWidget(new ToolRow(models.tools));
    mainColumn_->addWidget(new TeachingRow(models.document, models.tools));
    mainColumn_->addWidget(slices_, 1);
    mainColumn_->addWidget(new PlaybackBar(models.document, models.display));
    mainColumn_->addWidget(new ProfilePanel(models.display, models.pictures, models.previewer));
    mainColumn_->addWidget(new TablePanel(models));
    for (const Axis normal : kAxes) {
        watch(slices_->view(normal));
        connect(&slices_->view(normal), &SliceView::readOutChanged, this, &Stage::readOutChanged);
    }

    if (volume_) {
        sideColumn_->addWidget(volume_, 1);
        watch(volume_->view());
    } else {
        sideColumn_->addWidget(
            makeParagraph("There is no 3D view, because this display lacks OpenGL 3.2. Updating the graphics "
                          "driver may bring it.",
                          Tone::Quiet));
    }
    sideColumn_->addWidget(contrast_);
    sideColumn_->addWidget(new CropPanel(models.document));
    sideColumn_->addStretch(0);
    connect(&models.display, &Display::optionsChanged, this, &Stage::arrange);
    // So that Esc and the arrow keys reach the view.
    connect(&models.tools, &Tools::changed, this, [this, last = Tool::None]() mutable {
        if (const Tool tool = models_.tools.tool(); std::exchange(last, tool) != tool && tool != Tool::None) {
            activeView().setFocus();
        }
    });
    arrange();
}

QWidget* Stage::makeToolBar() {
    Display& display = models_.display;
    QComboBox* comparison = makeOptionChoice(
        "Comparison",
        {{"Split left and right",
          "Before on the left of a divider that you can drag, and after on its right"},
         {"Split top and bottom", "Before above a divider that you can drag, and after below it"},
         {"Side by side", "Before and after next to each other, moving together"},
         {"Difference", "After minus before, in the selected channel"},
         {"After only", "The result in all of the crop"}},
        display, &ViewOptions::comparison);
    QCheckBox* stretch =
        makeOptionBox("Own contrast",
                      "Give the preview a contrast of its own: for a result whose values lie "
                      "far from those of the stack, as after a subtraction",
                      display, &ViewOptions::stretchResult);
    QCheckBox* overlay =
        makeOptionBox("Overlay", "Show what has been lined up in magenta and green, in place of the result",
                      display, &ViewOptions::showsOverlay);
    QCheckBox* outlines = makeOptionBox("Outlines", "Draw objects as outlines in the slices", display,
                                        &ViewOptions::outlinesObjects);
    QHBoxLayout* row = makeRow({comparison, stretch, overlay, outlines, nullptr});
    outlines->hide();
    connect(&models_.tools, &Tools::changed, outlines, [outlines, &display, &tools = models_.tools] {
        outlines->setVisible(tools.applies(Tool::Delete) || tools.applies(Tool::Teach) ||
                             std::ranges::any_of(display.shownChannels(), [&](std::int64_t channel) {
                                 return display.contentOf(channel) == Content::Labels;
                             }));
    });
    connect(&display, &Display::layersChanged, comparison, [comparison, &display] {
        constexpr int kBeside = static_cast<int>(Comparison::LayersBeside);
        comparison->removeItem(kBeside);
        if (!display.layers().empty()) {
            comparison->addItem("Layers side by side");
            comparison->setItemData(kBeside, "Each stack in a view of its own, all moving together",
                                    Qt::ToolTipRole);
        }
    });
    overlay->hide();
    connect(&models_.previewer, &Previewer::changed, overlay, [overlay, &previewer = models_.previewer] {
        if (previewer.preview() || !previewer.busy()) {
            overlay->setVisible(previewer.preview() && !previewer.preview()->overlay.empty());
        }
    });
    for (QAction* action : commands_->buttons()) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setAutoRaise(true);
        button->setAccessibleName(action->text().remove('&'));
        row->addWidget(button);
    }
    row->setSpacing(3);
    auto* bar = new QWidget;
    bar->setLayout(row);
    bar->setFixedHeight(comparison->sizeHint().height());
    return bar;
}

void Stage::watch(Viewport& view) {
    connect(&view, &Viewport::activated, this, [this, &view] { active_ = &view; });
}

void Stage::arrange() {
    Display& display = models_.display;
    const bool volumeFills = display.options().filling == Filling::Volume;
    if (volumeFills && !volume_) {
        // As a project from another computer may ask.
        display.setOption(&ViewOptions::filling, Filling::None);
        return;
    }
    const bool hadFocus = active_ != nullptr && active_->hasFocus();
    if (QBoxLayout* home = volumeFills ? mainColumn_ : sideColumn_; volume_ && home->indexOf(volume_) < 0) {
        home->insertWidget(0, volume_, 1);
    }
    if (volume_) {
        volume_->setVisible(display.showsVolume());
    }
    toolBar_->setVisible(!volumeFills);
    slices_->setVisible(!volumeFills);
    setFocusProxy(volumeFills ? static_cast<Viewport*>(&volume_->view()) : &slices_->view(display.normal()));
    if (std::exchange(filling_, display.options().filling) != display.options().filling &&
        (hadFocus || volumeFills)) {
        setFocus();
    }
}

void Stage::fillViewMenu(QMenu& menu) {
    commands_->fill(menu);
}

QByteArray Stage::saveLayout() const {
    QJsonObject layout{{"splitter", QString::fromLatin1(splitter_->saveState().toBase64())}};
    for (const auto& [name, option] : kRememberedSwitches) {
        layout[name] = models_.display.options().*option;
    }
    return QJsonDocument(layout).toJson(QJsonDocument::Compact);
}

void Stage::restoreLayout(const QByteArray& layout) {
    const QJsonObject saved = QJsonDocument::fromJson(layout).object();
    Display& display = models_.display;
    splitter_->restoreState(QByteArray::fromBase64(saved["splitter"].toString().toLatin1()));
    for (const auto& [name, option] : kRememberedSwitches) {
        display.setOption(option, saved[name].toBool(display.options().*option));
    }
}

Viewport& Stage::activeView() const {
    return active_ != nullptr && active_->isVisible() ? *active_ : *static_cast<Viewport*>(focusProxy());
}

std::vector<Viewport*> Stage::leadingViews() const {
    std::vector<Viewport*> views{&slices_->view(models_.display.normal())};
    if (volume_) {
        views.push_back(&volume_->view());
    }
    return views;
}

void Stage::focusContrast() {
    contrast_->setFocus();
}

}  // namespace voxkiln
