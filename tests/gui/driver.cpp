#include "tests/gui/driver.h"

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QProcess>

#include <QSignalSpy>
#include "gui/application.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/panels/step_list.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_canvas.h"
#include "gui/view/volume_view.h"

namespace voxkiln {
namespace {

/// Only ends a test that hangs; no test depends on how long anything takes.
constexpr int kPatienceMilliseconds = 600'000;

void require(bool condition, const QString& complaint) {
    if (!condition) {
        throw std::runtime_error(complaint.toStdString());
    }
}

QPoint inWindow(const QWidget& widget, const QPointF& position) {
    return widget.mapTo(widget.window(), position).toPoint();
}

void waitForCards(const QWidget& window) {
    for (const QScrollArea* area : window.findChildren<QScrollArea*>()) {
        if (const auto* list = dynamic_cast<const StepList*>(area)) {
            waitUntil([list] { return !list->isFilling(); });
            return;
        }
    }
}

}  // namespace

std::map<QString, std::unique_ptr<QObject> (*)()>& suites() {
    static std::map<QString, std::unique_ptr<QObject> (*)()> all;
    return all;
}

void waitUntil(const std::function<bool()>& condition) {
    require(QTest::qWaitFor(condition, kPatienceMilliseconds), "what the test waited for never happened");
}

void click(QWidget& button) {
    require(button.isEnabled(), "the button is disabled");
    // At the left, where a check box has its box.
    std::optional<QSignalSpy> clicks;
    if (button.inherits("QAbstractButton")) {
        clicks.emplace(&button, SIGNAL(clicked(bool)));
    }
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
    require(!clicks || !clicks->isEmpty(), "the click was lost");
    QCoreApplication::processEvents();
}

void type(QWidget& control, const QString& text) {
    auto* field = qobject_cast<QLineEdit*>(&control);
    field = field != nullptr ? field : &find<QLineEdit>(control);
    field->selectAll();
    QTest::keyClick(field, Qt::Key_Delete);
    for (const QChar letter : text) {
        // keyClicks knows ASCII only.
        QTest::sendKeyEvent(QTest::Click, field, Qt::Key_unknown, QString(letter), {});
    }
    QTest::keyClick(field, Qt::Key_Return);
}

void choose(QWidget& control, const QString& item) {
    auto* box = qobject_cast<QComboBox*>(&control);
    box = box != nullptr ? box : &find<QComboBox>(control);
    const int index = box->findText(item, Qt::MatchStartsWith);
    require(index >= 0 && box->isEnabled(), "cannot choose '" + item + "'");
    // What the box does after a click in its list. Arrow keys would choose every item on the way.
    box->setCurrentIndex(index);
    emit box->activated(index);
    emit box->textActivated(box->itemText(index));
}

QString textIn(const QWidget& parent) {
    QStringList texts;
    for (const QLabel* label : parent.findChildren<QLabel*>()) {
        if (label->isVisible()) {
            texts << label->text();
        }
    }
    return texts.join('\n');
}

bool sameBits(const Volume& a, const Volume& b) {
    return a.info().shape == b.info().shape && a.info().dtype == b.info().dtype &&
           std::ranges::equal(a.bytes(), b.bytes());
}

QString differenceFromScipy(const QString& input, const QString& result, const QStringList& steps) {
    QProcess oracle;
    oracle.setProcessChannelMode(QProcess::MergedChannels);
    oracle.start(VOXKILN_PYTHON, QStringList{VOXKILN_SCIPY_ORACLE, input, result} + steps);
    require(oracle.waitForFinished(kPatienceMilliseconds),
            "Python with SciPy and tifffile is needed: " + oracle.errorString());
    const bool agrees = oracle.exitStatus() == QProcess::NormalExit && oracle.exitCode() == 0;
    return agrees ? QString() : "SciPy disagrees: " + QString::fromUtf8(oracle.readAll());
}

void runPython(const QString& script, const QStringList& arguments) {
    if (QProcess::execute(VOXKILN_PYTHON, QStringList{"-c", script} + arguments) != 0) {
        throw std::runtime_error("Python with tifffile is needed");
    }
}

QString runInShell(const QString& script, const QString& folder) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PATH", QCoreApplication::applicationDirPath() + ":" + environment.value("PATH"));
    QProcess shell;
    shell.setProcessEnvironment(environment);
    shell.setWorkingDirectory(folder);
    shell.start("/bin/sh", {"-e", "-c", script});
    shell.waitForFinished(-1);
    return QString::fromUtf8(shell.readAllStandardOutput()) +
           (shell.exitCode() == 0 ? "" : "failed: " + QString::fromUtf8(shell.readAllStandardError()));
}

Driver::Driver(const QString& preferencesFile)
    : workspace(toPath(preferencesFile.isEmpty() ? file("preferences.json") : preferencesFile)) {
    window.resize(1200, 740);
    window.show();
    require(QTest::qWaitForWindowExposed(&window, kPatienceMilliseconds), "the window did not appear");
    settle();
}

QStringList Driver::filesWritten() const {
    return QDir(folder_.path()).entryList(QDir::Files | QDir::Hidden, QDir::Name);
}

void Driver::settle() {
    waitUntil([this] { return !workspace.busy(); });
    waitForCards(window);
    QCoreApplication::processEvents();
}

void Driver::open(const QString& path) {
    runFileCommand("Open Stack…", path);
    settle();
}

void Driver::show(std::shared_ptr<const Source> source) {
    workspace.document.setSource(std::move(source), "Test stack");
    settle();
    // So that there is something around the crop.
    const Index3 size = workspace.document.source()->info().shape.space;
    if (Box3 crop = workspace.document.crop(); crop == Box3::of(size)) {
        for (const Axis axis : {kY, kX}) {
            const std::int64_t length = std::min(size[axis], std::max<std::int64_t>(size[axis] * 2 / 3, 32));
            crop[axis] = {(size[axis] - length) / 2, (size[axis] - length) / 2 + length};
        }
        const bool hadHistory = !workspace.history.undoLabel().empty();
        workspace.document.setCrop(crop);
        if (!hadHistory) {
            workspace.history.clear();
        }
        settle();
    }
}

QAction& Driver::action(const QString& text) const {
    for (QAction* candidate : window.findChildren<QAction*>()) {
        if (candidate->text().remove('&') == text || candidate->objectName() == text) {
            return *candidate;
        }
    }
    throw std::runtime_error("there is no command '" + text.toStdString() + "'");
}

void Driver::runMenuCommand(const QString& text) const {
    require(action(text).isEnabled(), "the command '" + text + "' is disabled");
    action(text).trigger();
    QCoreApplication::processEvents();
}

void Driver::runFileCommand(const QString& text, const QString& path) {
    runMenuCommand(text);
    auto& dialog = find<QFileDialog>(window);
    find<QLineEdit>(dialog, "fileNameEdit").setText(path);
    static_cast<QDialog&>(dialog).accept();
}

void Driver::exportTo(const QString& path, const QString& command) {
    runMenuCommand(command);
    auto& field = find<QLineEdit>(window, "File");
    field.selectAll();
    field.insert(path);
    QTest::keyClick(&field, Qt::Key_Return);
    require(!field.isVisible(), "the export was refused: " + textIn(*field.window()));
    waitUntil([this] { return !workspace.exporter.busy(); });
    const ExportJob& job = workspace.exporter.jobs().back();
    require(job.state == ExportJob::State::Done, "the export failed: " + QString::fromStdString(job.problem));
}

QWidget& Driver::addStep(const QString& operation) {
    runMenuCommand(operation);
    waitForCards(window);
    return find(window, QString::fromStdString(workspace.document.pipeline().steps.back().id));
}

void Driver::addStepsBefore(const Operation& operation) {
    for (const Parameter& parameter : operation.parameters) {
        if (parameter.required && parameter.takes == ResultKind::Transform) {
            addStep("make_transform");
        } else if (parameter.required && parameter.takes == ResultKind::Table) {
            addStep("label");
            addStep("measure");
        }
    }
}

void Driver::drop(const QString& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(path)});
    QDragEnterEvent enter(window.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &enter);
    require(enter.isAccepted(), "the window refused the file");
    QDropEvent dropped(window.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &dropped);
    settle();
}

void Driver::press(const QKeySequence& keys, QWidget* target) {
    QWidget* active = target != nullptr ? target->window() : &window;
    active->activateWindow();
    waitUntil([active] { return QApplication::activeWindow() == active; });
    if (target != nullptr) {
        target->setFocus();
    }
    QTest::keySequence(active->windowHandle(), keys);
    QCoreApplication::processEvents();
}

void Driver::hover(const QWidget& widget, const QPointF& position) {
    QTest::mouseMove(window.windowHandle(), inWindow(widget, position));
}

void Driver::drag(const QWidget& widget, const QPointF& from, const QPointF& to) {
    constexpr int kMoves = 4;
    // Sent to the window, so that they reach whatever really lies on top.
    QTest::mousePress(window.windowHandle(), Qt::LeftButton, {}, inWindow(widget, from));
    for (int move = 1; move <= kMoves; ++move) {
        hover(widget, from + (to - from) * move / kMoves);
    }
    QTest::mouseRelease(window.windowHandle(), Qt::LeftButton, {}, inWindow(widget, to));
}

SliceView& Driver::sliceView() const {
    return find<SliceView>(window);
}

VolumeView& Driver::volumeView() const {
    return find<VolumeView>(window);
}

QImage Driver::volumePixels() const {
    auto& canvas = find<VolumeCanvas>(window);
    waitUntil([&] { return !canvas.isCoarse(); });
    return canvas.image();
}

QString Driver::message() const {
    return textIn(*window.findChild<QWidget*>("messageBar"));
}

const Preview& Driver::preview() const {
    const auto& newest = workspace.previewer.preview();
    require(newest && !workspace.previewer.busy(), "there is no preview: " + textIn(window));
    return *newest;
}

}  // namespace voxkiln

int main(int argc, char** argv) {
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const voxkiln::Application application(argc, argv);
    QStringList arguments = QCoreApplication::arguments();
    const auto suite = voxkiln::suites().find(arguments.value(1));
    if (suite == voxkiln::suites().end()) {
        qWarning("usage: voxkiln-gui-tests SUITE [TEST]...\nThe suites are:");
        for (const auto& entry : voxkiln::suites()) {
            qWarning("  %s", qPrintable(entry.first));
        }
        return 2;
    }
    arguments.removeAt(1);
    return QTest::qExec(suite->second().get(), arguments);
}
