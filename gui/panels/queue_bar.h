#pragma once

#include <QScrollArea>
#include <map>

class QVBoxLayout;

namespace voxkiln {

class Exporter;

/// A row for each export and batch, with its progress and Cancel, and then its outcome. Hidden without any.
class QueueBar : public QScrollArea {
public:
    explicit QueueBar(Exporter& exporter);

private:
    class Row;

    void resizeEvent(QResizeEvent* event) override;
    void refresh();
    void fitRows();

    Exporter& exporter_;
    QVBoxLayout* column_;
    std::map<int, Row*> rows_;  ///< by job
};

}  // namespace voxkiln
