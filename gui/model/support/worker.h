#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QThreadPool>
#include <QTimer>
#include <functional>
#include <stop_token>
#include <string>
#include <utility>

namespace voxkiln {

/// Runs jobs one at a time off the UI thread. The newest request wins: once a job has been stopped, nothing
/// that it sends arrives. Declare it as its owner's last member, so that the job ends before what it uses.
class Worker : public QObject {
public:
    /// Something to do on the UI thread.
    using Delivery = std::function<void()>;

    /// A running job's line back to the UI thread.
    class Link {
    public:
        Link(Worker& worker, std::stop_token stop) : worker_(&worker), stop_(std::move(stop)) {}

        const std::stop_token& stop() const { return stop_; }
        void post(Delivery delivery) const;

    private:
        Worker* worker_;
        std::stop_token stop_;
    };

    /// Returns what to do with its result. A job holds copies of what it reads.
    using Job = std::function<Delivery(const Link&)>;

    /// `onFailure` gets the message of a job's exception, on the UI thread.
    explicit Worker(std::function<void(const std::string&)> onFailure);
    ~Worker() override;

    /// Stops the running job and starts this one.
    void replace(Job job);
    /// As replace, but a job that has only just begun gets a moment to finish. Otherwise a steady drag
    /// would stop every job and show nothing until it paused.
    void follow(Job job);
    void cancel();
    /// Whether the newest job has yet to deliver its result.
    bool busy() const { return running_; }

private:
    void run(const Job& job, const Link& link);
    void startWaitingJob();

    std::function<void(const std::string&)> onFailure_;
    std::stop_source stop_;
    bool running_ = false;
    Job waiting_;
    QElapsedTimer age_;
    QTimer patience_;
    QThreadPool thread_;
};

}  // namespace voxkiln
