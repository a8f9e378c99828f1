#pragma once

#include <QApplication>
#include <QDialog>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>

#include "tests/gui/driver.h"
#include "tests/gui/formula_source.h"

// Working the dialogs and the queue of exports.

namespace voxkiln {

/// The dialog that lies on top, once it has the focus: a click is lost if that arrives in the middle of it.
inline QDialog& topDialog() {
    waitUntil([] {
        QWidget* top = QApplication::activeModalWidget();
        if (top == nullptr || top == QApplication::activeWindow()) {
            return true;
        }
        top->activateWindow();
        return false;
    });
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (dialog == nullptr) {
        throw std::runtime_error("no dialog is open");
    }
    return *dialog;
}

inline QDialog& openDialog(const Driver& app, const QString& command) {
    app.runMenuCommand(command);
    return topDialog();
}

/// Types over a field's text and leaves it with Tab, since Enter would close a dialog.
inline void fill(QWidget& field, const QString& text) {
    QWidget& control = field.focusProxy() != nullptr ? *field.focusProxy() : field;
    control.activateWindow();
    waitUntil([&] { return QApplication::activeWindow() == control.window(); });
    control.setFocus();
    QTest::keyClick(&control, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(&control, Qt::Key_Delete);
    for (const QChar letter : text) {
        QTest::sendKeyEvent(QTest::Click, &control, Qt::Key_unknown, QString(letter), Qt::NoModifier);
    }
    QTest::keyClick(&control, Qt::Key_Tab);
}

inline void answerFileDialog(const QString& path) {
    QDialog& dialog = topDialog();
    find<QLineEdit>(dialog, "fileNameEdit").setText(path);
    dialog.accept();
    QCoreApplication::processEvents();
}

inline void dropFiles(QWidget& target, const QStringList& paths) {
    QList<QUrl> urls;
    for (const QString& path : paths) {
        urls << QUrl::fromLocalFile(path);
    }
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(target.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&target, &enter);
    QDropEvent dropped(target.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&target, &dropped);
}

/// Leaves the job in the queue, and returns its id.
inline int queueExport(const Driver& app, const QString& path) {
    QDialog& dialog = openDialog(app, "Export…");
    fill(find(dialog, "File"), path);
    click(find(dialog, "Export"));
    if (QApplication::activeModalWidget() != nullptr) {
        throw std::runtime_error("the export was not queued: " + textIn(topDialog()).toStdString());
    }
    return app.workspace.exporter.jobs().back().id;
}

inline void finishExports(const Driver& app) {
    waitUntil([&] { return !app.workspace.exporter.busy(); });
}

inline QWidget& jobRow(const Driver& app, int id) {
    return find(app.window, QString("job %1").arg(id));
}

/// A stack whose reads wait while `held` is set, so that a test can act in the middle of a job.
struct HeldStack {
    explicit HeldStack(const Shape& shape = {.space = {9, 48, 60}}) : HeldStack(speckleStack(shape)) {}
    explicit HeldStack(std::shared_ptr<FormulaSource> stack) : source(std::move(stack)) {
        source->holdsUp = [flag = held](const Box3&) { return flag->load(); };
    }

    void waitForReads(int count = 1) const {
        waitUntil([&] { return source->readsWaiting >= count; });
    }

    std::shared_ptr<std::atomic<bool>> held = std::make_shared<std::atomic<bool>>(false);
    std::shared_ptr<FormulaSource> source;
};

/// Counts the voxels of `exported` that are not `expected` of the speckle, from `origin` on.
inline std::int64_t wrongVoxels(const Volume& exported, const Box& origin,
                                const std::function<double(double)>& expected = std::identity()) {
    if (exported.info().shape != origin.shape()) {
        throw std::runtime_error("the file has the wrong shape");
    }
    std::int64_t wrong = 0;
    const Index3 size = origin.space.size();
    const Index3 corner = origin.space.begin();
    for (std::int64_t number = 0; number < origin.frameCount(); ++number) {
        const Frame frame = origin.frame(number);
        for (std::int64_t at = 0; at < product(size); ++at) {
            const Index3 voxel{at / size[kX] / size[kY], at / size[kX] % size[kY], at % size[kX]};
            const auto value = static_cast<double>(FormulaSource::speckle(
                frame, voxel[kZ] + corner[kZ], voxel[kY] + corner[kY], voxel[kX] + corner[kX]));
            const Frame inFile{frame.t - origin.t.begin, frame.c - origin.c.begin};
            wrong += exported.at(inFile, voxel) == expected(value) ? 0 : 1;
        }
    }
    return wrong;
}

}  // namespace voxkiln
