#include "gui/application.h"

#include <QCommandLineParser>
#include <QDir>
#include <clocale>
#include <cstdio>

#include "core/formats/web.h"
#include "core/session/preferences.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/main_window.h"
#include "gui/model/preview/early_compiler.h"
#include "gui/theme.h"
#include "gui/view/volume_canvas.h"

namespace voxkiln {
namespace {

/// Runs before QApplication's constructor, which is too late to ask for an OpenGL version.
int& beforeQtStarts(int& argc) {
    VolumeCanvas::requestSurfaceFormat();
    return argc;
}

}  // namespace

Application::Application(int& argc, char** argv) : QApplication(beforeQtStarts(argc), argv) {
    // Qt has adopted the user's locale, whose decimal comma would reach the file libraries and drivers.
    std::setlocale(LC_NUMERIC, "C");
    setApplicationName("Voxkiln");
    setApplicationVersion(VOXKILN_VERSION);
    setDesktopFileName("voxkiln");
    setWindowIcon(QIcon(":/icons/voxkiln.png"));
    setStyle(makeStyle());
}

int Application::run() {
    constexpr int kBadUsage = 2;
    QCommandLineParser parser;
    parser.setApplicationDescription("Filters 3D microscopy stacks, with a live preview.");
    const QCommandLineOption help({"h", "help"}, "Show this help.");
    const QCommandLineOption sample("sample", "Open the built-in sample.");
    parser.addOptions({help, sample});
    const QCommandLineOption version = parser.addVersionOption();
    parser.addPositionalArgument("FILE", "A stack, a folder that holds one, or a project.",
                                 "[FILE | PROJECT]");
    const bool understood = parser.parse(arguments());
    const QStringList files = parser.positionalArguments();
    if (!understood || files.size() > (parser.isSet(sample) ? 0 : 1)) {
        const QString problem = understood ? "give one file or --sample, not more" : parser.errorText();
        std::fprintf(stderr, "voxkiln-gui: %s\n", qUtf8Printable(problem));
        return kBadUsage;
    }
    if (parser.isSet(help)) {
        parser.showHelp();
    }
    if (parser.isSet(version)) {
        parser.showVersion();
    }

    Workspace workspace(preferencesPath());
    const EarlyCompiler compiler(workspace.registry, workspace.document, workspace.devices);
    MainWindow window(workspace);
    if (parser.isSet(sample)) {
        workspace.document.openSample();
    } else if (!files.isEmpty()) {
        const QString& named = files.front();
        window.open(
            toPath(isAddress(toPath(named)) ? named : QDir::cleanPath(QDir().absoluteFilePath(named))));
    }
    window.show();
    window.offerRecovery();
    return exec();
}

}  // namespace voxkiln
