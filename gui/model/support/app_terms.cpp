#include "gui/model/support/app_terms.h"

#include <QRegularExpression>

#include "core/ops/operation.h"
#include "core/ops/registry.h"

namespace voxkiln {
namespace {

/// A pattern for what is quoted in a message. That is the user's text, and is never reworded.
const QString kQuotedText = "(?<!\\w)'.*?'(?!\\w)|“.*?”";

std::string_view appWordsFor(Remedy remedy) {
    switch (remedy) {
        case Remedy::None: break;
        case Remedy::SetVoxelSize: return "set the voxel size in File > Stack Properties";
        case Remedy::SetOptics: return "enter the optics in File > Stack Properties";
        case Remedy::NameAxes: return "say what the axes are in File > Stack Properties";
        case Remedy::ChooseSeries: return "choose a series in File > Stack Properties";
        case Remedy::AllowOutsideFiles:
            return "if you trust it, open it by itself, allow that, and export a copy";
        case Remedy::AllowGaps: return "if that is right, open it by itself, allow that, and export a copy";
        case Remedy::Overwrite: return "export again and answer “Replace”";
        case Remedy::RaiseMemory: return "raise the memory budget in File > Preferences";
        case Remedy::ChooseDevice: return "choose another device in File > Preferences";
        case Remedy::ResolveMeasurements: return "type the measured values into the steps";
    }
    return {};
}

}  // namespace

std::string inAppTerms(const Problem& problem) {
    return problem.worded(appWordsFor(problem.remedy));
}

std::string inAppTerms(const std::exception& error) {
    return inAppTerms(Problem::of(error));
}

std::string withSettingLabels(const std::string& message, const Operation& operation) {
    // A key and the start of its value. It also matches what is quoted, so that no key is found inside that.
    static const QRegularExpression kKeys(kQuotedText + "|\\b(\\w+)=(?=([^\\s,;)]?))");
    const QString text = QString::fromStdString(message);
    QString result;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& match : kKeys.globalMatch(text)) {
        if (const Parameter* setting = operation.findParameter(match.captured(1).toStdString())) {
            result += text.mid(copied, match.capturedStart() - copied) +
                      QString::fromStdString("“" + setting->label + "”") +
                      (match.captured(2).isEmpty() ? "" : " = ");
            copied = match.capturedEnd();
        }
    }
    return (result + text.mid(copied)).toStdString();
}

std::string withMicroSign(const std::string& text) {
    static const QRegularExpression kUnit("(" + kQuotedText + ")(*SKIP)(*FAIL)|(?<=\\d |\\()um\\b");
    return QString::fromStdString(text).replace(kUnit, "µm").toStdString();
}

std::string noticeInAppTerms(const std::string& notice, const Registry& registry) {
    static const QRegularExpression kStep(R"(^(?:In|The result does not use) step \d+ \((\w+)\))");
    QString text = QString::fromStdString(withMicroSign(notice));
    const QRegularExpressionMatch step = kStep.match(text);
    if (!step.hasMatch()) {
        return text.toStdString();
    }
    const Operation& operation = registry.get(step.captured(1).toStdString());
    text.replace(step.capturedStart(1), step.capturedLength(1), QString::fromStdString(operation.label));
    return withSettingLabels(text.toStdString(), operation);
}

}  // namespace voxkiln
