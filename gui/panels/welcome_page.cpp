#include "gui/panels/welcome_page.h"

#include <QAction>
#include <QDir>
#include <QFileInfo>
#include <QPushButton>

#include "core/formats/open.h"
#include "gui/commands/file_commands.h"
#include "gui/dialogs/shortcuts_dialog.h"
#include "gui/model/support/window_memory.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr int kWelcomeGap = 14;

QLabel* makeFormatList() {
    QStringList formats;
    for (const FileFormat& format : readableFormats()) {
        // No-break spaces keep a name on one line.
        formats << QString::fromStdString(format.name).replace(' ', QChar::Nbsp);
    }
    formats.removeDuplicates();
    QLabel* label = makeParagraph(formats.join("  ·  "), Tone::Quiet);
    label->setAlignment(Qt::AlignCenter);
    return label;
}

}  // namespace

WelcomePage::WelcomePage(FileCommands& files, const WindowMemory& memory, const QList<QAction*>& commands)
    : files_(files), memory_(memory), recent_(new QWidget) {
    constexpr int kIconSide = 80;
    QLabel* icon = makeLabel();
    icon->setPixmap(QIcon(":/icons/voxkiln.png").pixmap(kIconSide));
    QPushButton* browse = makeButton("Open a stack…", [&files] { files.openAction().trigger(); });
    QPushButton* folder = makeButton("Open a folder…", [&files] { files.openFolderAction().trigger(); });
    QPushButton* sample = makeButton("Try the sample", [&files] { files.sampleAction().trigger(); });
    folder->setToolTip("An OME-Zarr, or a folder with a file for each plane");
    sample->setToolTip("A built-in specimen to try filters on");
    sample->setObjectName("trySample");
    for (QPushButton* button : {browse, folder, sample}) {
        button->setProperty("primary", true);
    }
    recent_->setObjectName("recentFiles");
    recent_->setLayout(new QGridLayout);
    recent_->layout()->setContentsMargins(0, 0, 3 * kWelcomeGap, 0);
    QHBoxLayout* lists = makeRow({nullptr, recent_, makeShortcutList("Shortcuts", commands), nullptr});

    auto* dropZone = new QFrame;
    dropZone->setObjectName("dropZone");
    auto* column = new QVBoxLayout(dropZone);
    column->setSpacing(kWelcomeGap);
    column->addStretch(2);
    for (QLabel* label :
         {icon, makeLabel("Drop a stack here", Tone::Title),
          makeLabel("Tune filters on a crop, see the result at once, then export the whole stack.")}) {
        column->addWidget(label, 0, Qt::AlignHCenter);
    }
    column->addLayout(makeRow({nullptr, browse, folder, sample, nullptr}));
    column->addSpacing(kWelcomeGap);
    column->addLayout(lists);
    column->addStretch(3);
    column->addWidget(makeFormatList());

    auto* page = new QVBoxLayout(this);
    page->setContentsMargins(kWelcomeGap, kWelcomeGap, kWelcomeGap, kWelcomeGap / 2);
    page->addWidget(dropZone);

    connect(&memory, &WindowMemory::recentFilesChanged, this, &WelcomePage::listRecentFiles,
            Qt::QueuedConnection);
    listRecentFiles();
}

void WelcomePage::listRecentFiles() {
    const auto shortened = [this](const QString& text, Qt::TextElideMode where) {
        return fontMetrics().elidedText(text, where, fontMetrics().averageCharWidth() * 40);
    };
    qDeleteAll(recent_->findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    auto& grid = static_cast<QGridLayout&>(*recent_->layout());
    grid.setAlignment(Qt::AlignTop);
    grid.setHorizontalSpacing(kWelcomeGap);
    grid.addWidget(makeLabel("Recent", Tone::Heading), 0, 0);
    int row = 0;
    for (const QString& path : memory_.recentFiles()) {
        const QFileInfo file(path);
        auto* link = makeButton({}, [this, path] { files_.openRecent(path); });
        link->setProperty("link", true);
        link->setCursor(Qt::PointingHandCursor);
        link->setText(shortened(file.fileName(), Qt::ElideMiddle).replace('&', "&&"));
        link->setAccessibleName(file.fileName());
        link->setToolTip(plainToolTip(QDir::toNativeSeparators(path).toStdString()));
        grid.addWidget(link, ++row, 0, Qt::AlignLeft);
        grid.addWidget(
            makeLabel(shortened(QDir::toNativeSeparators(file.path()), Qt::ElideLeft), Tone::Quiet), row, 1);
    }
    recent_->setHidden(row == 0);
}

}  // namespace voxkiln
