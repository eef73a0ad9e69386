#pragma once

#include "core/fleet/session_handle.h"
#include "core/workspace/transfer.h"
#include "views/common/job.h"
#include "views/common/notices.h"

namespace sandpiper {

/// Runs uploads and downloads one after another, with progress and cancel. It asks before replacing a file.
class TransferBar : public Banner
{
    Q_OBJECT

public:
    struct Transfer
    {
        enum Direction { Download, Upload };

        Direction direction = Download;
        std::shared_ptr<SessionHandle> session;
        std::string inSession;
        std::string onThisComputer;
        Overwrite overwrite = Overwrite::No;

        [[nodiscard]] QString destination() const;
    };

    explicit TransferBar(Workers &workers);

    void enqueue(Transfer transfer);
    [[nodiscard]] bool isBusy() const { return !m_waiting.empty(); }

Q_SIGNALS:
    void uploaded();

private:
    void startNext();
    void showProgress(std::optional<std::uint64_t> bytes);
    void finish(const Result<void> &outcome);
    void moveOn();
    void askToReplace(const std::vector<Transfer> &clashing);

    std::deque<Transfer> m_waiting;   ///< The first is under way.
    std::vector<Transfer> m_clashing; ///< Asked about together, once the rest are done.
    QStringList m_done;
    QStringList m_failures;
    Job m_job;
};

} // namespace sandpiper
