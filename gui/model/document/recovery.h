#pragma once

#include <QDateTime>
#include <QLockFile>
#include <QObject>
#include <QTimer>

#include "gui/model/document/projects.h"

namespace voxkiln {

/// A project file of unsaved work. It belongs to whoever holds the lock beside it, which a crash releases.
class UnsavedWork {
public:
    explicit UnsavedWork(std::filesystem::path file);

    bool claim() { return lock_.isLocked() || lock_.tryLock(); }
    const std::filesystem::path& file() const { return file_; }
    QDateTime written() const;
    void discard();

private:
    std::filesystem::path file_;
    QLockFile lock_;
};

/// Keeps a copy of unsaved work up to date in the background, and removes it when the app ends in order.
class Recovery : public QObject {
    Q_OBJECT

public:
    /// With an empty `folder`, nothing is kept.
    Recovery(std::filesystem::path folder, const Registry& registry, Projects& projects);
    ~Recovery() override;

    /// The newest work that no running app holds, or null. It is the caller's until the pointer goes.
    std::shared_ptr<UnsavedWork> claimAbandoned() const;
    /// For work that has been restored: discards it as soon as there is a copy of our own.
    void supersede(std::shared_ptr<UnsavedWork> work);
    /// Whether the copy lags behind.
    bool busy() const { return delay_.isActive() || worker_->busy(); }

signals:
    /// Emitted for the first failure only.
    void failed(const QString& message);

private:
    void update();

    std::filesystem::path folder_;
    const Registry& registry_;
    Projects& projects_;
    UnsavedWork own_;  ///< only jobs touch it
    std::vector<std::shared_ptr<UnsavedWork>> superseded_;
    bool hasFailed_ = false;
    QTimer delay_;
    std::optional<Worker> worker_;
};

}  // namespace voxkiln
