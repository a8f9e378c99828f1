#include "gui/dialogs/further_results.h"

#include <QComboBox>
#include <QLineEdit>
#include <QRegularExpression>
#include <algorithm>

#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/panels/link_button.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

QString describeResultOf(const Document& document, std::size_t step, bool asOutlines) {
    const Node& node = document.graph()->step(step);
    const PerChannel<Content>& content = node.info.content;
    const std::string kind = asOutlines                                      ? "outlines"
                             : node.kind != ResultKind::Volume               ? "table"
                             : content.isUniform() && isDiscrete(content[0]) ? contentName(content[0])
                                                                             : "stack";
    const std::string& label = document.registry().get(document.pipeline().steps[step].operation).label;
    return QString::fromStdString(std::to_string(step + 1) + ". " + label + " (" + kind + ")");
}

}  // namespace

FurtherResults::FurtherResults(const Document& document)
    : graph_(document.graph()),
      column_(new QVBoxLayout(this)),
      add_(makeLinkButton("Add the result of an earlier step", "What the results share is computed once.",
                          [this] { addRow(); })) {
    for (const std::size_t step : furtherSteps(document)) {
        const Node& node = graph_->step(step);
        const bool hasLabels =
            node.kind == ResultKind::Volume &&
            std::ranges::count(node.info.content.list(node.info.shape.c), Content::Labels) > 0;
        for (const bool asOutlines : hasLabels ? std::vector{false, true} : std::vector{false}) {
            offers_.push_back({step, asOutlines});
            names_ << describeResultOf(document, step, asOutlines);
        }
    }
    column_->setContentsMargins({});
    column_->addLayout(makeRow({add_, nullptr}));
    setFocusProxy(add_);
}

void FurtherResults::follow(const std::filesystem::path& withoutExtension, const QString& extension) {
    stem_ = withoutExtension;
    extension_ = extension;
    for (const Row& row : rows_) {
        if (!row.file->isModified()) {
            // An id from a pipeline file need not suit a file's name.
            const QString id =
                QString::fromStdString(nodeOf(row).id).replace(QRegularExpression("[^\\w-]"), "_");
            row.file->setText(toText(stem_.filename()) + "-" + id +
                              (offers_.at(row.step->currentIndex()).asOutlines ? "-outlines" : "") +
                              extensionOf(row));
        }
    }
}

std::vector<FurtherResult> FurtherResults::results() const {
    std::vector<FurtherResult> all;
    for (const Row& row : rows_) {
        const QString typed = toText(typedPath(row.file->text(), stem_.parent_path()));
        all.push_back({nodeOf(row).id,
                       toPath(lacksExtension(writableFormats(), typed) ? typed + extensionOf(row) : typed),
                       offers_.at(row.step->currentIndex()).asOutlines});
    }
    return all;
}

void FurtherResults::addRow() {
    const Row row{new QWidget, makeChoices(names_), new QLineEdit};
    int unused = -1;
    for (int index = 0; index < names_.size(); ++index) {
        if (std::ranges::none_of(rows_,
                                 [&](const Row& other) { return other.step->currentIndex() == index; })) {
            unused = unused < 0 || !offers_[index].asOutlines ? index : unused;
        }
    }
    row.step->setCurrentIndex(std::max(unused, 0));
    row.step->setAccessibleName("Step");
    row.file->setAccessibleName("File of the step");
    row.file->setToolTip("Its extension picks the format. Without a folder, it goes beside the first file.");
    QHBoxLayout* cells =
        makeRow({row.step, row.file,
                 makeIconButton("remove", "Do not write this", [this, row] { removeRow(row.widget); })});
    cells->setStretch(0, 4);
    cells->setStretch(1, 3);
    row.widget->setLayout(cells);
    row.widget->setObjectName(QString("further %1").arg(rows_.size()));
    column_->insertWidget(static_cast<int>(rows_.size()), row.widget);
    rows_.push_back(row);
    connect(row.step, &QComboBox::activated, this, &FurtherResults::refresh);
    connect(row.file, &QLineEdit::textEdited, this, &FurtherResults::edited);
    row.step->setFocus();
    refresh();
}

void FurtherResults::removeRow(QWidget* widget) {
    std::erase_if(rows_, [&](const Row& row) { return row.widget == widget; });
    column_->removeWidget(widget);
    widget->hide();
    widget->deleteLater();
    refresh();
}

void FurtherResults::refresh() {
    add_->setVisible(rows_.size() < offers_.size());
    follow(stem_, extension_);
    emit edited();
}

const Node& FurtherResults::nodeOf(const Row& row) const {
    return graph_->step(offers_.at(row.step->currentIndex()).step);
}

QString FurtherResults::extensionOf(const Row& row) const {
    return nodeOf(row).kind != ResultKind::Volume ? ".csv" : extension_;
}

}  // namespace voxkiln
