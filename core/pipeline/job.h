#pragma once

#include "core/pipeline/crew.h"

namespace voxkiln {

/// What an Evaluator keeps from one job to the next.
struct EvaluatorMemory {
    std::vector<Station> stations;
    Measurements measurements;
    KeptResults kept;
    std::map<std::string, Found> answers;          ///< by the key of the inquiry
    std::pair<std::string, std::any> findingMemo;  ///< with the key of the input that it is for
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
Report keepBox(EvaluatorMemory& memory, const JobOrder& order, std::vector<DeviceArray>& frames);
Found answerInquiry(EvaluatorMemory& memory, const Inquiry& inquiry, const JobControl& control);

}  // namespace voxkiln
