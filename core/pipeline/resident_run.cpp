#include "core/pipeline/resident_run.h"

#include <algorithm>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/store.h"
#include "core/pipeline/measurements.h"

namespace voxkiln {
namespace {

Box3 wholeOf(const NodeFrame& of) {
    return Box3::of(of.node->info.shape.space);
}

class ResidentRun {
public:
    ResidentRun(Context& context, const JobControl& control) : context_(context) {
        context.kernels().setManner({control.stop});
    }
    ~ResidentRun() { context_.kernels().setManner({}); }
    ResidentRun(const ResidentRun&) = delete;
    ResidentRun& operator=(const ResidentRun&) = delete;

    DeviceArray compute(const NodeFrame& last) {
        const std::vector<NodeFrame> order = upstreamOf(last);
        std::map<NodeFrame, int> readers;
        for (const NodeFrame& of : order) {
            for (const NodeFrame& input : of.inputs()) {
                ++readers[input];
            }
        }
        Arrays arrays;
        for (const NodeFrame& of : order) {
            context_.kernels().throwIfCancelled();
            arrays[of] = of.node->source ? load(of) : runStep(of, arrays);
            for (const NodeFrame& input : of.inputs()) {
                if (--readers[input] == 0) {
                    arrays.erase(input);
                }
            }
        }
        return arrays.at(last);
    }

    std::vector<std::string> notices() {
        std::vector<std::string> all = context_.concludeJob();
        for (const auto& [node, flag] : clipFlags_) {
            std::int32_t clipped = 0;
            context_.transfers().read(flag, std::as_writable_bytes(std::span(&clipped, 1)));
            if (clipped != 0) {
                all.push_back(clippingNotice(*node));
            }
        }
        return all;
    }

private:
    using Arrays = std::map<NodeFrame, DeviceArray>;

    DeviceArray load(const NodeFrame& of) {
        const auto* resident = dynamic_cast<const SourceOnDevice*>(of.node->source.get());
        return resident != nullptr ? resident->arrayOf(of.frame)
                                   : Store{of.node->source, of.frame}.load(context_, wholeOf(of));
    }

    DeviceArray cut(const DeviceArray& array, const Box3& box) {
        if (box == array.box()) {
            return array;
        }
        DeviceArray part = context_.memory().allocate(array.dtype, box.size());
        context_.kernels().copy(array, box, part, {});
        return part;
    }

    DeviceArray runStep(const NodeFrame& of, const Arrays& arrays) {
        const Task& task = *of.task();
        std::any memo;
        Tile tile{.box = task.computedBox(wholeOf(of)),
                  .dtype = of.node->info.dtype,
                  .measured = task.measure ? &measurement(of, arrays) : nullptr,
                  .frame = of.frame,
                  .memo = &memo};
        for (const NodeFrame& input : of.inputs()) {
            tile.inputs.push_back({arrays.at(input), wholeOf(input)});
        }
        tile.fetch = [&](const Box3& box) { return cut(tile.input(), box); };
        tile.clipFlag = clipFlagFor(of, tile.input().dtype);
        return cut(task.run(context_, tile), wholeOf(of).relativeTo(tile.box));
    }

    const Table& measurement(const NodeFrame& of, const Arrays& arrays) {
        if (!measurements_.has(of)) {
            const std::vector<NodeFrame> scope = scopeOf(of, Box::of(of.node->info.shape));
            std::vector<Scan> scans;
            for (std::size_t index = 0; index < of.measuredInputs().size(); ++index) {
                scans.emplace_back([&, index](const auto& visit) {
                    for (const NodeFrame& member : scope) {
                        const NodeFrame measured = member.measuredInputs().at(index);
                        visit(arrays.contains(measured) ? arrays.at(measured) : compute(measured));
                    }
                });
            }
            measurements_.set(of, of.task()->measure(context_, scans));
        }
        return measurements_.get(of);
    }

    DeviceBuffer clipFlagFor(const NodeFrame& of, DType input) {
        if (!of.mayClip(input)) {
            return nullptr;
        }
        DeviceBuffer& flag = clipFlags_[of.node];
        flag = flag ? flag : context_.memory().bufferHolding(std::array<std::byte, sizeof(std::int32_t)>{});
        return flag;
    }

    Context& context_;
    Measurements measurements_;
    std::map<const Node*, DeviceBuffer> clipFlags_;
};

bool stepRunsResident(const NodeFrame& of) {
    const Task* task = of.task();
    if (task == nullptr) {
        return true;
    }
    if (!task->run || task->survey) {
        return false;
    }
    // A box that passes the edge would have to be assembled from pieces.
    const Box3 computed = task->computedBox(wholeOf(of));
    const std::vector<NodeFrame> inputs = of.inputs();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (!wholeOf(inputs[index]).contains(task->inputBox(index, computed))) {
            return false;
        }
    }
    return true;
}

}  // namespace

bool runsResident(const Node& node) {
    bool runs = node.kind == ResultKind::Volume;
    for (std::int64_t c = 0; c < node.info.shape.c && runs; ++c) {
        runs = std::ranges::all_of(upstreamOf({&node, {0, c}}), stepRunsResident);
    }
    return runs;
}

std::vector<DeviceArray> computeResident(Context& context, const Node& node, const JobControl& control,
                                         std::vector<std::string>& notices) {
    ResidentRun run(context, control);
    const Box all = Box::of(node.info.shape);
    std::vector<DeviceArray> frames;
    for (std::int64_t number = 0; number < all.frameCount(); ++number) {
        frames.push_back(run.compute({&node, all.frame(number)}));
        control.onProgress(
            {"Filtering", static_cast<double>(number + 1) / static_cast<double>(all.frameCount())});
    }
    context.finish();
    notices = run.notices();
    return frames;
}

}  // namespace voxkiln
