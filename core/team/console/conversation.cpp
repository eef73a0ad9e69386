#include "core/team/console/conversation.h"

#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/store/database.h"

namespace sandpiper::team {
namespace {

constexpr Milliseconds outboxInterval = 100ms;
constexpr Milliseconds upkeepInterval = 500ms;

Result<RecorderMessage> receiveFromRecorder(MessageChannel &channel, const Call &call)
{
    const std::optional<Message> received = SP_TRY(channel.receive(call));
    if (!received)
        return fail(ErrorKind::Unreachable, "The team's recorder closed the connection.");
    RecorderMessage message = SP_TRY(decodeRecorderMessage(received->bytes));
    if (const auto *refusal = std::get_if<Refusal>(&message))
        return fail(refusal->isLasting ? ErrorKind::Denied : ErrorKind::Unreachable, printable(refusal->reason));
    return message;
}

Failure recorderIsSilent()
{
    return fail(ErrorKind::Unreachable, "The team's recorder did not answer in time.");
}

} // namespace

Result<Descriptor> lockFollowing(const Folders &folders, const Call &call)
{
    SP_TRY(makePrivateFolder(folders.data));
    return lockFile(path::join(folders.data, "team.lock"), call);
}

Result<Greeting> Greeting::from(const Destination &destination, const Dialer &dial, Journal &journal, const Call &outer)
{
    const Call call = outer.within(3 * heartbeat);
    Result<std::unique_ptr<MessageChannel>> channel = dial(destination, call);
    const Result<RecorderMessage> first =
        channel.and_then([&call](const auto &open) { return receiveFromRecorder(*open, call); });
    if (failedWith(first, ErrorKind::TimedOut))
        return recorderIsSilent();
    const RecorderMessage message = SP_TRY(first);
    const auto *welcome = std::get_if<Welcome>(&message);
    if (!welcome)
        return noRecorderAt(destination, {});

    SP_TRY(journal.read([welcome](Database &database) -> Result<void> {
        if (SP_TRY(database.integer("SELECT 1 FROM team_runs WHERE id = ?1", {welcome->run})))
            return fail(ErrorKind::Denied,
                        "That recorder keeps this account's own journal, so there is nothing to follow.");
        return {};
    }));
    return Greeting{std::move(*channel), *welcome};
}

Conversation::Conversation(Fleet &fleet, const Membership &membership, Greeting greeting, Errand errand)
    : m_greeting(std::move(greeting))
    , m_errand(std::move(errand))
    , m_record(fleet.journal())
    , m_outbox(fleet.journal(), membership.joinedAt)
    , m_matcher(fleet)
{}

Result<void> Conversation::run(const Call &call)
{
    SP_TRY(m_record.noteWelcome(m_greeting.welcome));
    // A host that answers later is matched then, and takes over what has been fetched under its alias.
    SP_TRY(m_matcher.update(m_greeting.welcome, m_errand.onlyReportsOn));
    m_matcher.settle(call.within(1500ms));

    m_heardAt = Deadline::clock::now();
    for (Deadline nextUpkeep; true;) {
        if (Deadline::clock::now() >= nextUpkeep) {
            nextUpkeep = Deadline::clock::now() + upkeepInterval;
            if (m_errand.goesOn && !m_errand.goesOn())
                return {};
            SP_TRY(m_matcher.update(m_greeting.welcome, m_errand.onlyReportsOn));
        }
        SP_TRY(speak(call));
        if (!m_errand.goesOn && !m_unanswered && (m_isCurrent || m_errand.onlyReportsOn))
            return {};
        SP_TRY(listen(call));
    }
}

Result<void> Conversation::speak(const Call &call)
{
    if (m_unanswered || Deadline::clock::now() < m_nextReport)
        return {};
    MessageChannel &channel = *m_greeting.channel;
    if (Outbox::Batch batch = SP_TRY(m_outbox.next()); !batch.isEmpty())
        return channel.send({encode(m_unanswered.emplace(std::move(batch)).report), true}, call.within(3 * heartbeat));
    m_nextReport = Deadline::clock::now() + outboxInterval;

    // This comes after the first reports, so that they are in the record that is fetched.
    if (m_errand.onlyReportsOn || std::exchange(m_isFollowing, true))
        return {};
    return channel.send({encode(Follow{SP_TRY(m_record.cursor())}), true}, call.within(3 * heartbeat));
}

Result<void> Conversation::listen(const Call &call)
{
    const Result<RecorderMessage> message = receiveFromRecorder(*m_greeting.channel, call.within(outboxInterval));
    if (!failedWith(message, ErrorKind::TimedOut)) {
        SP_TRY(take(SP_TRY(message)));
        m_heardAt = Deadline::clock::now();
        return {};
    }
    SP_TRY(call.check());
    return Deadline::clock::now() - m_heardAt > 3 * heartbeat ? recorderIsSilent() : Result<void>();
}

Result<void> Conversation::take(const RecorderMessage &message)
{
    if (const auto *news = std::get_if<News>(&message)) {
        SP_TRY(m_record.store(*news));
        m_isCurrent |= news->watchedUntil.has_value();
        if (m_errand.stored)
            m_errand.stored(*news);
    } else if (const auto *welcome = std::get_if<Welcome>(&message)) {
        m_greeting.welcome = *welcome;
        SP_TRY(m_record.noteWelcome(*welcome));
    } else if (const auto *stored = std::get_if<Stored>(&message); stored && m_unanswered) {
        if (stored->refused > 0)
            log::warning("The team's recorder refused " + counted(stored->refused, "report") + " about "
                         + m_unanswered->host);
        SP_TRY(m_outbox.markStored(*m_unanswered));
        m_unanswered.reset();
    }
    return {};
}

} // namespace sandpiper::team
