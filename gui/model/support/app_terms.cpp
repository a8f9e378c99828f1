#include "gui/model/support/app_terms.h"

#include <QRegularExpression>
#include <algorithm>
#include <array>

#include "core/ops/operation.h"

namespace voxkiln {
namespace {

struct Rewording {
    const char* inCore;
    const char* inApp;
};

/// The first that matches wins.
constexpr std::array kRewordings{
    Rewording{"--spacing z,y,x", "File > Stack Properties"},
    Rewording{"--spacing", "File > Stack Properties"},
    Rewording{"--axes", "File > Stack Properties"},
    Rewording{"--series", "File > Stack Properties"},
    Rewording{" (--allow-outside-files)", ""},
    Rewording{" (--allow-gaps)", ""},
    Rewording{"--device", "File > Preferences"},
    Rewording{"--memory", "the memory budget in File > Preferences"},
    Rewording{"memory limit", "memory budget in File > Preferences"},
    Rewording{"folder, or use --overwrite", "folder, or tick “Replace other files of the same name”"},
    Rewording{"use --overwrite", "export again and answer “Replace”"},
    Rewording{"as 'voxkiln devices' lists them", "as Help > Diagnostics lists them"}};

/// Captures a phrase to reword, or else a setting's key and the start of its value. It also matches what is
/// quoted, so that nothing inside that is taken for either.
QRegularExpression termPattern() {
    QStringList phrases;
    for (const Rewording& rewording : kRewordings) {
        phrases << QRegularExpression::escape(rewording.inCore);
    }
    return QRegularExpression("(" + phrases.join('|') +
                              ")|(?<!\\w)'.*?'(?!\\w)|“.*?”|\\b(\\w+)=(?=([^\\s,;)]?))");
}

}  // namespace

std::string inAppTerms(const std::string& message, const Operation* operation) {
    static const QRegularExpression kTerms = termPattern();
    const QString text = QString::fromStdString(message);
    QString result;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& match : kTerms.globalMatch(text)) {
        const auto phrase = std::ranges::find(kRewordings, match.captured(1),
                                              [](const Rewording& each) { return QString(each.inCore); });
        const Parameter* setting =
            operation != nullptr ? operation->findParameter(match.captured(2).toStdString()) : nullptr;
        result += text.mid(copied, match.capturedStart() - copied);
        copied = match.capturedEnd();
        if (phrase != kRewordings.end()) {
            result += phrase->inApp;
        } else if (setting != nullptr) {
            result += QString::fromStdString("“" + setting->label + "”") +
                      (match.captured(3).isEmpty() ? "" : " = ");
        } else {
            result += match.captured();
        }
    }
    return (result + text.mid(copied)).toStdString();
}

}  // namespace voxkiln
