#pragma once

#include "views/common/live_fleet.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace sandpiper {

/// What a container is to be made from: one of its host's images, any other by name, or a runtime.
class ImageChoice : public QWidget
{
    Q_OBJECT

public:
    explicit ImageChoice(LiveFleet &live);

    /// Forgets the last host's. Null offers nothing.
    void offer(const std::shared_ptr<HostHandle> &host);

    /// For a runtime, its base.
    [[nodiscard]] std::string image() const;
    [[nodiscard]] std::optional<Runtime> runtime() const;

Q_SIGNALS:
    void changed();

private:
    void fill(const Result<std::vector<std::string>> &images, const Result<std::vector<RuntimeStore::Entry>> &runtimes);
    void describe();

    LiveFleet &m_live;
    QComboBox *m_choice;
    QLabel *m_description;
    std::map<QString, Runtime> m_runtimes; ///< By the text of its item.
    QString m_problem;
    Job m_listing;
};

} // namespace sandpiper
