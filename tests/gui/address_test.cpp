// An OME-Zarr on a server, which the test runs on the loopback address.

#include <QTcpServer>
#include <QTcpSocket>

#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

/// Serves whole files from the driver's folder.
class FolderServer {
public:
    explicit FolderServer(const Driver& app) {
        QObject::connect(&server_, &QTcpServer::newConnection, [this, &app] {
            QTcpSocket* socket = server_.nextPendingConnection();
            QObject::connect(socket, &QTcpSocket::readyRead, [this, &app, socket] { answer(*socket, app); });
        });
        server_.listen(QHostAddress::LocalHost);
    }

    QString address() const { return QString("http://127.0.0.1:%1/").arg(server_.serverPort()); }

    int requests = 0;

private:
    void answer(QTcpSocket& socket, const Driver& app) {
        ++requests;
        QFile file(app.file(QUrl(QString(socket.readAll()).section(' ', 1, 1)).path().mid(1)));
        const bool exists = file.open(QIODevice::ReadOnly);
        const QByteArray body = exists ? file.readAll() : QByteArray();
        socket.write(QString("HTTP/1.1 %1\r\nContent-Length: %2\r\n\r\n")
                         .arg(exists ? "200 OK" : "404 Not Found")
                         .arg(body.size())
                         .toLatin1());
        socket.write(body);
    }

    QTcpServer server_;
};

}  // namespace

class AddressTest : public QObject {
    Q_OBJECT

private slots:
    void aShardedExportOpensByItsAddressAndAProjectAsksFirst() {
        const ScopedVariable noProxy("no_proxy", "127.0.0.1");
        Driver app;
        const FolderServer server(app);
        Document& document = app.workspace.document;
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        app.show(speckleStack());
        const Volume original = document.source()->readAll();

        QDialog& exporting = openDialog(app, "Export…");
        fill(find(exporting, "File"), app.file("cells.ome.zarr"));
        click(find(exporting, "Shards"));
        click(find(exporting, "Export"));
        finishExports(app);
        QVERIFY(QFile::exists(app.file("cells.ome.zarr/zarr.json")));

        QDialog& asking = openDialog(app, "Open Address…");
        fill(find<QLineEdit>(asking), server.address() + "cells.ome.zarr?key=secret");
        asking.accept();
        waitUntil([&] { return server.requests > 0 && !document.isOpening(); });
        app.settle();
        QVERIFY(sameBits(document.source()->readAll(), original));
        QVERIFY(!textIn(app.window).contains("secret") && !app.window.windowTitle().contains("secret"));

        app.runFileCommand("Save Project", app.file("work.voxkiln"));
        QFile project(app.file("work.voxkiln"));
        QVERIFY(project.open(QIODevice::ReadOnly) && !project.readAll().contains("secret"));
        app.show(speckleStack({.space = {3, 8, 8}}));
        const int requests = server.requests;
        app.runFileCommand("Open Project…", app.file("work.voxkiln"));
        waitUntil([&] { return !document.isOpening(); });
        QCOMPARE(server.requests, requests);
        click(find(app.window, "Allow and Open"));
        waitUntil([&] { return !document.isOpening(); });
        app.settle();
        QVERIFY(sameBits(document.source()->readAll(), original));
    }
};

const bool kAddressTestAdded = addSuite<AddressTest>("address");

}  // namespace voxkiln

#include "address_test.moc"
