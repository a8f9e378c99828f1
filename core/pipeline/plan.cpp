#include "core/pipeline/plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/ops/engine/border.h"
#include "core/pipeline/source_on_device.h"

namespace voxkiln {
namespace {

/// The parts of a stack that make up `box` when the stack repeats. There is one if `box` lies inside.
std::vector<Plan::Piece> piecesOf(const Box3& box, const Index3& size) {
    std::vector<Plan::Piece> pieces(1);
    for (const Axis axis : kAxes) {
        std::vector<Plan::Piece> cut;
        for (std::int64_t position = box[axis].begin; position < box[axis].end;) {
            const std::int64_t begin = borderIndex(position, size[axis], BorderMode::Wrap);
            const std::int64_t length = std::min(box[axis].end - position, size[axis] - begin);
            for (Plan::Piece piece : pieces) {
                piece.box[axis] = {begin, begin + length};
                piece.corner[axis] = position - box[axis].begin;
                cut.push_back(piece);
            }
            position += length;
        }
        pieces = cut;
    }
    return pieces;
}

/// Joins boxes whose hull is no more work than the two, as those that branches ask for usually are.
void addMerging(std::vector<Box3>& boxes, const Box3& box) {
    const auto partner = std::ranges::find_if(
        boxes, [&](const Box3& other) { return hull(box, other).voxels() <= box.voxels() + other.voxels(); });
    if (partner == boxes.end()) {
        boxes.push_back(box);
        return;
    }
    const Box3 joined = hull(box, *partner);
    boxes.erase(partner);
    addMerging(boxes, joined);
}

Plan::Job jobFor(const NodeFrame& of, const Box3& box, const Plan::Shortcuts& shortcuts) {
    Plan::Job job{.of = of, .box = box};
    if (const auto* resident = dynamic_cast<const SourceOnDevice*>(of.node->source.get())) {
        job.box = Box3::of(of.node->info.shape.space);
        job.cached = {resident->arrayOf(of.frame), job.box};
    } else if (shortcuts.cache != nullptr && (job.cached = shortcuts.cache->find(of, box))) {
        job.box = job.cached->box;
    } else if (of.node->source) {
        job.stored = {of.node->source, of.frame};
    } else if (shortcuts.stages != nullptr) {
        job.stored = shortcuts.stages->find(of, box);
    }
    job.isRead = job.stored.source != nullptr;
    return job;
}

/// Tells each piece which job has it, and each job when it is last read.
void link(std::vector<Plan::Job>& jobs) {
    std::map<NodeFrame, std::vector<std::size_t>> jobsOf;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        Plan::Job& job = jobs[index];
        const std::vector<NodeFrame> inputs =
            job.isComputed() ? job.of.heldInputs() : std::vector<NodeFrame>{};
        for (std::size_t input = 0; input < job.inputs.size(); ++input) {
            for (Plan::Piece& piece : job.inputs[input].pieces) {
                piece.job = *std::ranges::find_if(jobsOf[inputs[input]], [&](std::size_t other) {
                    return jobs[other].box.contains(piece.box);
                });
                jobs[piece.job].lastUse = index;
            }
        }
        jobsOf[job.of].push_back(index);
    }
    jobs.back().lastUse = jobs.size();
}

}  // namespace

Box3 surroundingsOf(const Box3& box, const Index3& size) {
    constexpr Index3 kMargin{16, 16, 16};
    return intersection(box.grown(kMargin, kMargin), Box3::of(size));
}

Plan Plan::make(const NodeFrame& of, const Box3& box, const Shortcuts& shortcuts, std::int64_t spare) {
    std::vector<NodeFrame> order = upstreamOf(of, &NodeFrame::heldInputs);
    std::ranges::reverse(order);
    std::map<NodeFrame, std::vector<Box3>> wanted{{of, {box}}};
    Plan plan;
    for (const NodeFrame& current : order) {
        const std::int64_t margin = current == of ? spare : 0;
        for (const Box3& wantedBox : wanted[current]) {
            Job job = jobFor(current, wantedBox, shortcuts);
            job.isRead = job.isRead || (shortcuts.lastStepAlone && current != of && !job.cached);
            job.box = job.isComputed() ? current.task()->computedBox(wantedBox) : job.box;
            if (job.isComputed() && shortcuts.estimates && current.task()->isEstimable()) {
                const Box3 nearby = surroundingsOf(wantedBox, current.node->info.shape.space);
                job.isEstimate = std::exchange(job.box, nearby) != nearby;
            }
            for (const NodeFrame& input :
                 job.isComputed() ? current.heldInputs() : std::vector<NodeFrame>{}) {
                const Index3& size = input.node->info.shape.space;
                const Box3 inputBox = current.task()->inputBox(job.inputs.size(), job.box);
                job.inputs.push_back({inputBox, piecesOf(inputBox, size)});
                for (const Piece& piece : job.inputs.back().pieces) {
                    const Box3 widened = piece.box.grown({margin, margin, margin}, {margin, margin, margin});
                    addMerging(wanted[input], intersection(widened, Box3::of(size)));
                }
            }
            plan.jobs.push_back(std::move(job));
        }
    }
    plan.jobs = {std::make_move_iterator(plan.jobs.rbegin()), std::make_move_iterator(plan.jobs.rend())};
    link(plan.jobs);
    return plan;
}

std::vector<std::pair<NodeFrame, Box3>> Plan::stepsComputed() const {
    std::vector<std::pair<NodeFrame, Box3>> steps;
    for (const Job& job : jobs) {
        if (job.isComputed() && !steps.empty() && steps.back().first == job.of) {
            steps.back().second = hull(steps.back().second, job.box);
        } else if (job.isComputed()) {
            steps.emplace_back(job.of, job.box);
        }
    }
    return steps;
}

double Plan::Job::voxelsWorkedOn() const {
    const Tiled* tiled = of.task()->tiled();
    return static_cast<double>((tiled != nullptr && tiled->worksOnHalo ? inputs.front().box : box).voxels());
}

PlanCost PlanCost::of(const Plan& plan) {
    PlanCost cost{.resultBytes = plan.jobs.back().bytes()};
    const auto note = [&](const Box3& box, std::uint64_t bytes) {
        cost.largestPlane = std::max(cost.largestPlane, box[kY].size() * box[kX].size());
        cost.largestArray = std::max(cost.largestArray, bytes);
        return bytes;
    };
    // What is read or cached is there from the start, and stays for the next tile to copy its overlap from.
    std::uint64_t live = 0;
    for (const Plan::Job& job : plan.jobs) {
        live += job.isComputed() ? 0 : note(job.box, job.bytes());
        cost.bytesRead += job.isRead ? job.bytes() : 0;
        cost.voxelsRead += job.isRead ? static_cast<double>(job.box.voxels()) : 0;
    }
    cost.peakBytes = live;
    std::vector<std::uint64_t> freedAfter(plan.jobs.size() + 1);
    for (std::size_t index = 0; index < plan.jobs.size(); ++index) {
        const Plan::Job& job = plan.jobs[index];
        if (!job.isComputed()) {
            continue;
        }
        std::uint64_t passing = 0;
        const Tiled* tiled = job.of.task()->tiled();
        for (const std::uint64_t bytes : tiled != nullptr ? tiled->scratch(job.box) : Scratch{}) {
            passing += note({}, bytes);
        }
        for (const Plan::Input& input : job.inputs) {
            const DType dtype = plan.jobs[input.pieces.front().job].of.node->info.dtype;
            passing += input.isAssembled() ? note(input.box, input.box.voxels() * byteSize(dtype)) : 0;
        }
        live += note(job.box, job.bytes());
        cost.peakBytes = std::max(cost.peakBytes, live + passing);
        cost.voxelsComputed += job.voxelsWorkedOn();
        freedAfter[job.lastUse] += job.bytes();
        live -= freedAfter[index];
    }
    return cost;
}

}  // namespace voxkiln
