#pragma once

#include <QRandomGenerator>

#include "tests/gui/driver.h"

class QDialog;
class QFileDialog;
class QLineEdit;

namespace voxkiln {

/// Works the window at random: whatever menu, control or view is within reach. It prints each action before
/// taking it. All files that it names lie in the driver's folder.
class RandomUser {
public:
    /// It adds only the `operations` that are named or, if none is, any operation and preset.
    RandomUser(Driver& app, quint32 seed, QStringList operations);

    void act();
    /// Closes all dialogs, and ends all playing and exporting.
    void tidyUp();

private:
    int below(qsizetype count) { return dice_.bounded(static_cast<int>(count)); }
    bool oneIn(int count) { return below(count) == 0; }
    template <class List>
    auto anyOf(const List& list) {
        return list[below(std::ssize(list))];
    }
    QPoint anyPointIn(const QWidget& widget);
    Qt::KeyboardModifiers anyModifiers();
    void say(const QString& action) const;

    void makeStacks();
    QString anyFile(const QStringList& patterns);
    QString anyOutput();
    void keepPathsInside(const QWidget& dialog);
    void keepJobsSmall();

    void answer(QFileDialog& dialog);
    void actInWindow();
    void addStep();
    void runCommand();
    void useControlIn(QWidget& top);
    void typeInto(QLineEdit& field);
    void usePointer(QWidget& widget);
    void pressKey(QWidget& widget);

    Driver& app_;
    QRandomGenerator dice_;
    QStringList operations_;
    QString stacks_;
    int actions_ = 0;
    // What the app proposes, spills or clears on its own goes into the folder too.
    ScopedVariable home_;
    ScopedVariable profile_;
    ScopedVariable cache_;
    ScopedVariable localData_;
    ScopedVariable temporary_;
};

}  // namespace voxkiln
