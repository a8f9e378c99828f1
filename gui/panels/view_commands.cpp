#include "gui/panels/view_commands.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/panels/stage.h"
#include "gui/panels/widgets.h"
#include "gui/view/viewport.h"

namespace voxkiln {

ViewCommands::ViewCommands(Stage& stage, const Document& document, Display& display, Tools& tools)
    : QObject(&stage),
      stage_(stage),
      document_(document),
      display_(display),
      saver_(stage, [&stage](const QString& text) { emit stage.readOutChanged(text); }) {
    addZooming();
    addSeparator();
    addArranging();
    addSeparator();
    showAsButton(addSwitch("Cross&hair", {{"Ctrl+H"}}, &ViewOptions::crosshair), "crosshair");
    addSwitch("Scale &Bar", {}, &ViewOptions::scaleBar);
    showAsButton(addTicked(
                     "&Line Profile", {{"Ctrl+L"}}, [&] { return display.options().profile.has_value(); },
                     [this] { toggleProfile(); }),
                 "profile");
    const auto measures = [&tools] { return tools.tool() == Tool::Ruler; };
    QAction* ruler = addTicked("R&uler", {{"Ctrl+M"}}, measures,
                               [&tools, measures] { tools.choose(measures() ? Tool::None : Tool::Ruler); });
    connect(&tools, &Tools::changed, ruler, [ruler, measures] { ruler->setChecked(measures()); });
    showAsButton(ruler, "ruler");
    addTicked(
        "&Play", {{"\\"}}, [&] { return display.options().playing != Playing::Nothing; },
        [this] { togglePlaying(); });
    add("Go to Co&ntrast", {{"Ctrl+Shift+C"}}, [&stage] { stage.focusContrast(); });
    addSeparator();
    showAsButton(add("&Save Screenshot…", {{"Alt+S"}}, [this] { saveScreenshot(); }), "camera");
    add("Cop&y Screenshot", {{"Alt+C"}}, [&stage] {
        QGuiApplication::clipboard()->setImage(stage.activeView().screenshot());
        emit stage.readOutChanged("Copied a screenshot of the " + stage.activeView().accessibleName() + ".");
    });
}

void ViewCommands::addZooming() {
    const auto zoom = [this](double factor) {
        stage_.activeView().zoomBy(factor, stage_.activeView().middle());
    };
    const auto inAllViews = [this](void (Viewport::*move)()) {
        return [this, move] { std::ranges::for_each(stage_.leadingViews(), move); };
    };
    showAsButton(add("&Reset Views", {{"Ctrl+R"}}, inAllViews(&Viewport::resetView)), "fit");
    showAsButton(add("Zoom to &Crop", {{"Ctrl+Shift+R"}}, inAllViews(&Viewport::zoomToCrop)), "crop");
    add("Zoom &In", {{"+"}, {"="}}, [zoom] { zoom(Viewport::kZoomStep); });
    add("Zoom &Out", {{"-"}}, [zoom] { zoom(1 / Viewport::kZoomStep); });
    add("&Actual Size", {{"Ctrl+5"}}, [this] { stage_.activeView().zoomToActualSize(); });
}

void ViewCommands::addArranging() {
    Display& display = display_;
    const std::array names{"Only &XY", "Only X&Z", "Only YZ", "Only &3D"};
    for (const Filling filling : {Filling::XY, Filling::XZ, Filling::YZ, Filling::Volume}) {
        if (filling == Filling::Volume && !stage_.hasVolumeView()) {
            continue;
        }
        QList<QKeySequence> keys{QString("Ctrl+%1").arg(static_cast<int>(filling) + 1)};
        if (filling == Filling::Volume) {
            keys << QKeySequence("Ctrl+Y");
        }
        const auto fills = [&display, filling] { return display.options().filling == filling; };
        addTicked(names.at(static_cast<std::size_t>(filling)), keys, fills, [&display, filling, fills] {
            display.setOption(&ViewOptions::filling, fills() ? Filling::None : filling);
        });
    }
    const auto showsSides = [&display] {
        return display.options().sideViews && display.options().filling == Filling::None;
    };
    showAsButton(addTicked("Ortho&gonal Views", {{"Ctrl+Shift+H"}}, showsSides,
                           [&display, showsSides] {
                               display.setOption(&ViewOptions::sideViews, !showsSides());
                               display.setOption(&ViewOptions::filling, Filling::None);
                           }),
                 "grid");
}

QAction* ViewCommands::add(const QString& text, const QList<QKeySequence>& keys,
                           const std::function<void()>& command) {
    auto* action = new QAction(text, this);
    action->setShortcuts(keys);
    action->setEnabled(false);
    connect(action, &QAction::triggered, this, command);
    connect(&document_, &Document::sourceChanged, action, [action] { action->setEnabled(true); });
    actions_ << action;
    return action;
}

QAction* ViewCommands::addTicked(const QString& text, const QList<QKeySequence>& keys,
                                 const std::function<bool()>& isOn, const std::function<void()>& toggle) {
    QAction* action = add(text, keys, toggle);
    action->setCheckable(true);
    const auto refresh = [action, isOn] { action->setChecked(isOn()); };
    refresh();
    connect(action, &QAction::triggered, action, refresh);
    connect(&display_, &Display::optionsChanged, action, refresh);
    return action;
}

QAction* ViewCommands::addSwitch(const QString& text, const QList<QKeySequence>& keys,
                                 bool ViewOptions::*option) {
    Display& display = display_;
    return addTicked(
        text, keys, [&display, option] { return display.options().*option; },
        [&display, option] { display.setOption(option, !(display.options().*option)); });
}

void ViewCommands::addSeparator() {
    actions_ << new QAction(this);
    actions_.back()->setSeparator(true);
}

void ViewCommands::showAsButton(QAction* action, const QString& icon) {
    action->setIcon(themedIcon(icon));
    action->setIconVisibleInMenu(false);
    action->setToolTip(QString("%1 (%2)").arg(action->text().remove('&').remove("…"),
                                              action->shortcut().toString(QKeySequence::NativeText)));
    buttons_ << action;
}

void ViewCommands::fill(QMenu& menu) const {
    menu.addActions(actions_);
}

void ViewCommands::toggleProfile() {
    if (display_.options().profile) {
        display_.setOption(&ViewOptions::profile, std::nullopt);
        return;
    }
    if (display_.options().filling == Filling::Volume) {
        display_.setOption(&ViewOptions::filling, Filling::None);
    }
    // Across the crop, and off its middle, where the crosshair is at first.
    const Box3& crop = document_.crop();
    const Axis rows = rowAxisOf(display_.normal());
    const Axis columns = columnAxisOf(display_.normal());
    const std::int64_t row = crop[rows].begin + crop[rows].size() / 3;
    const std::int64_t margin = crop[columns].size() / 10;
    ProfileLine line;
    line.from[rows] = line.to[rows] = static_cast<double>(row);
    line.from[columns] = static_cast<double>(crop[columns].begin + margin);
    line.to[columns] = static_cast<double>(crop[columns].end - 1 - margin);
    display_.setOption(&ViewOptions::profile, line);
}

void ViewCommands::togglePlaying() {
    const Shape& shape = document_.source()->info().shape;
    Playing playing = Playing::Nothing;
    if (display_.options().playing == Playing::Nothing && shape.t * shape.space[display_.normal()] > 1) {
        playing = shape.t > 1 ? Playing::Time : Playing::Slices;
    }
    display_.setOption(&ViewOptions::playing, playing);
}

void ViewCommands::saveScreenshot() {
    // Taken now, since the view may play on while the user picks a name.
    saver_.save(stage_.activeView().screenshot(),
                "Save Screenshot of the " + stage_.activeView().accessibleName(),
                proposedFile(document_, "-screenshot"));
}

}  // namespace voxkiln
