#include "gui/model/devices/diagnostics.h"

#include <QSysInfo>
#include <QThread>
#include <algorithm>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/proofs.h"
#include "core/pipeline/evaluator.h"
#include "core/pipeline/self_test.h"
#include "gui/model/devices/device_speed.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {
namespace {

std::string imageFormatsOf(const DeviceInfo& device) {
    try {
        return device.hasImages ? join(imageFormats(device), ", ") : "none";
    } catch (const Error& error) {
        return inAppTerms(error);
    }
}

std::string deviceReport(const DeviceInfo& device) {
    const auto yesOrNo = [](bool value) { return std::string(value ? "yes" : "no"); };
    const std::vector<std::string> setAside = kernelsSetAside(device);
    return join({"  Device " + describeDevice(device),
                 "Usable: " + (device.unusableBecause.empty() ? "yes" : "no, " + device.unusableBecause),
                 "Vendor: " + device.vendor, "Driver: " + device.driverVersion + ", " + device.openclVersion,
                 "Compute units: " + std::to_string(device.computeUnits) + " at " +
                     std::to_string(device.clockMHz) + " MHz",
                 "Largest allocation: " + formatBytes(device.largestAllocation),
                 "Local memory: " + formatBytes(device.localMemoryBytes),
                 "Largest work group: " + std::to_string(device.largestWorkGroup),
                 "Shares the host's memory: " + yesOrNo(device.sharesHostMemory),
                 "Double precision: " + yesOrNo(device.hasDoubles),
                 "Largest 3D image side: " + std::to_string(device.largestImage3d),
                 "Image formats: " + imageFormatsOf(device),
                 "Set aside: " + (setAside.empty() ? "nothing" : join(setAside, "\n      "))},
                "\n    ");
}

/// Opens every device, so it can take seconds.
std::string platformReport(const DeviceList& list) {
    std::vector<std::string> parts;
    for (int index = 0; index < std::ssize(list.platforms); ++index) {
        const PlatformInfo& platform = list.platforms[index];
        parts.push_back("\nPlatform " + join({platform.name, platform.vendor, platform.version}, ", "));
        for (const DeviceInfo& device : list.devices) {
            if (device.platform == index) {
                parts.push_back(deviceReport(device));
            }
        }
    }
    return parts.empty() ? "\nThere is no OpenCL platform." : join(parts, "\n");
}

std::string speedReport(const DeviceInfo& device, const JobControl& control) {
    const auto line = [](const std::string& name, double bytesPerSecond) {
        return "\n  " + name + ": " + formatNumber(bytesPerSecond / 1e9, 3) + " GB/s";
    };
    Context context(device);
    const DeviceSpeed speed = measureDeviceSpeed(context, control);
    return "Speed, measured with " + formatBytes(speed.arrayBytes) + ":" +
           line("To the device", speed.upload) + line("From the device", speed.download) +
           line("Copy on the device", speed.copy);
}

std::string settingsReport(const DeviceInfo& device, const ComputeSettings& settings) {
    constexpr std::array kLibraries{"automatic", "VkFFT", "clFFT"};
    const MemoryBudget budget = settings.budgetFor(device);
    return "Budget: " + formatBytes(budget.device) + " on the device and " + formatBytes(budget.host) +
           " of RAM; step cache " + std::to_string(settings.cachePercent) + "%, storage " +
           std::string(storageName(settings.storage)) + ", FFT " +
           kLibraries.at(static_cast<std::size_t>(settings.fftLibrary));
}

}  // namespace

Diagnostics::Diagnostics(const Devices& devices, const Registry& registry, QObject* parent)
    : QObject(parent),
      devices_(devices),
      registry_(registry),
      surveyor_([this](const std::string& message) {
          speed_ = "The speed could not be measured: " + message;
          emit changed();
      }),
      tester_(
          [this](const std::string& message) { addTestLine("The self-test could not run: " + message); }) {
    connect(&devices, &Devices::changed, this, &Diagnostics::survey);
}

void Diagnostics::start(const QString& openGlRenderer) {
    openGlRenderer_ = openGlRenderer;
    started_ = true;
    survey();
}

void Diagnostics::stop() {
    started_ = false;
    surveyor_.cancel();
    if (tester_.busy()) {
        tester_.cancel();
        addTestLine("Stopped.");
    }
}

void Diagnostics::survey() {
    if (!started_ || devices_.isSearching()) {
        return;
    }
    speed_ = devices_.choice() ? "Measuring the speed…" : "";
    surveyor_.replace([this, list = devices_.list(), choice = devices_.choice()](const Worker::Link& link) {
        link.post([this, text = platformReport(list)] {
            platforms_ = text;
            emit changed();
        });
        return [this, text = choice ? speedReport(choice->device, {.stop = link.stop()}) : ""] {
            speed_ = text;
            emit changed();
        };
    });
    emit changed();
}

void Diagnostics::runSelfTest() {
    if (!canRunSelfTest()) {
        return;
    }
    const DeviceInfo device = devices_.choice()->device;
    tester_.replace([this, device, settings = devices_.settings()](const Worker::Link& link) {
        const auto tell = [&](const SelfTestResult& result) {
            link.post([this, result] {
                addTestLine("  " + result.operation +
                            (result.passed ? ": passed" : ": FAILED, " + result.detail));
            });
        };
        Context context(device, {.triesAnew = true});
        settings.applyTo(context);
        const std::vector<SelfTestResult> results =
            voxkiln::runSelfTest(context, registry_, {.stop = link.stop()}, tell);
        for (const std::string& account : context.kernels().proofs().accounts()) {
            link.post([this, account] { addTestLine("  Set aside: " + account); });
        }
        const auto passed = std::ranges::count_if(results, &SelfTestResult::passed);
        return [this, verdict = std::to_string(passed) + " of " + std::to_string(results.size()) +
                                " passed."] { addTestLine(verdict); };
    });
    selfTest_.clear();
    addTestLine("Self-test of device " + describeDevice(device));
}

void Diagnostics::addTestLine(const std::string& line) {
    selfTest_ << QString::fromStdString(line);
    emit changed();
}

QString Diagnostics::systemText() const {
    std::vector<std::string> lines{QString("Voxkiln " VOXKILN_VERSION ", Qt %1, %2")
                                       .arg(qVersion(), QSysInfo::prettyProductName())
                                       .toStdString(),
                                   std::to_string(QThread::idealThreadCount()) + " processor threads, " +
                                       formatBytes(usableMemory()) + " of RAM",
                                   "OpenGL: " + openGlRenderer_.toStdString()};
    if (const std::optional<DeviceChoice>& choice = devices_.choice()) {
        lines.insert(lines.end(),
                     {"\nIn use: device " + describeDevice(choice->device), "Chosen by: " + choice->decidedBy,
                      settingsReport(choice->device, devices_.settings())});
    }
    lines.insert(lines.end(), {devices_.notice(), speed_, platforms_});
    std::erase(lines, "");
    return QString::fromStdString(join(lines, "\n"));
}

QString Diagnostics::report() const {
    return systemText() + "\n\n" + (selfTest_.isEmpty() ? "The self-test was not run." : selfTestText()) +
           '\n';
}

}  // namespace voxkiln
