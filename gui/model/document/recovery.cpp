#include "gui/model/document/recovery.h"

#include <QDir>
#include <QUuid>

#include "core/base/files.h"

namespace voxkiln {
namespace {

QString recoveryText(const std::filesystem::path& path) {
    return QString::fromStdU16String(path.u16string());
}

/// A file can hold a half-typed value only in a step that is off.
Project withBadStepsOff(const Registry& registry, Project project) {
    for (Step& step : project.pipeline.steps) {
        try {
            checkedStep(registry, step);
        } catch (const UsageError&) {
            step.enabled = false;
        }
    }
    return project;
}

}  // namespace

UnsavedWork::UnsavedWork(std::filesystem::path file)
    : file_(std::move(file)), lock_(recoveryText(file_) + ".lock") {
    // Only the end of its process frees a lock, never its age.
    lock_.setStaleLockTime(0);
}

QDateTime UnsavedWork::written() const {
    return QFileInfo(recoveryText(file_)).lastModified();
}

void UnsavedWork::discard() {
    if (lock_.isLocked()) {
        QFile::remove(recoveryText(file_));
        lock_.unlock();
    }
}

Recovery::Recovery(std::filesystem::path folder, const Registry& registry, Projects& projects)
    : folder_(std::move(folder)),
      registry_(registry),
      projects_(projects),
      own_(folder_ /
           (QUuid::createUuid().toString(QUuid::Id128).toStdString() + std::string(kProjectExtension))),
      worker_(std::in_place, [this](const std::string& message) {
          if (!std::exchange(hasFailed_, true)) {
              emit failed(QString::fromStdString(message));
          }
      }) {
    delay_.setSingleShot(true);
    delay_.setInterval(std::chrono::seconds(1));
    connect(&delay_, &QTimer::timeout, this, &Recovery::update);
    connect(&projects, &Projects::changed, this, [this] {
        // Not started afresh, or steady work would never be copied.
        if (!folder_.empty() && !delay_.isActive()) {
            delay_.start();
        }
    });
}

Recovery::~Recovery() {
    worker_.reset();
    own_.discard();
    for (const std::shared_ptr<UnsavedWork>& work : superseded_) {
        work->discard();
    }
}

std::shared_ptr<UnsavedWork> Recovery::claimAbandoned() const {
    if (folder_.empty()) {
        return nullptr;
    }
    const QString pattern = "*" + QString::fromUtf8(kProjectExtension.data(), kProjectExtension.size());
    for (const QFileInfo& file :
         QDir(recoveryText(folder_)).entryInfoList({pattern}, QDir::Files, QDir::Time)) {
        auto work = std::make_shared<UnsavedWork>(file.absoluteFilePath().toStdU16String());
        // Its owner may have ended in order since the folder was listed.
        if (work->claim() && QFile::exists(file.absoluteFilePath())) {
            return work;
        }
    }
    return nullptr;
}

void Recovery::supersede(std::shared_ptr<UnsavedWork> work) {
    superseded_.push_back(std::move(work));
    update();
}

void Recovery::update() {
    const std::optional<Project> project =
        projects_.hasUnsavedWork() ? std::optional(projects_.current()) : std::nullopt;
    worker_->replace([this, project](const Worker::Link&) {
        if (!project) {
            own_.discard();
        } else if (QDir().mkpath(recoveryText(folder_)) && own_.claim()) {
            saveProject(registry_, withBadStepsOff(registry_, *project), own_.file());
        } else {
            throw FileError("cannot write in " + quotePath(folder_));
        }
        return [this] {
            for (const std::shared_ptr<UnsavedWork>& work : std::exchange(superseded_, {})) {
                work->discard();
            }
        };
    });
}

}  // namespace voxkiln
