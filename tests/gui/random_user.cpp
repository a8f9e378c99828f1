#include "tests/gui/random_user.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QComboBox>
#include <QHeaderView>
#include <QMenu>
#include <QScrollBar>
#include <QSlider>
#include <QSplitter>
#include <QWindow>
#include <cstdio>

#include "core/pipeline/presets.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/panels/contact_sheet.h"
#include "gui/panels/histogram_view.h"
#include "gui/panels/opacity_editor.h"
#include "gui/panels/step_card.h"
#include "gui/view/chart_view.h"
#include "gui/view/viewport.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

/// None makes a path that leaves the folder that it is typed for.
constexpr std::array kRandomTexts{"0",   "1",   "2",   "3", "5",   "7",     "-1",     "0,5",  "0.25", "40",
                                  "900", "1e9", "nan", "",  "2um", "1,3,3", "source", "<b>é", "64M"};
constexpr std::array kRandomKeys{Qt::Key_Left,   Qt::Key_Right, Qt::Key_Up,     Qt::Key_Down,
                                 Qt::Key_Home,   Qt::Key_End,   Qt::Key_PageUp, Qt::Key_PageDown,
                                 Qt::Key_Return, Qt::Key_Space, Qt::Key_Delete, Qt::Key_Backspace,
                                 Qt::Key_Tab,    Qt::Key_Comma, Qt::Key_Plus,   Qt::Key_Minus,
                                 Qt::Key_1,      Qt::Key_4,     Qt::Key_Z,      Qt::Key_Escape};

template <class Widget>
bool isA(const QWidget* widget) {
    return dynamic_cast<const Widget*>(widget) != nullptr;
}

bool isCanvas(const QWidget* widget) {
    return isA<Viewport>(widget) || isA<OpacityEditor>(widget) || isA<HistogramView>(widget) ||
           isA<ContactSheet>(widget) || isA<ChartView>(widget);
}

bool isWorkable(const QWidget* widget) {
    // The self-test takes minutes, and has a test of its own.
    return widget->isVisible() && widget->isEnabled() && widget->property("text") != "Run self-test" &&
           (isCanvas(widget) || isA<QAbstractButton>(widget) || isA<QLineEdit>(widget) ||
            isA<QComboBox>(widget) || isA<QAbstractSlider>(widget) || isA<QAbstractItemView>(widget) ||
            isA<QSplitterHandle>(widget) || isA<StepCard>(widget));
}

bool holdsOutputPath(const QLineEdit& field) {
    return !field.isReadOnly() &&
           (field.accessibleName() == "File" || field.accessibleName() == "Output folder");
}

QString describeWidget(const QWidget& widget) {
    QStringList names{widget.inherits("QAbstractButton") ? widget.property("text").toString() : ""};
    for (const QWidget* each = &widget; each != nullptr && !each->isWindow(); each = each->parentWidget()) {
        names << (each->objectName().isEmpty() ? each->accessibleName() : each->objectName());
    }
    names.removeAll("");
    return widget.metaObject()->className() + (" " + names.mid(0, 3).join(" in "));
}

/// The popup or the dialog that takes the input, or else one that merely lies on top. Null if there is none.
QWidget* openOver(const QWidget& window) {
    if (QWidget* popup = QApplication::activePopupWidget()) {
        return popup;
    }
    if (QWidget* modal = QApplication::activeModalWidget()) {
        return modal;
    }
    const QList<QDialog*> dialogs = window.findChildren<QDialog*>();
    const auto shown = std::find_if(dialogs.begin(), dialogs.end(), std::mem_fn(&QWidget::isVisible));
    return shown == dialogs.end() ? nullptr : *shown;
}

}  // namespace

RandomUser::RandomUser(Driver& app, quint32 seed, QStringList operations)
    : app_(app),
      dice_(seed),
      operations_(std::move(operations)),
      stacks_(app.file("stacks")),
      home_("HOME", stacks_),
      profile_("USERPROFILE", stacks_),
      cache_("XDG_CACHE_HOME", app.file("cache")),
      localData_("LOCALAPPDATA", app.file("cache")),
      temporary_("TMPDIR", app.file("")) {
    makeStacks();
}

void RandomUser::makeStacks() {
    QDir().mkpath(stacks_);
    const auto save = [&](const QString& name, const Shape& shape, const Spacing& spacing) {
        app_.show(speckleStack(shape, spacing));
        app_.exportTo(stacks_ + "/" + name);
    };
    save("plane.tif", {.space = {1, 48, 60}}, {});
    save("voxel.nrrd", {}, {});
    save("series.ome.zarr", {.t = 3, .c = 2, .space = {5, 20, 31}}, {2, 1, 1});
    save("colours.ome.tif", {.c = 5, .space = {3, 17, 9}}, {1, 1, 1});
    save("stack.tif", {.space = {9, 48, 60}}, {1.5, 0.5, 0.5});
    QFile::copy(stacks_ + "/stack.tif", stacks_ + "/cut.tif");
    QFile::resize(stacks_ + "/cut.tif", 300);
}

void RandomUser::say(const QString& action) const {
    std::printf("%d: %s\n", actions_, qUtf8Printable(action));
    std::fflush(stdout);
}

QPoint RandomUser::anyPointIn(const QWidget& widget) {
    return {below(std::max(widget.width(), 1)), below(std::max(widget.height(), 1))};
}

Qt::KeyboardModifiers RandomUser::anyModifiers() {
    return anyOf(
        std::array{Qt::NoModifier, Qt::NoModifier, Qt::NoModifier, Qt::ShiftModifier, Qt::ControlModifier});
}

QString RandomUser::anyFile(const QStringList& patterns) {
    const QStringList names = QDir(stacks_).entryList(patterns, QDir::Files, QDir::Name);
    return stacks_ + "/" + (names.isEmpty() ? "stack.tif" : anyOf(names));
}

QString RandomUser::anyOutput() {
    const QString name = anyOf(std::array{"/out", "/out", "/other", "/stack", "/none/out"});
    return stacks_ + name + anyOf(std::array{"", "", ".tif", ".ome.tif", ".ome.zarr", ".nrrd", ".csv"});
}

/// Keys may have cut a path short, so that it leads elsewhere.
void RandomUser::keepPathsInside(const QWidget& dialog) {
    for (QLineEdit* field : dialog.findChildren<QLineEdit*>()) {
        if (holdsOutputPath(*field) && !QDir::cleanPath(field->text()).startsWith(stacks_ + "/")) {
            field->setText(stacks_ + "/out");
        }
    }
}

/// A few zooms in a row would fill the disk.
void RandomUser::keepJobsSmall() {
    constexpr std::size_t kLongestPipeline = 6;
    constexpr std::int64_t kMostResultVoxels = 1 << 23;
    const Document& document = app_.workspace.document;
    const auto isTooMuch = [&] {
        const std::size_t steps =
            document.problem() ? document.problem()->step : document.pipeline().steps.size();
        for (std::size_t step = 0; step < steps; ++step) {
            if (document.workingSteps()->step(step).info.shape.voxels() > kMostResultVoxels) {
                return true;
            }
        }
        return document.pipeline().steps.size() > kLongestPipeline;
    };
    while (isTooMuch()) {
        app_.workspace.editor.remove(0);
    }
    for (const ExportJob& job : app_.workspace.exporter.jobs()) {
        if (!std::ranges::all_of(job.destinations, [&](const auto& path) {
                return toText(path).startsWith(toText(toPath(stacks_)));
            })) {
            app_.workspace.exporter.cancelAll();
            throw std::runtime_error("an export would leave the test's folder");
        }
    }
}

void RandomUser::act() {
    ++actions_;
    QWidget* over = openOver(app_.window);
    if (auto* chooser = qobject_cast<QFileDialog*>(over)) {
        answer(*chooser);
    } else if (over == nullptr) {
        actInWindow();
    } else if (oneIn(10) || !isA<QDialog>(over)) {
        say("close " + over->windowTitle());
        over->close();
    } else {
        keepPathsInside(*over);
        useControlIn(*over);
    }
    keepJobsSmall();
    QCoreApplication::processEvents();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    // Quit only hides it, since no event loop ends.
    app_.window.show();
}

void RandomUser::tidyUp() {
    while (QWidget* over = openOver(app_.window)) {
        over->close();
        QCoreApplication::processEvents();
    }
    app_.workspace.display.setOption(&ViewOptions::playing, Playing::Nothing);
    app_.workspace.exporter.cancelAll();
    finishExports(app_);
    while (!app_.workspace.exporter.jobs().empty()) {
        app_.workspace.exporter.dismiss(app_.workspace.exporter.jobs().front().id);
    }
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

/// Its own controls are Qt's, and could rename or remove any file, so it only gets a name.
void RandomUser::answer(QFileDialog& dialog) {
    const QString title = dialog.windowTitle();
    QString path;
    if (dialog.acceptMode() == QFileDialog::AcceptSave) {
        path = stacks_ + anyOf(std::array{"/saved", "/saved 2"});
    } else if (dialog.fileMode() == QFileDialog::Directory) {
        path = stacks_ + "/series.ome.zarr";
    } else {
        path = anyFile(title.contains("Project")    ? QStringList{"*.voxkiln"}
                       : title.contains("Pipeline") ? QStringList{"*.json", "out*"}
                                                    : QStringList{"*.tif", "*.nrrd"});
    }
    const bool cancels = oneIn(8);
    say((cancels ? "cancel " : "answer " + QFileInfo(path).fileName() + " to ") + title);
    cancels ? dialog.reject() : answerFileDialog(path);
}

void RandomUser::actInWindow() {
    const int kind = below(100);
    if (kind < 10) {
        addStep();
    } else if (kind < 30) {
        runCommand();
    } else if (kind < 35) {
        const char* command = oneIn(3) ? "redo" : "undo";
        say(command);
        app_.action(command).trigger();
    } else if (kind < 38) {
        const QString path = oneIn(3) ? stacks_ + "/series.ome.zarr" : anyFile({"*"});
        say("drop " + QFileInfo(path).fileName());
        dropFiles(app_.window, {path});
    } else if (kind < 39) {
        const QSize size{1000 + below(360), 600 + below(160)};
        say(QString("resize to %1 x %2").arg(size.width()).arg(size.height()));
        app_.window.resize(size);
    } else if (kind < 55) {
        QList<Viewport*> views = app_.window.findChildren<Viewport*>();
        views.removeIf([](const Viewport* view) { return !view->isVisible(); });
        Viewport& view = *anyOf(views);
        oneIn(4) ? pressKey(view) : usePointer(view);
    } else {
        const QList<StepCard*> cards = app_.window.findChildren<StepCard*>();
        useControlIn(kind < 80 && !cards.isEmpty() ? *anyOf(cards) : static_cast<QWidget&>(app_.window));
    }
}

void RandomUser::addStep() {
    QString name;
    if (!operations_.isEmpty()) {
        name = anyOf(operations_);
    } else if (oneIn(6)) {
        name = QString::fromStdString("preset " + anyOf(presets()).name);
    } else {
        name = QString::fromStdString(anyOf(app_.workspace.registry.operations()).name);
    }
    // Steps pile up behind one that cannot run, and none of them would ever be previewed.
    if (const auto& problem = app_.workspace.document.problem()) {
        say(QString("remove step %1").arg(problem->step + 1));
        app_.workspace.editor.remove(problem->step);
    }
    say("add " + name);
    app_.workspace.livePreview.setEnabled(true);
    app_.action(name).trigger();
}

void RandomUser::runCommand() {
    QList<QAction*> commands = app_.window.findChildren<QAction*>();
    commands.removeIf([&](const QAction* command) {
        const auto* menu = qobject_cast<const QMenu*>(command->parent());
        const bool addsStep = menu != nullptr && menu->toolTipsVisible();
        const bool isCostly = command->objectName().startsWith("new ") || command->text() == "Open Sa&mple" ||
                              command->text() == "&Add Step…";
        return !command->isEnabled() || command->text().isEmpty() ||
               QMenu::menuInAction(command) != nullptr || addsStep || (isCostly && !operations_.isEmpty());
    });
    QAction* command = anyOf(commands);
    say("run " + command->text().remove('&').remove(stacks_));
    command->trigger();
}

void RandomUser::useControlIn(QWidget& top) {
    QList<QWidget*> controls = top.findChildren<QWidget*>();
    controls.prepend(&top);
    controls.removeIf([&](const QWidget* each) {
        return !isWorkable(each) || (!operations_.isEmpty() && each->objectName() == "addStep");
    });
    if (controls.isEmpty()) {
        return;
    }
    QWidget& control = *anyOf(controls);
    auto* choices = qobject_cast<QComboBox*>(&control);
    if (oneIn(6)) {
        pressKey(control);
    } else if (auto* field = qobject_cast<QLineEdit*>(&control)) {
        typeInto(*field);
    } else if (choices != nullptr && choices->count() > 0) {
        const QString item = choices->itemText(below(choices->count()));
        say("choose " + item + " in " + describeWidget(control));
        choose(control, item);
    } else if (isA<QAbstractButton>(&control)) {
        say("click " + describeWidget(control));
        click(control);
    } else {
        const auto* list = qobject_cast<QAbstractItemView*>(&control);
        usePointer(list != nullptr ? *list->viewport() : control);
    }
}

void RandomUser::typeInto(QLineEdit& field) {
    QString text = anyOf(kRandomTexts);
    if (holdsOutputPath(field)) {
        text = anyOutput();
    } else if (field.accessibleName() == "Search") {
        text = anyOf(std::array{"blur", "mask", "count", "spots", "no such step"});
    } else if (oneIn(field.accessibleName() == "Reference" || isA<QComboBox>(field.parentWidget()) ? 2
                                                                                                   : 30)) {
        text = anyFile({"*.tif"});
    }
    say("type '" + QString(text).remove(stacks_) + "' into " + describeWidget(field));
    type(field, text);
}

void RandomUser::usePointer(QWidget& widget) {
    const QPoint from = anyPointIn(widget);
    const QPoint to = oneIn(3) ? from : anyPointIn(widget) * (oneIn(5) ? 2 : 1);
    const Qt::KeyboardModifiers modifiers = anyModifiers();
    // Elsewhere the right button opens a menu, whose loop would not return.
    const Qt::MouseButton button = isCanvas(&widget) && oneIn(5) ? Qt::RightButton : Qt::LeftButton;
    const int kind = below(8);
    say(QString("%1 %2,%3 to %4,%5 with button %6 and modifiers %7 in ")
            .arg(kind == 0   ? "wheel"
                 : kind == 1 ? "double-click"
                             : "drag")
            .arg(from.x())
            .arg(from.y())
            .arg(to.x())
            .arg(to.y())
            .arg(button)
            .arg(modifiers.toInt(), 0, 16) +
        describeWidget(widget));
    if (kind == 0) {
        QWheelEvent turn(from, widget.mapToGlobal(from), {}, {0, 120 * (below(13) - 6)}, {}, modifiers,
                         Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(&widget, &turn);
        return;
    }
    const QPointer<QWidget> target(&widget);
    const auto send = [&](QEvent::Type type, const QPointF& position) {
        if (target) {
            QMouseEvent event(type, position, target->mapToGlobal(position),
                              type == QEvent::MouseMove ? Qt::NoButton : button,
                              type == QEvent::MouseButtonRelease ? Qt::NoButton : button, modifiers);
            QCoreApplication::sendEvent(target, &event);
        }
    };
    send(QEvent::MouseButtonPress, from);
    if (kind == 1) {
        send(QEvent::MouseButtonRelease, from);
        send(QEvent::MouseButtonDblClick, from);
    } else {
        send(QEvent::MouseMove, (from + to) / 2);
        send(QEvent::MouseMove, to);
    }
    send(QEvent::MouseButtonRelease, kind == 1 ? from : to);
}

void RandomUser::pressKey(QWidget& widget) {
    const Qt::Key key = anyOf(kRandomKeys);
    const Qt::KeyboardModifiers modifiers = anyModifiers();
    say("press " + QKeySequence(QKeyCombination(modifiers, key)).toString() + " in " +
        describeWidget(widget));
    widget.setFocus();
    QTest::keyClick(&widget, key, modifiers);
}

}  // namespace voxkiln
