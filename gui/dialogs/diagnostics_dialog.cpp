#include "gui/dialogs/diagnostics_dialog.h"

#include <QClipboard>
#include <QDialog>
#include <QGuiApplication>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLFunctions>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollBar>

#include "gui/model/devices/diagnostics.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

QString openGlRenderer() {
    QOffscreenSurface surface;
    surface.create();
    QOpenGLContext context;
    if (!context.create() || !context.makeCurrent(&surface)) {
        return "not available";
    }
    QStringList parts;
    for (const GLenum name : {GL_RENDERER, GL_VENDOR, GL_VERSION}) {
        parts << QString::fromUtf8(reinterpret_cast<const char*>(context.functions()->glGetString(name)));
    }
    context.doneCurrent();
    return parts.join(", ");
}

QPlainTextEdit* makeReportField(const QString& name) {
    auto* field = new QPlainTextEdit;
    field->setAccessibleName(name);
    field->setReadOnly(true);
    field->setTabChangesFocus(true);
    return field;
}

/// Returns whether the text is new. The reader keeps their place.
bool updateReportField(QPlainTextEdit& field, const QString& text) {
    if (field.toPlainText() == text) {
        return false;
    }
    const int place = field.verticalScrollBar()->value();
    field.setPlainText(text);
    field.verticalScrollBar()->setValue(place);
    return true;
}

}  // namespace

void showDiagnostics(QWidget& parent, Diagnostics& diagnostics) {
    auto* dialog = new QDialog(&parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Diagnostics");
    dialog->resize(dialog->fontMetrics().averageCharWidth() * 120, dialog->fontMetrics().height() * 40);
    QPlainTextEdit* system = makeReportField("Devices");
    QPlainTextEdit* results = makeReportField("Self-test");
    results->setPlaceholderText(
        "The self-test runs every operation on the device in use and checks the answers.");
    QPushButton* test = makeButton("Run self-test", [&diagnostics] { diagnostics.runSelfTest(); });
    QLabel* copied = makeLabel({}, Tone::Quiet);
    QPushButton* copy = makeButton("Copy report", [&diagnostics, copied] {
        QGuiApplication::clipboard()->setText(diagnostics.report());
        copied->setText(diagnostics.busy() ? "Copied, as far as it has got." : "Copied.");
    });
    copy->setIcon(themedIcon("duplicate"));
    copy->setToolTip("Copy all of this, to paste into a bug report.");

    auto* column = new QVBoxLayout(dialog);
    column->addWidget(system, 2);
    column->addWidget(results, 1);
    column->addLayout(
        makeRow({test, copy, copied, nullptr, makeButton("Close", [dialog] { dialog->accept(); })}));

    const auto refresh = [&diagnostics, system, results, test] {
        updateReportField(*system, diagnostics.systemText());
        if (updateReportField(*results, diagnostics.selfTestText())) {
            results->moveCursor(QTextCursor::End);
        }
        test->setEnabled(diagnostics.canRunSelfTest());
    };
    QObject::connect(&diagnostics, &Diagnostics::changed, dialog, refresh);
    QObject::connect(dialog, &QDialog::finished, &diagnostics, &Diagnostics::stop);
    diagnostics.start(openGlRenderer());
    refresh();
    dialog->open();
}

}  // namespace voxkiln
