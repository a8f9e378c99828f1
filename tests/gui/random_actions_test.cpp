// Random actions in the real window. docs/internals/app.md says how to run them for an hour, and how to
// replay a seed.

#include <QApplication>
#include <QElapsedTimer>
#include <QRegularExpression>
#include <cstdio>

#include "gui/dialogs/file_dialogs.h"
#include "tests/gui/dialog_driver.h"
#include "tests/gui/random_user.h"

namespace voxkiln {
namespace {

/// 0 where the system has no such file.
int residentMebibytes() {
    QFile status("/proc/self/status");
    const QString text = status.open(QIODevice::ReadOnly) ? QString::fromLatin1(status.readAll()) : QString();
    return QRegularExpression("VmRSS:\\s*(\\d+)").match(text).captured(1).toInt() / 1024;
}

bool isAtRest(const Workspace& workspace) {
    return !workspace.busy() && !workspace.exporter.busy() && !workspace.sweep.busy();
}

/// Brings the app to one known state, and throws unless it still computes the right voxels there.
/// Returns how many objects the window then holds.
qsizetype checkUp(Driver& app, RandomUser& user) {
    Workspace& workspace = app.workspace;
    user.tidyUp();
    workspace.document.setPipeline({});
    workspace.document.open(toPath(app.file("reference.tif")));
    waitUntil([&] { return !workspace.document.isOpening(); });
    workspace.livePreview.setEnabled(true);
    workspace.document.setPipeline({{parseStep(workspace.registry, "subtract other=7")}});
    app.settle();
    if (wrongVoxels(app.preview().volume, app.preview().box, [](double value) { return value - 7; }) != 0) {
        throw std::runtime_error("the preview is wrong");
    }
    workspace.document.setPipeline({});
    app.action("Clear the List").trigger();
    app.settle();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    return QApplication::allWidgets().size();
}

}  // namespace

class RandomActionsTest : public QObject {
    Q_OBJECT

private slots:
    void neitherCrashNorHangNorLeaveWidgetsBehind() {
        constexpr int kActionsInARound = 200;
        constexpr int kMillisecondsOfPatience = 5000;
        const int minutes = qEnvironmentVariableIntValue("VOXKILN_RANDOM_MINUTES");
        const int seed = qEnvironmentVariableIntValue("VOXKILN_RANDOM_SEED");
        const bool hurries = qEnvironmentVariableIntValue("VOXKILN_RANDOM_HURRY") != 0;
        Driver app;
        app.show(speckleStack());
        app.exportTo(app.file("reference.tif"));
        // The short run keeps to steps that compile quickly.
        const QString steps =
            qEnvironmentVariable("VOXKILN_RANDOM_STEPS", minutes > 0 ? "" : "subtract,threshold,statistics");
        RandomUser user(app, seed, steps.split(',', Qt::SkipEmptyParts));
        QRandomGenerator haste(seed);
        QElapsedTimer clock;
        clock.start();
        const qsizetype widgets = checkUp(app, user);
        int actions = 0;
        do {
            for (int action = 0; action < kActionsInARound; ++action, ++actions) {
                user.act();
                if (hurries && haste.bounded(3) > 0) {
                    continue;
                }
                app.workspace.display.setOption(&ViewOptions::playing, Playing::Nothing);
                if (minutes == 0) {
                    waitUntil([&] { return isAtRest(app.workspace); });
                    app.settle();
                } else if (!QTest::qWaitFor([&] { return isAtRest(app.workspace); },
                                            kMillisecondsOfPatience)) {
                    std::puts("too slow: stop the preview, the sweep and the exports");
                    app.workspace.livePreview.setEnabled(false);
                    app.workspace.sweep.cancel();
                    app.workspace.exporter.cancelAll();
                }
            }
            const qsizetype widgetsNow = checkUp(app, user);
            std::printf("memory: %d MiB and %d widgets after %d actions and %d s\n", residentMebibytes(),
                        static_cast<int>(widgetsNow), actions, static_cast<int>(clock.elapsed() / 1000));
            // Qt makes a few on first use, such as the tool tip's and the lists of combo boxes.
            QVERIFY(widgetsNow < widgets + 40);
        } while (clock.elapsed() < qint64{60'000} * minutes);
    }
};

const bool kRandomActionsTestAdded = addSuite<RandomActionsTest>("random_actions");

}  // namespace voxkiln

#include "random_actions_test.moc"
