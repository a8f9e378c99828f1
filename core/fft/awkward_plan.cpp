#include <utility>
#include <vector>

#include "core/fft/plan.h"
#include "core/fft/two_factors.h"

namespace voxkiln {
namespace {

class AwkwardPlan final : public FftPlan {
public:
    AwkwardPlan(bool inverse, std::vector<TwoFactorPass> passes, std::unique_ptr<FftPlan> rest)
        : inverse_(inverse), passes_(std::move(passes)), rest_(std::move(rest)) {}

    DeviceBuffer enqueue(Context& context, const DeviceArray& from, const DeviceArray& to) override {
        for (const TwoFactorPass& pass : passes_) {
            pass.transform(&pass == &passes_.front() ? from : to, to, inverse_);
        }
        return rest_ ? rest_->enqueue(context, to, to) : nullptr;
    }

private:
    bool inverse_;
    std::vector<TwoFactorPass> passes_;
    std::unique_ptr<FftPlan> rest_;  ///< for the other axes; may be null
};

}  // namespace

std::unique_ptr<FftPlan> planForAwkwardLengths(
    Context& context, const Transform& transform,
    const std::function<std::unique_ptr<FftPlan>(const Transform&)>& planRest) {
    Transform rest = transform;
    std::vector<TwoFactorPass> passes;
    for (const Axis axis : {kX, kY, kZ}) {
        if (transform.real || !transform.axes[axis] || isSmoothLength(transform.size[axis])) {
            continue;
        }
        if (auto pass = TwoFactorPass::toTransform(context, axis, transform.size[axis])) {
            passes.push_back(std::move(*pass));
            rest.axes[axis] = false;
        }
    }
    if (passes.empty()) {
        return nullptr;
    }
    return std::make_unique<AwkwardPlan>(transform.inverse, std::move(passes),
                                         rest.axes == FftAxes{} ? nullptr : planRest(rest));
}

}  // namespace voxkiln
