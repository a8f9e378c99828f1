#pragma once

#include <QBoxLayout>
#include <QIcon>
#include <QLabel>
#include <functional>
#include <string>

class QLineEdit;
class QPushButton;
class QToolButton;

// Small pieces that all panels and dialogs are made of.

namespace voxkiln {

/// The theme gives each a look.
enum class Tone { Normal, Quiet, Heading, Title, Warning, Error };

/// Labels can hold file names and messages, so they never read their text as markup.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Normal);
/// A label that wraps, and whose text can be selected.
QLabel* makeParagraph(const QString& text = {}, Tone tone = Tone::Normal);
/// Hides the label while it has nothing to say.
void setTextOrHide(QLabel& label, const std::string& text);
/// Leaves alone what the user has typed or selected.
void updateField(QLineEdit& field, const std::string& text);
void setTone(QWidget& widget, Tone tone);
QPushButton* makeButton(const QString& text, const std::function<void()>& onClick);
/// resources/icons/NAME.svg, in the text colour of whichever theme is in use when it is drawn.
QIcon themedIcon(const QString& name);
/// A flat button with an icon alone. `name` is its tool tip, and what a screen reader says.
QToolButton* makeIconButton(const QString& icon, const QString& name, const std::function<void()>& onClick);
/// A message of the core with a capital: it was written to follow a program's name.
QString asSentence(const std::string& message);
/// Tool tips are always read as markup.
QString plainToolTip(const std::string& text);

/// A row without margins. A null entry is a gap that takes up the spare room.
QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets);
/// Keeps a scroll through a panel from changing the settings that pass under the pointer.
void ignoreWheelUnlessFocused(QWidget& widget);

}  // namespace voxkiln
