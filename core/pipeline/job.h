#pragma once

#include "core/pipeline/crew.h"

namespace voxkiln {

/// The staged input of a step that makes many channels of one.
struct SharedInput {
    std::string key;
    Box3 box;
    Store store;
};

/// What an Evaluator keeps from one job to the next.
struct EvaluatorMemory {
    std::vector<Station> stations;
    Measurements measurements;
    /// While channels that need it are still to come, because a store is exported a channel a job.
    SharedInput shared;
};

/// One call of an Evaluator.
struct JobOrder {
    const Node& node;
    const Box& box;
    const JobControl& control;
    std::optional<Accuracy> preview;
};

// Each passes the barriers that a frame waits for, and then computes the frame.
Report writeBox(EvaluatorMemory& memory, const JobOrder& order, Sink& sink);
Report tabulateBox(EvaluatorMemory& memory, const JobOrder& order, const RowSink& sink);

}  // namespace voxkiln
