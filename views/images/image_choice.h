#pragma once

#include "views/common/fleet/live_fleet.h"

#include <QComboBox>

namespace sandpiper {

/// What a container is to be made from: one of its host's images, any other by name, or a runtime.
class ImageChoice : public QComboBox
{
    Q_OBJECT

public:
    explicit ImageChoice(LiveFleet &live);

    /// Forgets the last host's. Null offers nothing.
    void offer(const std::shared_ptr<HostHandle> &host);

    /// For a runtime, its base.
    [[nodiscard]] std::string image() const;
    [[nodiscard]] std::optional<Runtime> runtime() const;

    /// What the chosen runtime is, or why there is less to choose from than there should be.
    [[nodiscard]] QString description() const;

Q_SIGNALS:
    void descriptionChanged();

private:
    void fill(const Result<std::vector<std::string>> &images, const Result<std::vector<RuntimeStore::Entry>> &runtimes);
    void noticeChange();

    LiveFleet &m_live;
    std::map<QString, Runtime> m_runtimes; ///< By the text of its item.
    QString m_problem;
    QString m_described;
    bool m_hasDefault = false; ///< Then none is chosen unasked.
    Job m_listing;
};

} // namespace sandpiper
