#include "gui/model/document/projects.h"

#include <QJsonDocument>
#include <QJsonObject>

#include "core/base/files.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

Projects::Projects(Document& document, Display& display, LayerOpener& layerOpener)
    : document_(document), display_(display), layerOpener_(layerOpener) {
    connect(&document, &Document::sourceChanged, this, [this] {
        // Or else Save would replace the project of one stack by that of the next.
        if (document_.stack().kind != stack_.kind || document_.path() != stack_.file ||
            document_.openOptions().series != stack_.options.series) {
            path_.clear();
        }
    });
    for (const auto signal : {&Document::pipelineChanged, &Document::cropChanged, &Document::savedChanged}) {
        connect(&document, signal, this, &Projects::changed);
    }
}

bool Projects::isModified() const {
    return !path_.empty() && (savedSource_.lock() != document_.source() ||
                              savedPipeline_ != document_.pipeline() || savedCrop_ != document_.crop());
}

Project Projects::current() const {
    std::vector<StackReference> layers(display_.layers().size());
    std::ranges::transform(display_.layers(), layers.begin(), &StackLayer::reference);
    return {document_.stack(), document_.pipeline(),
            document_.source() ? std::optional(document_.crop()) : std::nullopt,
            QJsonDocument(display_.save()).toJson(QJsonDocument::Compact).toStdString(), layers};
}

void Projects::open(const Project& project, const std::filesystem::path& file, bool isAsSaved,
                    const std::function<void()>& onOpened) {
    document_.openProject(project, [this, project, file, isAsSaved, onOpened] {
        belongTo(file, isAsSaved);
        emit opened();
        if (project.stack.kind != StackReference::Kind::None && !project.layers.empty()) {
            layerOpener_.open(project.layers, [this, project] { restoreViews(project); });
        } else if (project.stack.kind != StackReference::Kind::None) {
            restoreViews(project);
        }
        if (onOpened) {
            onOpened();
        }
    });
}

void Projects::restoreViews(const Project& project) {
    QStringList notices;
    if (project.crop && *project.crop != document_.crop()) {
        notices << "The project's crop passes the edge of the stack, and has been moved inside.";
    }
    try {
        display_.restore(QJsonDocument::fromJson(QByteArray::fromStdString(project.displayJson)).object());
    } catch (const UsageError& error) {
        notices << "The project's display settings were not used: " +
                       QString::fromStdString(inAppTerms(error));
    }
    if (!notices.isEmpty()) {
        emit noticed(notices.join('\n'));
    }
}

void Projects::save(const std::filesystem::path& file) {
    if (const std::optional<StepProblem>& problem = document_.problem()) {
        try {
            checkedStep(document_.registry(), document_.pipeline().steps[problem->step]);
        } catch (const UsageError& error) {
            throw UsageError("mend step " + std::to_string(problem->step + 1) +
                             " or turn it off: " + inAppTerms(error));
        }
    }
    saveProject(document_.registry(), current(), file);
    belongTo(file, true);
}

void Projects::belongTo(const std::filesystem::path& file, bool isAsSaved) {
    path_ = file;
    stack_ = document_.stack();
    savedSource_ = isAsSaved ? document_.source() : nullptr;
    savedPipeline_ = document_.pipeline();
    savedCrop_ = document_.crop();
    document_.setStepsSaved(isAsSaved);
    if (!file.empty()) {
        emit used(QString::fromStdString(pathToUtf8(file)));
    }
}

}  // namespace voxkiln
