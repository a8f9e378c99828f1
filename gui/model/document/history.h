#pragma once

#include <QObject>
#include <variant>
#include <vector>

#include "gui/model/document/document.h"

namespace voxkiln {

/// Undo and redo, without limit, of every change to a document's steps, crop and corrections.
class History : public QObject {
    Q_OBJECT

public:
    explicit History(Document& document);

    /// What would be undone, such as "Add Median". Empty if there is nothing.
    std::string undoLabel() const { return past_.empty() ? "" : past_.back().label; }
    std::string redoLabel() const { return future_.empty() ? "" : future_.back().label; }
    void undo() { travel(past_, future_); }
    void redo() { travel(future_, past_); }
    void clear();

    /// The changes from here to the end of the gesture, or the start of another, count as one.
    void startGesture() { gesture_ = Gesture::Started; }
    void endGesture() { gesture_ = Gesture::None; }

signals:
    void changed();

private:
    /// It holds both sides, because the document takes a while to follow.
    struct Correction {
        OpenOptions toRestore;
        OpenOptions present;
    };
    using State = std::variant<Pipeline, Box3, Correction>;
    struct Change {
        std::string label;
        State otherSide;
    };
    enum class Gesture { None, Started, Recorded };

    void notePipeline();
    void noteCorrection(const OpenOptions& before);
    void forgetWhatIsOutdated();
    template <class Value>
    void record(const std::string& label, const Value& before, const Value& after);
    void travel(std::vector<Change>& from, std::vector<Change>& to);

    Document& document_;
    Pipeline pipeline_;  ///< as last seen
    std::vector<Change> past_;
    std::vector<Change> future_;
    Gesture gesture_ = Gesture::None;
    bool travelling_ = false;
};

}  // namespace voxkiln
