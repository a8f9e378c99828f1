#include "gui/dialogs/file_dialogs.h"

#include <QDropEvent>
#include <QFileDialog>
#include <QHeaderView>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QRegularExpression>
#include <QTreeView>

#include "core/formats/web.h"
#include "gui/model/document/document.h"

namespace voxkiln {
namespace {

QStringList extensionsOf(const std::vector<FileFormat>& formats) {
    QStringList extensions;
    for (const FileFormat& format : formats) {
        for (const std::string& extension : format.extensions) {
            extensions << QString::fromStdString(extension);
        }
    }
    extensions.removeDuplicates();
    return extensions;
}

QString filterFor(const std::string& name, const std::vector<FileFormat>& formats) {
    return QString::fromStdString(name) + " (*" + extensionsOf(formats).join(" *") + ")";
}

QFileDialog* makeFileDialog(QWidget& parent, const QString& title, const std::filesystem::path& neighbour) {
    auto* dialog = new QFileDialog(parent.window(), title, toText(neighbour.parent_path()));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    // Qt's own dialog, which serves where the desktop has none, is too small for microscopes' file names.
    dialog->resize(dialog->fontMetrics().averageCharWidth() * 140, dialog->fontMetrics().height() * 34);
    if (const auto* files = dialog->findChild<QTreeView*>()) {
        files->header()->setStretchLastSection(false);
        files->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
        files->header()->setResizeContentsPrecision(0);
        files->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    }
    return dialog;
}

QFileDialog* makeOpenDialog(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                            const std::filesystem::path& neighbour) {
    QFileDialog* dialog = makeFileDialog(parent, title, neighbour);
    QStringList filters{"All files (*)"};
    if (!formats.empty()) {
        filters.prepend(filterFor("Supported files", formats));
    }
    dialog->setNameFilters(filters);
    dialog->setOption(QFileDialog::HideNameFilterDetails);
    return dialog;
}

void openForOne(QFileDialog& dialog, QWidget& parent, const OnOpen& onOpen) {
    QObject::connect(&dialog, &QFileDialog::fileSelected, &parent,
                     [onOpen](const QString& file) { onOpen(toPath(QDir::cleanPath(file))); });
    dialog.open();
}

}  // namespace

void chooseFileToOpen(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                      const std::filesystem::path& neighbour, const OnOpen& onOpen) {
    QFileDialog* dialog = makeOpenDialog(parent, title, formats, neighbour);
    dialog->setFileMode(QFileDialog::ExistingFile);
    openForOne(*dialog, parent, onOpen);
}

void chooseFilesToOpen(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                       const std::filesystem::path& neighbour,
                       const std::function<void(const QStringList&)>& onOpen) {
    QFileDialog* dialog = makeOpenDialog(parent, title, formats, neighbour);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, &parent, onOpen);
    dialog->open();
}

void chooseFolder(QWidget& parent, const QString& title, const std::filesystem::path& neighbour,
                  const OnOpen& onOpen) {
    QFileDialog* dialog = makeFileDialog(parent, title, neighbour);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->setOption(QFileDialog::ShowDirsOnly);
    openForOne(*dialog, parent, onOpen);
}

void chooseFileToSave(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                      const std::filesystem::path& proposal, const OnSave& onSave) {
    chooseDestination(parent, title, formats, proposal, [=, &parent](const std::filesystem::path& path) {
        if (!formatOfName(formats, toText(path))) {
            confirm(parent,
                    QString("“%1” cannot be written. End the name in %2.")
                        .arg(toText(path.filename()), extensionsOf(formats).join(" or ")),
                    "Change the Name",
                    [=, &parent] { chooseFileToSave(parent, title, formats, proposal, onSave); });
        } else if (QFile::exists(toText(path))) {
            confirmReplacing(parent, path, [onSave, path] { onSave(path, true); });
        } else {
            onSave(path, false);
        }
    });
}

void chooseDestination(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                       const std::filesystem::path& proposal, const OnOpen& onChoose) {
    QStringList filters;
    for (const FileFormat& format : formats) {
        filters << filterFor(format.name, {format});
    }
    QFileDialog* dialog = makeFileDialog(parent, title, proposal);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    if (const auto proposed = formatOfName(formats, toText(proposal))) {
        dialog->selectNameFilter(filters[proposed->index]);
    }
    dialog->selectFile(toText(proposal.filename()));
    // The dialog would ask about the name as typed, which may still lack its extension.
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    QObject::connect(dialog, &QDialog::accepted, &parent, [dialog, formats, filters, onChoose] {
        QString file = dialog->selectedFiles().front();
        if (lacksExtension(formats, file)) {
            const qsizetype chosen = std::max<qsizetype>(0, filters.indexOf(dialog->selectedNameFilter()));
            file += QString::fromStdString(formats[chosen].extensions.front());
        }
        onChoose(toPath(file));
    });
    dialog->open();
}

std::optional<NamedFormat> formatOfName(const std::vector<FileFormat>& formats, const QString& name) {
    std::optional<NamedFormat> found;
    for (int index = 0; index < std::ssize(formats); ++index) {
        for (const QString& extension : extensionsOf({formats[index]})) {
            if (name.endsWith(extension, Qt::CaseInsensitive) &&
                (!found || extension.size() > found->ending.size())) {
                found = {index, name.right(extension.size())};
            }
        }
    }
    return found;
}

bool lacksExtension(const std::vector<FileFormat>& formats, const QString& name) {
    static const QRegularExpression kTypeOfFile(R"(\.[A-Za-z][A-Za-z0-9]{0,3}$)");
    return !formatOfName(formats, name) && !name.contains(kTypeOfFile);
}

std::filesystem::path proposedFile(const Document& document, const QString& suffix) {
    if (document.path().empty()) {
        return toPath(QDir::home().filePath(QString::fromStdString(document.name()) + suffix));
    }
    // The path may go on inside a file, or be a pattern.
    std::filesystem::path stack =
        isAddress(document.path())
            ? toPath(QDir::homePath()) / withoutSecrets(document.path()).filename()
            : toPath(QDir::cleanPath(QDir().absoluteFilePath(toText(document.path()))));
    while (stack.has_relative_path() && !QFileInfo(toText(stack.parent_path())).isDir()) {
        stack = stack.parent_path();
    }
    QString name = toText(stack.filename()).remove(QRegularExpression("[*?]"));
    if (const auto format = formatOfName(readableFormats(), name)) {
        name.chop(format->ending.size());
    }
    return stack.parent_path() / toPath(name + suffix);
}

void confirm(QWidget& parent, const QString& question, const QString& goAhead,
             const std::function<void()>& onConfirm, const std::function<void()>& onSave) {
    auto* box = new QMessageBox(QMessageBox::Warning, "Voxkiln", {}, QMessageBox::Cancel, parent.window());
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(question);
    const QPushButton* button = box->addButton(goAhead, QMessageBox::AcceptRole);
    box->setDefaultButton(QMessageBox::Cancel);
    // Queued, so that the box has closed by then.
    QObject::connect(button, &QPushButton::clicked, &parent, onConfirm, Qt::QueuedConnection);
    if (onSave) {
        QPushButton* save = box->addButton("Save Project", QMessageBox::AcceptRole);
        box->setDefaultButton(save);
        QObject::connect(save, &QPushButton::clicked, &parent, onSave, Qt::QueuedConnection);
    }
    box->open();
}

void warnOf(QWidget& parent, const QString& title, const std::string& message) {
    auto* box = new QMessageBox(QMessageBox::Warning, title, QString::fromStdString(message), QMessageBox::Ok,
                                &parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

void confirmReplacing(QWidget& parent, const std::filesystem::path& path,
                      const std::function<void()>& onConfirm) {
    confirm(parent, QString("“%1” already exists. Replace it?").arg(toText(path.filename())), "Replace",
            onConfirm);
}

std::filesystem::path typedPath(const QString& text, const std::filesystem::path& folder) {
    QString path = QDir::fromNativeSeparators(text.trimmed());
    if (path.size() > 1 && path.startsWith('"') && path.endsWith('"')) {
        path = path.mid(1).chopped(1);
    }
    if (path == "~" || path.startsWith("~/")) {
        path.replace(0, 1, QDir::homePath());
    }
    return toPath(QDir::cleanPath(QDir(toText(folder)).absoluteFilePath(path)));
}

QStringList acceptFiles(QDropEvent& event) {
    QStringList files;
    for (const QUrl& url : event.mimeData()->urls()) {
        if (url.isLocalFile()) {
            files << QDir::cleanPath(url.toLocalFile());
        }
    }
    if (!files.isEmpty()) {
        // Never a move, after which a file manager may delete the file.
        event.setDropAction(Qt::CopyAction);
        event.accept();
    }
    return files;
}

}  // namespace voxkiln
