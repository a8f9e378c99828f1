#include "core/fft/library_plan.h"

#include "core/base/side_task.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/opencl.h"
#include "core/device/proofs.h"
#include "core/device/transfers.h"
#include "core/fft/known_spectrum.h"
#include "core/volume/volume.h"

namespace voxkiln {
namespace {

using PlanPointer = std::unique_ptr<FftPlan>;

std::string describePlan(const std::string& library, const Transform& transform) {
    std::string axes;
    for (const Axis axis : kAxes) {
        axes += transform.axes[axis] ? axisName(axis) : "";
    }
    return library + "'s " + (transform.inverse ? "inverse " : "") + (transform.real ? "real " : "") +
           "transform of " + formatSize(transform.size) + " along " + axes;
}

void tryPlan(Context& context, FftPlan& plan, const Transform& transform, const DeviceArray& spare) {
    const KnownSpectrum known(transform);
    const auto tryIn = [&](const DeviceArray& array) {
        known.writeInput(context, array);
        const DeviceBuffer scratch = plan.enqueue(context, array, array);
        context.finish();
        known.expectResult(context, array);
    };
    const MemoryPool::OutsideBudget large(false);
    try {
        tryIn(context.memory().allocate(spare.dtype, spare.size));
        return;
    } catch (const OutOfMemory&) {
        context.finish();
    }
    Volume waiting(VolumeInfo::of({.space = spare.size}, spare.dtype));
    context.transfers().download(spare, waiting.bytes());
    std::exception_ptr failure;
    try {
        tryIn(spare);
    } catch (const Error&) {
        failure = std::current_exception();
        clFinish(context.openDevice().compute());
    }
    try {
        context.transfers().upload(spare, waiting.bytes());
    } catch (const DeviceError& error) {
        throw OutOfMemory(error.what());  // which has the tile computed anew, and not this array used
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

/// A plan that an earlier run has found right. If it does not even start now, it must be tried again.
class TrustedPlan final : public FftPlan {
public:
    TrustedPlan(PlanPointer plan, std::string key) : plan_(std::move(plan)), key_(std::move(key)) {}

    DeviceBuffer enqueue(Context& context, const DeviceArray& from, const DeviceArray& to) override {
        try {
            DeviceBuffer scratch = plan_->enqueue(context, from, to);
            hasRun_ = true;
            return scratch;
        } catch (const DeviceError& error) {
            if (hasRun_) {
                throw;
            }
            context.kernels().proofs().forget(key_);
            throw PlanRevoked(error.what());
        }
    }

private:
    PlanPointer plan_;
    std::string key_;
    bool hasRun_ = false;
};

/// One plan on its way through the device's proofs.
class PlanOnTrial {
public:
    PlanOnTrial(Context& context, const PlanningLibrary& library, const Transform& transform,
                const DeviceArray& spare)
        : proofs(context.kernels().proofs()),
          candidate{describePlan(library.name, transform), [this] { return candidate.key; },
                    [&, this] { tryPlan(context, *plan, transform, spare); }} {
        if (library.isFickle && proofs.isRight(candidate.key) == true) {
            proofs.forget(candidate.key);
        }
        isTrusted = proofs.isRight(candidate.key) == true;
    }

    PlanPointer take() {
        return isTrusted ? std::make_unique<TrustedPlan>(std::move(plan), candidate.key) : std::move(plan);
    }

    Proofs& proofs;
    Proofs::Candidate candidate;
    bool isTrusted = false;
    PlanPointer plan;
};

}  // namespace

PlanPointer PlanningLibrary::plan(Context& context, const Transform& transform,
                                  const DeviceArray& spare) const {
    PlanOnTrial made(context, *this, transform, spare);
    made.plan = planner(context.openDevice(), transform);
    if (!made.isTrusted) {
        made.proofs.require(made.candidate);
    }
    return made.take();
}

PlanPointer PlanningLibrary::tryToPlan(Context& context, const Transform& transform, const DeviceArray& spare,
                                       std::string& cause) const {
    PlanOnTrial made(context, *this, transform, spare);
    const auto prepare = [&](std::chrono::duration<double> patience) {
        const auto planning = std::make_shared<SideTask<PlanPointer>>(
            [make = planner, device = context.openDevice(), transform] { return make(device, transform); });
        if (!planning->endsWithin(patience, context.kernels().manner().stop)) {
            made.proofs.watchOverdue(made.candidate.key, [planning] { return planning->isDone(); });
            return false;
        }
        made.plan = planning->take();
        return true;
    };
    if (made.proofs.accepts(made.candidate, prepare)) {
        return made.take();
    }
    cause = made.proofs.accountOf(made.candidate.key);
    return nullptr;
}

}  // namespace voxkiln
