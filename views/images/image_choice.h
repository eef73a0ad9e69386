#pragma once

#include "views/common/fleet/live_fleet.h"

#include <QComboBox>

namespace sandpiper {

/// Chooses what a container is made from: one of its host's images, any other image by name, or a runtime.
class ImageChoice : public QComboBox
{
    Q_OBJECT

public:
    explicit ImageChoice(LiveFleet &live);

    /// Offers this host's images in place of the last host's. With null it offers nothing.
    void offer(const std::shared_ptr<HostHandle> &host);

    /// Returns the chosen image or, for a runtime, its base image.
    [[nodiscard]] std::string image() const;
    [[nodiscard]] std::optional<Runtime> runtime() const;

    /// Describes the chosen runtime, or explains why some choices are missing.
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
    bool m_hasDefault = false; ///< If so, no image is selected automatically.
    Job m_listing;
};

} // namespace sandpiper
