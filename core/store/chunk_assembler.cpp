#include "core/store/chunk_assembler.h"

#include <algorithm>

#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

/// Each holds up to three chunks.
constexpr unsigned kMostEncodingLanes = 16;

/// Counting voxels would not do: after a failed allocation the evaluator writes some again, in other boxes.
std::vector<Box3> boxesWithout(const std::vector<Box3>& boxes, const Box3& hole) {
    std::vector<Box3> rest;
    for (Box3 box : boxes) {
        const Box3 shared = intersection(box, hole);
        if (shared.empty()) {
            rest.push_back(box);
            continue;
        }
        for (const Axis axis : kAxes) {
            const Range range = box[axis];
            for (const Range& side :
                 {Range{range.begin, shared[axis].begin}, Range{shared[axis].end, range.end}}) {
                box[axis] = side;
                if (!box.empty()) {
                    rest.push_back(box);
                }
            }
            box[axis] = shared[axis];
        }
    }
    return rest;
}

}  // namespace

std::size_t encodingLanes() {
    return std::clamp(std::thread::hardware_concurrency(), 1U, kMostEncodingLanes);
}

ChunkAssembler::ChunkAssembler(const Chunking& chunking, DType dtype, std::uint64_t memory,
                               const std::filesystem::path& scratch, Consume consume)
    : chunking_(chunking),
      dtype_(dtype),
      chunkBytes_(product(chunking.chunk) * byteSize(dtype)),
      unusedMemory_(memory),
      consume_(std::move(consume)),
      spillName_(scratch),
      whole_(chunking.count()) {
    while (lanes_.size() < encodingLanes()) {
        lanes_.emplace_back([this](const std::stop_token& stop) { consumeUntilStopped(stop); });
    }
}

ChunkAssembler::~ChunkAssembler() = default;

void ChunkAssembler::write(Frame frame, const Box3& box, std::span<const std::byte> voxels) {
    for (const std::int64_t number : chunking_.touching(Box::in(frame, box))) {
        const std::shared_ptr<OpenChunk> chunk = open(number);
        if (!chunk) {
            continue;
        }
        const std::lock_guard filling(chunk->mutex);
        if (chunk->missing.empty()) {
            continue;
        }
        fill(*chunk, box, voxels);
        chunk->missing = boxesWithout(chunk->missing, box);
        if (chunk->missing.empty()) {
            const std::lock_guard lock(mutex_);
            whole_[number] = true;
            open_.erase(number);
            queue_.push_back(chunk);
            ++unconsumed_;
            changed_.notify_all();
        }
    }
}

void ChunkAssembler::flush() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return unconsumed_ == 0; });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

std::shared_ptr<ChunkAssembler::OpenChunk> ChunkAssembler::open(std::int64_t number) {
    std::unique_lock lock(mutex_);
    // Waiting for the encoders is cheaper than the file, and keeps their queue short.
    changed_.wait(lock, [&] {
        return open_.contains(number) || !freeMemory_.empty() || unusedMemory_ >= chunkBytes_ ||
               unconsumed_ == 0;
    });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    if (whole_[number]) {
        return nullptr;
    }
    if (!open_.contains(number)) {
        const auto chunk = std::make_shared<OpenChunk>();
        chunk->number = number;
        chunk->box = chunking_.boxOf(number).space;
        chunk->missing = {chunk->box};
        findRoom(*chunk);
        open_[number] = chunk;
    }
    return open_[number];
}

void ChunkAssembler::findRoom(OpenChunk& chunk) {
    if (!freeMemory_.empty()) {
        chunk.memory = std::move(freeMemory_.back());
        freeMemory_.pop_back();
    } else if (unusedMemory_ >= chunkBytes_) {
        chunk.memory.resize(chunkBytes_);
        unusedMemory_ -= chunkBytes_;
    } else if (!freeOffsets_.empty()) {
        chunk.offset = freeOffsets_.back();
        freeOffsets_.pop_back();
    } else {
        if (!spill_) {
            spill_.emplace(spillName_);
        }
        chunk.offset = spillBytes_;
        spillBytes_ += chunkBytes_;
    }
}

void ChunkAssembler::fill(OpenChunk& chunk, const Box3& box, std::span<const std::byte> voxels) {
    const Box3 part = intersection(box, chunk.box);
    if (!chunk.memory.empty()) {
        copyBetweenBoxes(part, voxels, box, chunk.memory, chunk.box);
        return;
    }
    std::vector<std::byte> gathered(part.voxels() * byteSize(dtype_));
    copyBetweenBoxes(part, voxels, box, gathered, part);
    forEachRun(VolumeInfo::of({.space = chunk.box.size()}, dtype_), {}, part.relativeTo(chunk.box),
               [&](const ByteRun& run) {
                   spill_->write(chunk.offset + run.inWhole,
                                 std::span(gathered).subspan(run.inBox, run.size));
               });
}

void ChunkAssembler::consumeUntilStopped(const std::stop_token& stop) {
    std::vector<std::byte> loaded;
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return !queue_.empty(); })) {
        const std::shared_ptr<OpenChunk> chunk = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        std::exception_ptr failure;
        try {
            const std::size_t bytes = chunk->box.voxels() * byteSize(dtype_);
            if (chunk->memory.empty()) {
                loaded.resize(bytes);
                spill_->read(chunk->offset, loaded);
            }
            consume_(chunk->number, std::span(chunk->memory.empty() ? loaded : chunk->memory).first(bytes));
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure_ ? failure_ : failure;
        if (chunk->memory.empty()) {
            freeOffsets_.push_back(chunk->offset);
        } else {
            freeMemory_.push_back(std::move(chunk->memory));
        }
        --unconsumed_;
        changed_.notify_all();
    }
}

}  // namespace voxkiln
