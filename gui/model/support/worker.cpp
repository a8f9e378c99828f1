#include "gui/model/support/worker.h"

#include <algorithm>
#include <exception>
#include <new>
#include "gui/model/support/app_terms.h"

namespace voxkiln {

void Worker::Link::post(Delivery delivery) const {
    // Stops are requested on the UI thread, so a check there cannot miss one.
    auto deliverUnlessStopped = [stop = stop_, delivery = std::move(delivery)] {
        if (!stop.stop_requested()) {
            delivery();
        }
    };
    QMetaObject::invokeMethod(worker_, std::move(deliverUnlessStopped), Qt::QueuedConnection);
}

Worker::Worker(std::function<void(const std::string&)> onFailure) : onFailure_(std::move(onFailure)) {
    // An OpenCL compiler may run on this thread, and needs more than some systems' default.
    constexpr unsigned kStackBytes = 8U << 20;
    thread_.setStackSize(kStackBytes);
    thread_.setMaxThreadCount(1);
    patience_.setSingleShot(true);
    connect(&patience_, &QTimer::timeout, this, &Worker::startWaitingJob);
}

Worker::~Worker() {
    cancel();
    thread_.waitForDone();
}

void Worker::replace(Job job) {
    cancel();
    stop_ = {};
    running_ = true;
    age_.start();
    thread_.start([this, job = std::move(job), link = Link(*this, stop_.get_token())] { run(job, link); });
}

void Worker::follow(Job job) {
    constexpr qint64 kGraceMilliseconds = 250;
    if (!running_) {
        replace(std::move(job));
        return;
    }
    waiting_ = std::move(job);
    patience_.start(static_cast<int>(std::max<qint64>(0, kGraceMilliseconds - age_.elapsed())));
}

void Worker::cancel() {
    stop_.request_stop();
    thread_.clear();
    patience_.stop();
    waiting_ = nullptr;
    running_ = false;
}

void Worker::run(const Job& job, const Link& link) {
    Delivery result;
    try {
        result = job(link);
    } catch (const std::bad_alloc&) {
        result = [this] { onFailure_("there is not enough RAM"); };
    } catch (const std::exception& error) {
        result = [this, message = inAppTerms(error)] { onFailure_(message); };
    }
    link.post([this, result = std::move(result)] {
        running_ = false;
        startWaitingJob();
        result();
    });
}

void Worker::startWaitingJob() {
    if (waiting_) {
        replace(std::exchange(waiting_, nullptr));
    }
}

}  // namespace voxkiln
