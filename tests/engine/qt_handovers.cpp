// Qt's locks are futexes, which the thread sanitizer cannot see. These stand in for the three functions by
// which Worker passes data between threads, and declare the order that Qt guarantees. They fit Qt 6.2 to 6.5;
// with a later Qt, use one that is built with the sanitizer.

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <QThreadPool>

#if QT_VERSION < QT_VERSION_CHECK(6, 6, 0)
namespace {

char startOfJob = 0;
char endOfJob = 0;

class AnnouncedJob final : public QRunnable {
public:
    explicit AnnouncedJob(std::function<void()> job) : job_(std::move(job)) {}

    void run() override {
        __tsan_acquire(&startOfJob);
        __tsan_acquire(&endOfJob);
        job_();
        job_ = nullptr;
        __tsan_release(&endOfJob);
    }

private:
    std::function<void()> job_;
};

class AnnouncedCall final : public QtPrivate::QSlotObjectBase {
public:
    explicit AnnouncedCall(QSlotObjectBase* call) : QSlotObjectBase(&dispatch), call_(call) {}

private:
    static void dispatch(int which, QSlotObjectBase* base, QObject* receiver, void** arguments,
                         bool* /*equal*/) {
        auto* self = static_cast<AnnouncedCall*>(base);
        __tsan_acquire(self);
        if (which == Call) {
            self->call_->call(receiver, arguments);
            __tsan_release(self);  // the sender may hold the last reference
        } else if (which == Destroy) {
            self->call_->destroyIfLastRef();
            delete self;
        }
    }

    QSlotObjectBase* call_;
};

}  // namespace

void QThreadPool::start(std::function<void()> functionToRun, int priority) {
    auto* job = new AnnouncedJob(std::move(functionToRun));
    __tsan_release(&startOfJob);
    start(job, priority);
}

bool QThreadPool::waitForDone(int msecs) {
    const auto real =
        reinterpret_cast<bool (*)(QThreadPool*, int)>(dlsym(RTLD_NEXT, "_ZN11QThreadPool11waitForDoneEi"));
    const bool isDone = real(this, msecs);
    __tsan_acquire(&endOfJob);
    return isDone;
}

bool QMetaObject::invokeMethodImpl(QObject* object, QtPrivate::QSlotObjectBase* slot, Qt::ConnectionType type,
                                   void* ret) {
    const auto real = reinterpret_cast<decltype(&invokeMethodImpl)>(dlsym(
        RTLD_NEXT,
        "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv"));
    auto* call = new AnnouncedCall(slot);
    __tsan_release(call);
    return real(object, call, type, ret);
}
#endif
