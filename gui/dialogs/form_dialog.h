#pragma once

#include <QDialog>
#include <functional>

class QBoxLayout;
class QComboBox;
class QGridLayout;
class QLabel;
class QPushButton;
class QTabWidget;

namespace voxkiln {

/// Labelled fields with a button to go ahead and Cancel. It stays open and says why if its settings cannot be
/// applied, and deletes itself when it is closed.
class FormDialog : public QDialog {
public:
    FormDialog(QWidget& parent, const QString& title, const QString& goAhead = "OK");
    ~FormDialog() override;

    void accept() override;

protected:
    /// Returns whether the dialog may close. May throw Error.
    virtual bool apply() = 0;

    /// What is added from here on goes onto a tab of this name.
    void startTab(const QString& name);
    /// What is added from here on goes below the tabs.
    void endTabs();
    void addHeading(const QString& text);
    /// An & in `name` marks its key. `help` is the tool tip.
    void addRow(const QString& name, QWidget* field, const QString& help = {});
    /// The first of `fields` is the one that `name` names. A null entry takes up the spare room.
    void addRow(const QString& name, std::initializer_list<QWidget*> fields, const QString& help = {});
    /// Across both columns.
    void addWide(QWidget* widget);
    /// At the left of the buttons.
    void addSideButton(QPushButton* button);
    /// An empty text clears it.
    void showError(const std::string& text);
    QTabWidget& tabs() const { return *tabs_; }
    QPushButton& goButton() const { return *go_; }

private:
    bool event(QEvent* event) override;

    QGridLayout* mainForm_;
    QGridLayout* form_;  ///< the one that is being filled
    QTabWidget* tabs_ = nullptr;
    QBoxLayout* buttons_;
    QLabel* error_;
    QPushButton* go_ = nullptr;
};

/// A box that long items do not widen.
QComboBox* makeChoices(const QStringList& items = {}, int current = 0);

}  // namespace voxkiln
