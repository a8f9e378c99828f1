// Times the real window. app_bench.py runs it, and adds SciPy's and napari's times.

#include <QElapsedTimer>
#include <QEventLoop>
#include <QSlider>
#include <QTemporaryDir>
#include <QTimer>
#include <algorithm>
#include <cstdio>

#include "core/base/text.h"
#include "core/pipeline/presets.h"
#include "gui/application.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/main_window.h"

namespace voxkiln {
namespace {

double millisecondsOf(const QElapsedTimer& clock) {
    return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

void print(const std::string& name, double value) {
    std::printf("%s\t%.1f\n", name.c_str(), value);
    std::fflush(stdout);
}

/// Finds the longest time for which the UI thread handled no event.
class StallWatch {
public:
    StallWatch() {
        QObject::connect(&heartbeat_, &QTimer::timeout, [this] { beat(); });
        heartbeat_.setTimerType(Qt::PreciseTimer);
        heartbeat_.start(2);
        sinceBeat_.start();
    }

    double longest() {
        beat();
        return longest_;
    }

private:
    void beat() {
        longest_ = std::max(longest_, millisecondsOf(sinceBeat_));
        sinceBeat_.start();
    }

    QTimer heartbeat_;
    QElapsedTimer sinceBeat_;
    double longest_ = 0;
};

class BenchedApp {
public:
    /// Returns once a slice of `file` is on the screen.
    explicit BenchedApp(const QString& file) {
        QObject::connect(&workspace_.document, &Document::openFailed,
                         [this](const QString& message) { failure_ = message.toStdString(); });
        QElapsedTimer clock;
        clock.start();
        window_.open(toPath(file));
        window_.show();
        waitUntil([this] { return workspace_.pictures.hasSlice(); });
        window_.repaint();
        print("first slice", millisecondsOf(clock));
    }

    void finishOpening() {
        StallWatch watch;
        QElapsedTimer clock;
        clock.start();
        settle();
        print("rest of the views", millisecondsOf(clock));
        print("longest stall", watch.longest());
    }

    void tune() {
        settle();
        const Box3 whole = Box3::of(workspace_.document.source()->info().shape.space);
        workspace_.document.setCrop(whole);
        setSteps(2);
        settle();
        StallWatch watch;
        print("sigma changed", typicalChange());

        // Without the cache, each preview runs both steps and a second walk repeats the first one's work.
        Preferences uncached;
        uncached.compute.cachePercent = 0;
        workspace_.preferences.set(uncached);
        settle();
        print("both steps", typicalChange());
        walk("blur", "sigma");
        setSteps(2);
        workspace_.document.setCrop(intersection(whole, Box3::of({8, 48, 48})));
        walk("despeckle", "size");
        print("longest stall", watch.longest());
    }

    /// What adding each preset costs the UI thread, without the preview.
    void addPresets() {
        settle();
        workspace_.livePreview.setEnabled(false);
        for (const Preset& preset : presets()) {
            workspace_.document.setPipeline({});
            rest();
            StallWatch watch;
            workspace_.editor.append(preset);
            rest();
            print("stall adding " + preset.name, watch.longest());
        }
        workspace_.livePreview.setEnabled(true);
    }

    /// Each slider that a new step of these operations shows.
    void walkSliders(const QStringList& operations) {
        constexpr int kStops = 8;
        workspace_.preferences.set({.compute = {.cachePercent = 0}});
        workspace_.document.setCrop(Box3::of({8, 48, 48}));
        for (const QString& name : operations) {
            const Operation& operation = workspace_.registry.get(name.toStdString());
            for (const Parameter& parameter : operation.parameters) {
                workspace_.document.setPipeline({});
                rest();
                workspace_.editor.append(operation);
                rest();
                settle();
                if (QSlider* slider = sliderOf(name, QString::fromStdString(parameter.name))) {
                    walk(*slider, operation.name + " " + parameter.name, kStops);
                }
            }
        }
    }

    /// What the export dialog foretells for each preset, and what the export then takes.
    void exportPresets(const QStringList& names) {
        for (const QString& name : names) {
            const Preset* preset = findPreset(name.toStdString());
            workspace_.document.setPipeline({});
            if (preset != nullptr) {
                workspace_.editor.append(*preset);
            }
            rest();
            settle();
            const bool isTable = workspace_.document.graph()->result().kind != ResultKind::Volume;
            const ExportChoices choices{
                .path = toPath(settings_.filePath(isTable ? "result.csv" : "result.ome.tif"))};
            waitUntil([&] { return !workspace_.forecaster.forecast(choices).isTimingDisk; });
            print("estimate " + name.toStdString(),
                  1000 * workspace_.forecaster.forecast(choices).seconds.value_or(0));
            const ExportPlan plan = planExport(workspace_.document, choices);
            QElapsedTimer clock;
            clock.start();
            Context context(workspace_.devices.choice().value().device);
            Evaluator evaluator(context, MemoryBudget::forDevice(context.device()));
            exportResults(&evaluator, plan.items);
            print("export " + name.toStdString(), millisecondsOf(clock));
            std::filesystem::remove(choices.path);
        }
    }

private:
    /// Lets widgets be laid out, painted and deleted.
    static void rest() {
        QEventLoop loop;
        QTimer::singleShot(std::chrono::milliseconds(150), &loop, &QEventLoop::quit);
        loop.exec();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }

    void waitUntil(const std::function<bool()>& condition) {
        while (!condition()) {
            if (!failure_.empty()) {
                throw Error(failure_);
            }
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    }

    void settle() {
        waitUntil([this] { return !workspace_.busy(); });
    }

    void setSteps(double sigma) {
        workspace_.document.adoptSavedPipeline(
            {{{.operation = "median", .id = "despeckle", .settings = {{"size", "3"}}},
              {.operation = "gaussian", .id = "blur", .settings = {{"sigma", formatNumber(sigma)}}}}});
    }

    /// From the change until its preview has been painted.
    double time(const std::function<void()>& change) {
        settle();
        QElapsedTimer clock;
        clock.start();
        change();
        waitUntil([this] { return !workspace_.previewer.busy(); });
        QCoreApplication::processEvents();
        // The end of a slider may be a value that does not suit the step's other settings.
        if (!workspace_.previewer.preview() && !workspace_.document.problem()) {
            throw Error("there is no preview: " + workspace_.previewer.problem());
        }
        return millisecondsOf(clock);
    }

    /// The median over values of sigma near 2 that no cache has seen.
    double typicalChange() {
        std::vector<double> times(15);
        for (double& each : times) {
            each = time([this] { setSteps(2 + 0.001 * ++changes_); });
        }
        std::ranges::sort(times);
        return times[times.size() / 2];
    }

    /// Null if none is in sight.
    QSlider* sliderOf(const QString& step, const QString& parameter) const {
        const QWidget* card = window_.findChild<QWidget*>(step);
        const QWidget* control = card != nullptr ? card->findChild<QWidget*>(parameter) : nullptr;
        const QList<QSlider*> sliders =
            control != nullptr ? control->findChildren<QSlider*>() : QList<QSlider*>();
        const auto shown = std::find_if(sliders.begin(), sliders.end(),
                                        [](const QSlider* each) { return each->isVisible(); });
        return shown == sliders.end() ? nullptr : *shown;
    }

    void walk(const QString& step, const QString& parameter) {
        constexpr int kStops = 24;
        QSlider* slider = sliderOf(step, parameter);
        if (slider == nullptr) {
            throw Error("there is no slider for " + parameter.toStdString());
        }
        walk(*slider, parameter.toStdString(), kStops);
    }

    /// What a stop costs on the first walk beyond the second is the wait for a compiler.
    void walk(QSlider& slider, const std::string& name, int stops) {
        std::vector<double> first;
        std::vector<double> waits;
        for (const bool again : {false, true}) {
            for (int stop = 0; stop <= stops; ++stop) {
                const int position = slider.minimum() + (slider.maximum() - slider.minimum()) * stop / stops;
                const double taken = time([&] { slider.setSliderPosition(position); });
                if (again) {
                    waits.push_back(first[stop] - taken);
                } else {
                    first.push_back(taken);
                }
            }
        }
        print("slowest " + name, std::ranges::max(first));
        const auto longest = std::ranges::max_element(waits);
        print("compile wait " + name, *longest);
        print("compile place " + name, 100.0 * static_cast<double>(longest - waits.begin()) / stops);
    }

    QTemporaryDir settings_;
    Workspace workspace_{toPath(settings_.filePath("preferences.json"))};
    MainWindow window_{workspace_};
    std::string failure_;
    int changes_ = 0;
};

}  // namespace
}  // namespace voxkiln

int main(int argc, char** argv) {
    const voxkiln::Application application(argc, argv);
    const QStringList arguments = QCoreApplication::arguments();
    if (arguments.size() < 3 || !QStringList{"open", "tune", "steps", "export"}.contains(arguments[1])) {
        std::fputs(
            "usage: voxkiln-app-bench open|tune FILE, steps FILE [OPERATION]..., or export FILE "
            "[PRESET]...\nPrints times in "
            "milliseconds.\n",
            stderr);
        return 2;
    }
    try {
        voxkiln::BenchedApp app(arguments[2]);
        if (arguments[1] == "open") {
            app.finishOpening();
        } else if (arguments[1] == "steps") {
            app.addPresets();
            app.walkSliders(arguments.mid(3));
        } else if (arguments[1] == "export") {
            app.exportPresets(arguments.mid(3));
        } else {
            app.tune();
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "voxkiln-app-bench: %s\n", error.what());
        return 1;
    }
    return 0;
}
