#include "gui/dialogs/output_dialog.h"

#include <QCheckBox>
#include <QComboBox>

#include "core/formats/formats.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/support/window_memory.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr const char* kLastFormatKey = "export/format";
constexpr const char* kLastCompressionKey = "export/compress";

QString describeType(DType dtype) {
    const QString kind = !isInteger(dtype) ? "decimal numbers"
                                           : QString("whole numbers from %1 to %2")
                                                 .arg(static_cast<qint64>(lowestValue(dtype)))
                                                 .arg(static_cast<qint64>(highestValue(dtype)));
    return QString::fromStdString(dtypeName(dtype)) + ": " + kind;
}

}  // namespace

OutputDialog::OutputDialog(QWidget& parent, const QString& title, const QString& goAhead,
                           WindowMemory& memory, bool ofTable)
    : FormDialog(parent, title, goAhead),
      memory_(memory),
      ofTable_(ofTable),
      formats_(ofTable ? std::vector<FileFormat>{{"Table", {".csv"}}} : writableFormats()),
      format_(makeChoices()) {
    for (const FileFormat& format : formats_) {
        format_->addItem(QString::fromStdString(format.name + " (" + format.extensions.front() + ")"));
    }
    chooseFormatOf(memory.recall(kLastFormatKey).toString());
}

void OutputDialog::addFormatRows(const QString& ownType) {
    connect(format_, &QComboBox::activated, this, [this] {
        offerCompression();
        formatChosen();
        choicesChanged();
    });
    if (ofTable_) {
        addRow("F&ormat", format_, "The last step measures, so the result is a table.");
        return;
    }
    compress_ = new QCheckBox("Co&mpress");
    compress_->setAccessibleName("Compress");
    compress_->setChecked(memory_.recall(kLastCompressionKey).toBool());
    connect(compress_, &QCheckBox::clicked, this, [this] { choicesChanged(); });
    sharded_ = new QCheckBox("Shards");
    sharded_->setAccessibleName("Shards");
    sharded_->setToolTip("OME-Zarr 0.5, which has far fewer files. Older programs read only 0.4.");
    connect(sharded_, &QCheckBox::clicked, this, [this] { choicesChanged(); });
    addRow("F&ormat", {format_, compress_, sharded_},
           "TIFF opens in Fiji as it is. OME-TIFF holds any voxel type. OME-Zarr is a folder with "
           "several resolutions, for very large stacks.");
    offerCompression();

    type_ = makeChoices({ownType});
    for (const DType dtype : kAllDTypes) {
        type_->addItem(describeType(dtype));
    }
    connect(type_, &QComboBox::activated, this, [this] { choicesChanged(); });
    addRow("&Type", type_, "Changing the type rounds and clips values. It never rescales them.");
}

void OutputDialog::offerCompression() {
    if (compress_ != nullptr) {
        const bool offered = formatToWrite(toPath("stack" + extension())).createCompressed != nullptr;
        sharded_->setVisible(extension().endsWith(".zarr"));
        compress_->setEnabled(offered);
        compress_->setToolTip(offered ? "A smaller file with the same voxels, which takes longer to write."
                                      : "This format has no such choice.");
    }
}

QString OutputDialog::extension() const {
    return QString::fromStdString(formats_.at(format_->currentIndex()).extensions.front());
}

void OutputDialog::chooseFormatOf(const QString& name) {
    if (const auto named = formatOfName(formats_, name)) {
        format_->setCurrentIndex(named->index);
        offerCompression();
    }
}

bool OutputDialog::sharded() const {
    return sharded_ != nullptr && !sharded_->isHidden() && sharded_->isChecked();
}

bool OutputDialog::compress() const {
    return compress_ != nullptr && compress_->isEnabled() && compress_->isChecked();
}

std::optional<DType> OutputDialog::dtype() const {
    return type_ != nullptr && type_->currentIndex() > 0
               ? std::optional(kAllDTypes.at(type_->currentIndex() - 1))
               : std::nullopt;
}

void OutputDialog::rememberFormat() {
    if (!ofTable_) {
        memory_.remember(kLastFormatKey, extension());
        memory_.remember(kLastCompressionKey, compress_->isChecked());
    }
}

}  // namespace voxkiln
