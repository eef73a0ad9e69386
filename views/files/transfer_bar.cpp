#include "views/files/transfer_bar.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "views/common/words.h"

#include <ranges>

namespace sandpiper {
namespace {

constexpr qsizetype mostFilesNamed = 5;

} // namespace

QString TransferBar::Transfer::destination() const
{
    return shown(direction == Upload ? inSession : onThisComputer);
}

TransferBar::TransferBar(Workers &workers)
    : Banner("transfers")
    , m_job(workers)
{
    m_job.onProgress([this](std::uint64_t bytes) { showProgress(bytes); });
}

void TransferBar::enqueue(Transfer transfer)
{
    m_waiting.push_back(std::move(transfer));
    if (m_waiting.size() > 1)
        return;
    m_done.clear();
    m_failures.clear();
    startNext();
}

void TransferBar::startNext()
{
    showProgress(std::nullopt);
    const auto move = [next = m_waiting.front()](const Call &call) {
        if (next.direction == Transfer::Upload)
            return uploadFile(*next.session, next.onThisComputer, next.inSession, next.overwrite, call);
        return downloadFile(*next.session, next.inSession, next.onThisComputer, next.overwrite, call);
    };
    m_job.startStream(move, [this](const Result<void> &outcome) { finish(outcome); });
}

void TransferBar::showProgress(std::optional<std::uint64_t> bytes)
{
    const Transfer &transfer = m_waiting.front();
    QStringList words = {(transfer.direction == Transfer::Upload ? tr("Uploading %1") : tr("Downloading %1"))
                             .arg(shown(path::name(transfer.inSession)))};
    if (bytes)
        words << tr("%1 so far").arg(shown(formatSize(*bytes)));
    if (m_waiting.size() > 1)
        words << tr("%1 more waiting").arg(m_waiting.size() - 1);

    const auto cancel = [this] {
        m_job.cancel();
        m_waiting.resize(1);
        m_clashing.clear();
        m_failures << tr("Cancelled.");
        moveOn();
    };
    say(words.join(" · "), Tone::Plain, {tr("Cancel"), cancel});
}

void TransferBar::finish(const Result<void> &outcome)
{
    const Transfer transfer = m_waiting.front();
    const bool isUpload = transfer.direction == Transfer::Upload;
    if (outcome) {
        m_done << (isUpload ? tr("Uploaded %1.") : tr("Saved %1.")).arg(transfer.destination());
        if (isUpload)
            Q_EMIT uploaded();
    } else if (failedWith(outcome, ErrorKind::Exists)) {
        m_clashing.push_back(transfer);
    } else {
        m_failures << shown(outcome.error());
    }
    moveOn();
}

void TransferBar::moveOn()
{
    m_waiting.pop_front();
    if (!m_waiting.empty()) {
        startNext();
        return;
    }
    QStringList lines = m_done.size() > 1 ? QStringList(tr("%1 files transferred.").arg(m_done.size())) : m_done;
    lines << m_failures.mid(0, mostFilesNamed);
    if (m_failures.size() > mostFilesNamed)
        lines << tr("%1 more failed.").arg(m_failures.size() - mostFilesNamed);
    sayUntilDismissed(lines.join('\n'), m_failures.isEmpty() ? Tone::Plain : Tone::Warning);
    if (!m_clashing.empty())
        askToReplace(std::exchange(m_clashing, {}));
}

void TransferBar::askToReplace(const std::vector<Transfer> &clashing)
{
    QStringList names;
    for (const Transfer &transfer : clashing | std::views::take(mostFilesNamed))
        names << transfer.destination();
    if (std::ssize(clashing) > mostFilesNamed)
        names << tr("and %1 more").arg(std::ssize(clashing) - mostFilesNamed);

    const auto replace = [this, clashing] {
        for (Transfer transfer : clashing) {
            transfer.overwrite = Overwrite::Yes;
            enqueue(std::move(transfer));
        }
    };
    askToConfirm(this, tr("Replace %1?").arg(shown(counted(clashing.size(), "file"))),
                 tr("What is there already would be lost:\n%1").arg(names.join('\n')), tr("Replace"), replace);
}

} // namespace sandpiper
