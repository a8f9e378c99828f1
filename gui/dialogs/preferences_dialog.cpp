#include "gui/dialogs/preferences_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/model/devices/compiled_programs.h"
#include "gui/model/devices/devices.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

QString explainDevices(const Devices& devices) {
    if (devices.list().devices.empty()) {
        return asSentence(missingDriverAdvice());
    }
    if (devices.environmentOverridesPreference()) {
        return "The environment variable VOXKILN_DEVICE is set, and overrides the devices chosen here until "
               "it is removed.";
    }
    return "These take effect at once, and the command line uses them too. An export that is running "
           "finishes as it began.";
}

std::optional<std::uint64_t> parseMemoryBudget(const std::string& text) {
    if (trim(text).empty()) {
        return {};
    }
    std::string withPoint = text;
    std::ranges::replace(withPoint, ',', '.');
    const std::optional<std::uint64_t> bytes = parseBytes(withPoint);
    if (bytes.value_or(0) < kLeastPreferredMemory) {
        throw UsageError("the memory budget must be a size of at least " +
                         formatBytes(kLeastPreferredMemory) + ", such as 4 GiB, or empty; not " +
                         quote(text) + ".");
    }
    return bytes;
}

class PreferencesDialog : public FormDialog {
public:
    PreferencesDialog(QWidget& parent, SavedPreferences& saved, const Devices& devices)
        : FormDialog(parent, "Preferences"), saved_(saved) {
        device_->addItem("Automatic");
        for (const DeviceInfo& device : devices.list().devices) {
            if (device.unusableBecause.empty()) {
                device_->addItem(QString::fromStdString(describeDevice(device)),
                                 QString::fromStdString(device.id));
                offerToJoin(device.id, describeDevice(device));
            }
        }
        for (const std::string& id : saved.get().moreDevices) {
            if (std::ranges::count(joining_, id, &Joining::id) == 0) {
                offerToJoin(id, id + " (not available now)");
            }
        }
        memory_->setPlaceholderText("Automatic; or type a size, such as 4 GiB");
        cache_->setRange(0, kMostCachePercent);
        cache_->setSingleStep(5);
        cache_->setSuffix(" %");

        addHeading("Computing");
        addRow("&Device", device_,
               "Where filters run. Automatic takes the best graphics card, or else the CPU.");
        if (joining_.size() > 1) {
            addRow("&Also export on", joiningBoxes_,
                   "These take tiles of exports and batches beside the device above. One that is much slower "
                   "holds the others up, and one of another model may round differently.");
        } else {
            joiningBoxes_->hide();
        }
        addRow("&Memory budget", memory_,
               "The most that filters take on the device, and of RAM. Larger stacks are computed in tiles. "
               "Automatic is 80% of the device's memory and half of the RAM.");
        addRow("&Storage", storage_,
               "What resampling and convolution read from. It changes their speed, never a result.");
        addRow("&FFT back end", fft_,
               "The library that is tried first, by steps that name none. The two round differently.");
        addWide(makeParagraph(explainDevices(devices), Tone::Quiet));
        addHeading("Caches");
        addRow("Step &cache", {cache_, makeLabel("of the preview's memory", Tone::Quiet), nullptr},
               "Keeps the result of each step, so that editing a step does not recompute those before it.");
        addRow(
            "Compiled &programs", {clear_, programs_, nullptr},
            "Filters that were compiled for a device are kept on disk, and compiled again if they are gone.");
        addHeading("Window");
        addRow("&Theme", theme_, "A dark window makes the dim parts of an image easier to see.");
        addRow("Mouse &wheel", wheel_,
               "What the wheel does over a slice. With Ctrl held, it does the other.");
        addSideButton(makeButton("Restore defaults", [this] { fillIn({}); }));
        connect(device_, &QComboBox::currentIndexChanged, this, [this] { greyOutChosenDevice(); });
        fillIn(saved.get());
        showProgramBytes();
    }

private:
    struct Joining {
        std::string id;
        QCheckBox* box;
    };

    void offerToJoin(const std::string& id, const std::string& label) {
        if (joiningBoxes_->layout() == nullptr) {
            (new QVBoxLayout(joiningBoxes_))->setContentsMargins({});
        }
        auto* box = new QCheckBox(QString::fromStdString(label).replace('&', "&&"));
        box->setAccessibleName("Also export on " + QString::fromStdString(label));
        joiningBoxes_->layout()->addWidget(box);
        joining_.push_back({id, box});
    }

    void greyOutChosenDevice() {
        for (const auto& [id, box] : joining_) {
            box->setEnabled(device_->currentData().toString().toStdString() != id);
        }
    }

    std::vector<std::string> joiningIds() const {
        std::vector<std::string> ids;
        for (const auto& [id, box] : joining_) {
            if (box->isChecked() && box->isEnabled()) {
                ids.push_back(id);
            }
        }
        return ids;
    }

    void fillIn(const Preferences& preferences) {
        shown_ = preferences;
        const QString id = QString::fromStdString(preferences.device.value_or(""));
        if (preferences.device && device_->findData(id) < 0) {
            device_->addItem("The saved device, which is not available now", id);
        }
        device_->setCurrentIndex(preferences.device ? device_->findData(id) : 0);
        for (const Joining& each : joining_) {
            each.box->setChecked(std::ranges::count(preferences.moreDevices, each.id) > 0);
        }
        memory_->setText(memoryText());
        storage_->setCurrentIndex(static_cast<int>(preferences.compute.storage));
        fft_->setCurrentIndex(static_cast<int>(preferences.compute.fftLibrary));
        cache_->setValue(preferences.compute.cachePercent);
        theme_->setCurrentIndex(static_cast<int>(preferences.theme));
        wheel_->setCurrentIndex(preferences.wheelZooms ? 1 : 0);
    }

    QString memoryText() const {
        return shown_.compute.memory ? QString::fromStdString(formatBytes(*shown_.compute.memory)) : "";
    }

    bool apply() override {
        const QVariant id = device_->currentData();
        // The text is rounded, so it is read back only if it was edited.
        const std::optional<std::uint64_t> memory = memory_->text() == memoryText()
                                                        ? shown_.compute.memory
                                                        : parseMemoryBudget(memory_->text().toStdString());
        saved_.set({.device = id.isValid() ? std::optional(id.toString().toStdString()) : std::nullopt,
                    .compute = {.storage = static_cast<Storage>(storage_->currentIndex()),
                                .fftLibrary = static_cast<FftLibrary>(fft_->currentIndex()),
                                .memory = memory,
                                .cachePercent = cache_->value()},
                    .theme = static_cast<Theme>(theme_->currentIndex()),
                    .wheelZooms = wheel_->currentIndex() == 1,
                    .moreDevices = joiningIds()});
        return true;
    }

    void clearPrograms() {
        try {
            clearCompiledPrograms();
        } catch (const FileError& error) {
            showError(inAppTerms(error));
        }
        showProgramBytes();
    }

    void showProgramBytes() {
        const std::uint64_t bytes = compiledProgramBytes();
        programs_->setText(QString::fromStdString((bytes > 0 ? formatBytes(bytes) : "none") + " on disk"));
        clear_->setEnabled(bytes > 0);
    }

    SavedPreferences& saved_;
    Preferences shown_;
    QComboBox* device_ = makeChoices();
    QWidget* joiningBoxes_ = new QWidget(this);
    std::vector<Joining> joining_;
    QLineEdit* memory_ = new QLineEdit;
    QComboBox* storage_ = makeChoices({"Automatic", "Buffers", "Images"});
    QComboBox* fft_ = makeChoices({"Automatic", "VkFFT", "clFFT"});
    QSpinBox* cache_ = new QSpinBox;
    QPushButton* clear_ = makeButton("Clear", [this] { clearPrograms(); });
    QLabel* programs_ = makeLabel({}, Tone::Quiet);
    QComboBox* theme_ = makeChoices({"Dark", "Light"});
    QComboBox* wheel_ = makeChoices({"Steps through slices, as in Fiji", "Zooms, as in napari"});
};

}  // namespace

void showPreferences(QWidget& parent, SavedPreferences& saved, const Devices& devices) {
    (new PreferencesDialog(parent, saved, devices))->open();
}

}  // namespace voxkiln
