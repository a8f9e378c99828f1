#include "gui/dialogs/batch_dialog.h"

#include <QCheckBox>
#include <QDir>
#include <QDropEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QSet>
#include <QShortcut>

#include "core/base/text.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/output_dialog.h"
#include "gui/model/document/document.h"
#include "gui/model/document/stack_properties.h"
#include "gui/model/jobs/exporter.h"
#include "gui/model/jobs/saved_models.h"
#include "gui/model/preview/preview_engine.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

std::vector<const Operation*> enabledOperations(const Document& document) {
    std::vector<const Operation*> operations;
    for (const Step& step : document.pipeline().steps) {
        if (step.enabled) {
            operations.push_back(&document.registry().get(step.operation));
        }
    }
    return operations;
}

bool endsInTable(const Document& document) {
    const std::vector<const Operation*> operations = enabledOperations(document);
    return !operations.empty() && operations.back()->result != ResultKind::Volume;
}

QString describeBatchSteps(const Document& document) {
    std::vector<std::string> labels;
    for (const Operation* operation : enabledOperations(document)) {
        labels.push_back(operation->label);
    }
    return labels.empty() ? "None, so the stacks are only converted"
                          : QString::fromStdString(join(labels, " → "));
}

/// The id of the one whose objects the last step measures. Empty if there is none.
std::string stepWithLabels(const Document& document) {
    if (!document.graph() || !endsInTable(document)) {
        return {};
    }
    const Node& measured = picturedNode(document.graph()->result());
    const bool hasLabels =
        std::ranges::count(measured.info.content.list(measured.info.shape.c), Content::Labels) > 0;
    return hasLabels && !measured.source ? measured.id : "";
}

class BatchDialog : public OutputDialog {
public:
    BatchDialog(QWidget& parent, const Document& document, Exporter& exporter, WindowMemory& memory,
                const QStringList& files)
        : OutputDialog(parent, "Batch", "Start", memory, endsInTable(document)),
          document_(document),
          exporter_(exporter) {
        setAcceptDrops(true);
        list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
        list_->setTextElideMode(Qt::ElideLeft);
        list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        list_->setMinimumWidth(fontMetrics().averageCharWidth() * 84);
        list_->setUniformItemSizes(true);
        QPushButton* addFiles = makeButton("&Add files…", [this] {
            chooseFilesToOpen(*this, "Add Stacks", readableFormats(), document_.path(),
                              [this](const QStringList& chosen) { add(chosen); });
        });
        QPushButton* addFolder = makeButton("A&dd a folder stack…", [this] {
            chooseFolder(*this, "Add an OME-Zarr or a Folder of Planes", document_.path(),
                         [this](const std::filesystem::path& path) { add({toText(path)}); });
        });
        addFolder->setToolTip("An OME-Zarr, or a folder of planes, which counts as one stack.");
        QPushButton* addAll = makeButton("Add a&ll in a folder…", [this] {
            chooseFolder(*this, "Add Every Stack in a Folder", document_.path(),
                         [this](const std::filesystem::path& path) { addStacksIn(path); });
        });
        QPushButton* browse = makeButton("&Browse…", [this] {
            chooseFolder(*this, "Output Folder", toPath(folder_->text()),
                         [this](const std::filesystem::path& path) {
                             folder_->setText(QDir::toNativeSeparators(toText(path)));
                         });
        });

        addRow("Steps", makeParagraph(describeBatchSteps(document)));
        addRow("&Stacks", list_, "Drop files here, or add them with the buttons below.");
        addRow({}, {addFiles, addAll, addFolder, remove_, nullptr, count_});
        addRow("Output &folder", {folder_, browse},
               "Each result is named after its stack. The folder is made if need be.");
        addFormatRows("As the steps give it");
        if (endsInTable(document)) {
            pooled_ = new QCheckBox("On&e table of all stacks");
            pooled_->setChecked(true);
            pooledName_ = new QLineEdit("all-stacks.csv");
            addRow({}, {pooled_, pooledName_},
                   "Beside the table of each. Its columns file and series say where a row is from.");
            pooledName_->setAccessibleName("Name of the table of all");
            connect(pooled_, &QCheckBox::toggled, pooledName_, &QWidget::setEnabled);
        }
        if (!stepWithLabels(document).empty()) {
            labels_ = new QCheckBox("Also write the labels");
            addRow({}, labels_, "As OME-TIFF, to check the objects of each stack later.");
        }
        addRow({}, replace_,
               "A result that the same steps have made from the same stack is skipped either way.");
        const OpenOptions& options = document.openOptions();
        if (document.source() && !document.source()->origin().seriesNames.empty()) {
            oneSeries_ = new QCheckBox(QString("O&nly series %1 of each file").arg(options.series));
            addRow({}, oneSeries_, "Otherwise every series of a file gets a result of its own.");
        }
        if (hasCorrections(options)) {
            sameProperties_ = new QCheckBox("&Use the open stack's corrections for all");
            addRow({}, sameProperties_, "Applies what was set in Stack Properties to every stack.");
        }

        connect(list_, &QListWidget::itemSelectionChanged, this, [this] { refresh(); });
        connect(new QShortcut(QKeySequence::Delete, list_, nullptr, nullptr, Qt::WidgetShortcut),
                &QShortcut::activated, remove_, &QPushButton::click);
        add(files);
    }

private:
    void dragEnterEvent(QDragEnterEvent* event) override { acceptFiles(*event); }
    void dropEvent(QDropEvent* event) override { add(acceptFiles(*event)); }

    void add(const QStringList& files) {
        QSet<QString> listed;
        for (int row = 0; row < list_->count(); ++row) {
            listed << list_->item(row)->text();
        }
        for (const QString& file : files) {
            if (const QString name = QDir::toNativeSeparators(QDir::cleanPath(file));
                !listed.contains(name)) {
                listed << name;
                list_->addItem(name);
            }
        }
        if (folder_->text().isEmpty() && list_->count() > 0) {
            folder_->setText(toText(toPath(list_->item(0)->text()).parent_path() / "results"));
        }
        refresh();
    }

    void addStacksIn(const std::filesystem::path& folder) {
        const std::vector<FileFormat> readable = readableFormats();
        QStringList stacks;
        for (const QFileInfo& entry :
             QDir(toText(folder)).entryInfoList(QDir::AllEntries | QDir::NoDotAndDotDot, QDir::Name)) {
            if (formatOfName(readable, entry.fileName())) {
                stacks << entry.filePath();
            }
        }
        showError(stacks.isEmpty() ? "that folder holds no file that Voxkiln reads" : "");
        add(stacks);
    }

    void refresh() {
        const int count = list_->count();
        count_->setText(count == 0   ? "Drop stacks here"
                        : count == 1 ? "1 stack"
                                     : QString("%1 stacks").arg(count));
        remove_->setEnabled(!list_->selectedItems().isEmpty());
        goButton().setEnabled(count > 0);
    }

    bool apply() override {
        BatchRequest request{.extension = extension().toStdString(),
                             .pipeline = stepsEndingIn(document_, dtype()),
                             .overwrite = replace_->isChecked(),
                             .compress = compress(),
                             .sharded = sharded()};
        for (int row = 0; row < list_->count(); ++row) {
            request.inputs.push_back(toPath(list_->item(row)->text()));
        }
        if (request.inputs.empty() || folder_->text().trimmed().isEmpty()) {
            throw UsageError("add some stacks, and choose a folder for the results");
        }
        request.folder = typedPath(folder_->text(), request.inputs.front().parent_path());
        if (pooled_ != nullptr && pooled_->isChecked()) {
            const QString name = pooledName_->text().trimmed();
            if (name.isEmpty()) {
                throw UsageError("give the table of all stacks a name");
            }
            request.table = typedPath(lacksExtension(formats(), name) ? name + ".csv" : name, request.folder);
        }
        if (labels_ != nullptr && labels_->isChecked()) {
            request.extras = {{stepWithLabels(document_), ".ome.tif"}};
        }
        if (sameProperties_ != nullptr && sameProperties_->isChecked()) {
            request.open = withCorrectionsOf(document_.openOptions(), {});
        }
        if (oneSeries_ != nullptr && oneSeries_->isChecked()) {
            request.everySeries = false;
            request.open.series = document_.openOptions().series;
        }
        request.pipeline = withSavedModels(document_, request.pipeline, request.folder);
        exporter_.queueBatch(request);
        rememberFormat();
        return true;
    }

    const Document& document_;
    Exporter& exporter_;
    QListWidget* list_ = new QListWidget;
    QPushButton* remove_ = makeButton("&Remove", [this] {
        qDeleteAll(list_->selectedItems());
        refresh();
    });
    QLabel* count_ = makeLabel({}, Tone::Quiet);
    QLineEdit* folder_ = new QLineEdit;
    QCheckBox* replace_ = new QCheckBox("Re&place other files of the same name");
    QCheckBox* pooled_ = nullptr;
    QLineEdit* pooledName_ = nullptr;
    QCheckBox* labels_ = nullptr;
    QCheckBox* oneSeries_ = nullptr;
    QCheckBox* sameProperties_ = nullptr;
};

}  // namespace

void showBatch(QWidget& parent, const Document& document, Exporter& exporter, WindowMemory& memory,
               const QStringList& files) {
    (new BatchDialog(parent, document, exporter, memory, files))->open();
}

}  // namespace voxkiln
