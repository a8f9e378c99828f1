#include "gui/dialogs/help.h"

#include <QCoreApplication>
#include <QDesktopServices>
#include <QDir>
#include <QMessageBox>
#include <QUrl>

namespace voxkiln {
namespace {

void showInformation(QWidget& parent, const QString& title, const QString& text, const QString& details) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Close, parent.window());
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setInformativeText(details);
    box->open();
}

}  // namespace

void showManual(QWidget& parent, const QString& page) {
    const QString file = QDir::cleanPath(QCoreApplication::applicationDirPath() +
                                         "/../share/doc/voxkiln/manual/" + page + ".html");
    if (!QFile::exists(file)) {
        showInformation(parent, "Voxkiln", "This copy of Voxkiln has no manual.",
                        "It belongs in " + QDir::toNativeSeparators(file) + ". Install Voxkiln again.");
    } else if (!QDesktopServices::openUrl(QUrl::fromLocalFile(file))) {
        showInformation(parent, "Voxkiln", "No web browser could be started.",
                        "Open " + QDir::toNativeSeparators(file) + " in one yourself.");
    }
}

void showAbout(QWidget& window) {
    showInformation(window, "About Voxkiln", "Voxkiln " VOXKILN_VERSION,
                    "Filters, lines up and measures 3D microscopy stacks on any GPU.\n\n"
                    "It is free software under the BSD 3-Clause licence, and is built with Qt, VTK, ITK and "
                    "OpenCL.");
}

}  // namespace voxkiln
