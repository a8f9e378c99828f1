#pragma once

#include <QTemporaryDir>
#include <QTest>
#include <map>
#include <stdexcept>

#include "gui/main_window.h"

namespace voxkiln {

class SliceView;
class VolumeView;

/// By the name that the test program takes as its first argument.
std::map<QString, std::unique_ptr<QObject> (*)()>& suites();

template <class Suite>
bool addSuite(const char* name) {
    return suites()
        .emplace(name, []() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); })
        .second;
}

/// The visible descendant with this object name, accessible name or button text, or any if `name` is empty.
/// Like all helpers here it throws if it cannot do its job, which fails the test.
template <class Widget = QWidget>
Widget& find(const QWidget& parent, const QString& name = {}) {
    for (QWidget* child : parent.findChildren<QWidget*>()) {
        auto* widget = dynamic_cast<Widget*>(child);
        if (widget != nullptr && child->isVisible() &&
            (name.isEmpty() || child->objectName() == name || child->accessibleName() == name ||
             (child->inherits("QAbstractButton") && child->property("text") == name))) {
            return *widget;
        }
    }
    throw std::runtime_error("there is no visible widget '" + name.toStdString() + "'");
}

void waitUntil(const std::function<bool()>& condition);
void click(QWidget& button);
/// Replaces the text of the first field inside `control`, and presses Enter.
void type(QWidget& control, const QString& text);
/// Picks an item of the combo box that is, or is inside, `control`.
void choose(QWidget& control, const QString& item);
/// The text of all visible labels.
QString textIn(const QWidget& parent);
bool sameBits(const Volume& a, const Volume& b);
void runPython(const QString& script, const QStringList& arguments);
/// What `script` prints, and its exit status unless that is 0. It finds our programs on its PATH.
QString runInShell(const QString& script, const QString& folder);
/// Runs scipy_oracle.py. Returns its complaint, which is empty if `result` is what `steps` make of `input`.
QString differenceFromScipy(const QString& input, const QString& result, const QStringList& steps);

/// Sets an environment variable until the end of the scope.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const QString& value) : name_(name), before_(qgetenv(name)) {
        qputenv(name, value.toLocal8Bit());
    }
    ~ScopedVariable() { before_.isNull() ? qunsetenv(name_) : qputenv(name_, before_); }

private:
    const char* name_;
    QByteArray before_;
};

/// The real window, worked as a user would work it.
class Driver {
public:
    /// Preferences go to the driver's own folder unless a file is given.
    explicit Driver(const QString& preferencesFile = {});

    /// A path in a folder that goes away with the driver.
    QString file(const QString& name) const { return folder_.filePath(name); }
    QStringList filesWritten() const;

    /// Waits until all pictures and the preview are up to date.
    void settle();
    void open(const QString& path);
    /// With a crop of the middle two thirds of the planes, at most.
    void show(std::shared_ptr<const Source> source);
    QAction& action(const QString& text) const;
    void runMenuCommand(const QString& text) const;
    /// Runs a command that asks for a file, and answers with `path`.
    void runFileCommand(const QString& text, const QString& path);
    void exportTo(const QString& path, const QString& command = "Export…");
    /// Returns the new step's card.
    QWidget& addStep(const QString& operation);
    /// Adds the steps that make the table or transform which an operation takes, if it takes one.
    void addStepsBefore(const Operation& operation);
    void drop(const QString& path);

    /// Keys for the widget that has the focus, or for a shortcut. `target` is given the focus first.
    void press(const QKeySequence& keys, QWidget* target = nullptr);
    void hover(const QWidget& widget, const QPointF& position);
    void drag(const QWidget& widget, const QPointF& from, const QPointF& to);

    SliceView& sliceView() const;
    VolumeView& volumeView() const;
    /// The rendered volume at full quality, without the crop drawn on it.
    QImage volumePixels() const;
    QString message() const;
    const Preview& preview() const;

private:
    QTemporaryDir folder_;

public:
    Workspace workspace;
    MainWindow window{workspace};
};

}  // namespace voxkiln
