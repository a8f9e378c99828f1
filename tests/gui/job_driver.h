#pragma once

#include <QListWidget>
#include <QProcess>

#include "core/ops/engine/grids.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/view/chart_view.h"
#include "gui/view/slice_view.h"
#include "tests/gui/dialog_driver.h"
#include "tests/gui/view_driver.h"

namespace voxkiln {

/// Works through a tutorial with the mouse, on a screen of 1366 x 768.
class JobDriver : public Driver {
public:
    JobDriver() { window.resize(1366, 700); }

    /// One of job_specimens.py. Returns its path.
    QString specimen(const QString& kind, const QString& name, int seed = 0) const {
        QDir().mkpath(QFileInfo(file(name)).path());
        if (QProcess::execute(VOXKILN_PYTHON,
                              {VOXKILN_JOB_SPECIMENS, kind, file(name), QString::number(seed)}) != 0) {
            throw std::runtime_error("Python with SciPy and tifffile is needed");
        }
        return file(name);
    }

    void run(const QString& command) {
        runMenuCommand(command);
        settle();
    }
    void use(const QString& button) {
        click(find(window, button));
        settle();
    }
    void clickVoxel(const Index3& voxel) {
        clickAt(*this, sliceView(), showVoxel(voxel));
        settle();
    }
    void stroke(const Index3& from, const Index3& to) {
        const QPointF start = showVoxel(from);
        drag(sliceView(), start, sliceView().positionOf(toVector(to)));
        settle();
    }

    std::vector<double> column(const std::string& name) const {
        const FramedTable rows(preview().table.value_or(ColumnTable()));
        std::vector<double> values(rows.table().rowCount());
        for (std::size_t row = 0; row < values.size(); ++row) {
            values[row] = rows.table().numberAt(row, rows.findColumn(name).value_or(99)).value_or(NAN);
        }
        return values;
    }
    ChartView& plot(const QString& name = "Plot of the table") const { return find<ChartView>(window, name); }

    /// Ends the dialog with this button, and waits for its job.
    void finishDialog(const QString& button) const {
        click(find(topDialog(), button));
        if (QApplication::activeModalWidget() != nullptr) {
            throw std::runtime_error(textIn(topDialog()).toStdString());
        }
        finishExports(*this);
        if (const ExportJob& job = workspace.exporter.jobs().back(); job.state != ExportJob::State::Done) {
            throw std::runtime_error(job.problem);
        }
    }

    /// The tutorial's picture of the window or of its dialog, if VOXKILN_PICTURES names a folder for it.
    void photograph(const QString& name) {
        const QString folder = qEnvironmentVariable("VOXKILN_PICTURES");
        if (!folder.isEmpty()) {
            while (!workspace.exporter.jobs().empty()) {
                workspace.exporter.dismiss(workspace.exporter.jobs().front().id);
            }
            QTest::qWait(1500);
            QWidget* dialog = QApplication::activeModalWidget();
            (dialog != nullptr ? dialog : &window)->grab().save(folder + "/" + name + ".png");
        }
        QCOMPARE(window.size(), QSize(1366, 700));
    }

private:
    QPointF showVoxel(const Index3& voxel) {
        workspace.display.setSlice(voxel[kZ]);
        settle();
        return sliceView().positionOf(toVector(voxel));
    }
};

}  // namespace voxkiln
