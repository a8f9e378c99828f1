#pragma once

#include <QObject>
#include <QStringList>

#include "core/ops/registry.h"
#include "gui/model/devices/devices.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

/// All that a bug report needs to say about this computer, gathered off the UI thread.
class Diagnostics : public QObject {
    Q_OBJECT

public:
    Diagnostics(const Devices& devices, const Registry& registry, QObject* parent);

    /// Describes the devices and measures the one in use, now and whenever it changes, until stop().
    void start(const QString& openGlRenderer);
    void stop();
    bool canRunSelfTest() const { return devices_.choice() && !tester_.busy(); }
    void runSelfTest();
    bool busy() const { return devices_.isSearching() || surveyor_.busy() || tester_.busy(); }

    QString systemText() const;
    /// A line for each operation tested so far, and then the verdict.
    QString selfTestText() const { return selfTest_.join('\n'); }
    QString report() const;

signals:
    void changed();

private:
    void survey();
    void addTestLine(const std::string& line);

    const Devices& devices_;
    const Registry& registry_;
    bool started_ = false;
    QString openGlRenderer_;
    std::string speed_;
    std::string platforms_;
    QStringList selfTest_;
    Worker surveyor_;
    Worker tester_;
};

}  // namespace voxkiln
