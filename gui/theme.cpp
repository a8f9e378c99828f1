#include "gui/theme.h"

#include <QApplication>
#include <QFile>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

namespace voxkiln {
namespace {

struct ThemeColour {
    const char* name;  ///< after an @ in theme.qss
    QRgb dark;
    QRgb light;
};

constexpr std::array<ThemeColour, 14> kThemeColours{{{"window", 0x25282d, 0xe9ebee},
                                                     {"button", 0x454a52, 0xf1f2f4},
                                                     {"field", 0x191b1f, 0xffffff},
                                                     {"card", 0x2f333a, 0xf9fafb},
                                                     {"bar", 0x1d2f45, 0xd9e8f9},
                                                     {"line", 0x5a616c, 0xb0b6bf},
                                                     {"text", 0xe6e8eb, 0x1b1e23},
                                                     {"quiet", 0xa2a9b3, 0x555c66},
                                                     {"faint", 0x8d949e, 0x727983},
                                                     {"accent", 0x3582d6, 0x2a70bd},
                                                     {"link", 0x7fb5f0, 0x1a5ca6},
                                                     {"warning", 0xffc53d, 0x845200},
                                                     {"error", 0xff8f85, 0xb3261e},
                                                     {"idle", 0x353941, 0xd5d8dd}}};

QColor themeColour(Theme theme, std::string_view name) {
    const auto found = std::ranges::find(kThemeColours, name, &ThemeColour::name);
    return {theme == Theme::Dark ? found->dark : found->light};
}

QPalette paletteOf(Theme theme) {
    const auto colour = [theme](std::string_view name) { return themeColour(theme, name); };
    QPalette palette(colour("button"), colour("window"));
    palette.setColor(QPalette::Base, colour("field"));
    palette.setColor(QPalette::AlternateBase, colour("card"));
    palette.setColor(QPalette::Mid, colour("line"));
    palette.setColor(QPalette::Highlight, colour("accent"));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, colour("link"));
    palette.setColor(QPalette::PlaceholderText, colour("faint"));
    for (const QPalette::ColorRole role : {QPalette::Button, QPalette::Base}) {
        palette.setColor(QPalette::Disabled, role, colour("window"));
    }
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, colour("text"));
        palette.setColor(QPalette::Disabled, role, colour("faint"));
    }
    return palette;
}

/// Fusion's has a dark outline and a half-clear dot, which both vanish in a dark window.
void drawRadioButton(const QStyleOption& option, QPainter& painter) {
    const bool isOn = option.state.testFlag(QStyle::State_On);
    const QColor ink = option.palette.color(isOn ? QPalette::Text : QPalette::PlaceholderText);
    const QPointF centre = QRectF(option.rect).center();
    const double radius = std::min(option.rect.width(), option.rect.height()) / 2.0 - 1;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(
        QPen(option.state.testFlag(QStyle::State_HasFocus) ? option.palette.link().color() : ink, 1.2));
    painter.setBrush(option.palette.base());
    painter.drawEllipse(centre, radius, radius);
    if (isOn) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(ink);
        painter.drawEllipse(centre, radius * 0.55, radius * 0.55);
    }
    painter.restore();
}

class WorkbenchStyle : public QProxyStyle {
public:
    WorkbenchStyle() : QProxyStyle("Fusion") {}

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* returnData) const override {
        switch (hint) {
            case SH_Slider_AbsoluteSetButtons: return Qt::LeftButton;
            case SH_DialogButtonBox_ButtonsHaveIcons:
            case SH_EtchDisabledText: return 0;
            default: return QProxyStyle::styleHint(hint, option, widget, returnData);
        }
    }

    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                           const QWidget* widget) const override {
        // Fusion lets a long text touch the sides of its button.
        constexpr int kPadding = 10;
        return QProxyStyle::sizeFromContents(
            type, option, contents + QSize(type == CT_PushButton ? kPadding : 0, 0), widget);
    }

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        if (element == PE_IndicatorRadioButton) {
            drawRadioButton(*option, *painter);
            return;
        }
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        // Fusion's own outline is darker than the window, so an empty box vanishes in a dark one.
        if (element == PE_IndicatorCheckBox && !option->state.testFlag(State_HasFocus)) {
            painter->save();
            painter->setRenderHint(QPainter::Antialiasing);
            painter->setPen(option->palette.color(QPalette::Mid));
            painter->setBrush(Qt::NoBrush);
            painter->drawRect(QRectF(option->rect).adjusted(0.5, 0.5, -0.5, -0.5));
            painter->restore();
        }
    }
};

}  // namespace

QStyle* makeStyle() {
    return new WorkbenchStyle;
}

void applyTheme(Theme theme) {
    QFile file(":/theme.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    for (const ThemeColour& colour : kThemeColours) {
        sheet.replace(QString("@") + colour.name, themeColour(theme, colour.name).name());
    }
    if (sheet == qApp->styleSheet()) {
        return;
    }
    // Under a style sheet, widgets keep the palette that they were first shown with.
    qApp->setStyleSheet({});
    QApplication::setPalette(paletteOf(theme));
    qApp->setStyleSheet(sheet);
}

}  // namespace voxkiln
