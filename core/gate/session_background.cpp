#include "core/gate/session_background.h"

#include "core/base/text.h"
#include "core/gate/run_entry.h"
#include "core/observer/protocol.h"

namespace sandpiper {

SessionBackground::SessionBackground(std::shared_ptr<SessionHandle> session, Background *backend)
    : m_session(std::move(session))
    , m_backend(backend)
{}

Result<Background *> SessionBackground::backend() const
{
    SP_TRY(m_session->info().can(Ability::Background));
    return m_backend;
}

Result<int> SessionBackground::startBehind(const std::vector<std::string> &prefix, const std::vector<std::string> &argv,
                                           const Call &call)
{
    SP_TRY(m_session->allows(Ability::Background));
    if (argv.empty() || argv.front().empty())
        return fail(ErrorKind::Invalid, "There is no command to run.");
    RunEntry entry(*m_session, ActivityKind::Action, "Start in the background: " + commandLine(argv));
    std::vector<std::string> words = entry.observe({observer::flag::background}, call);
    words.insert(words.end(), prefix.begin(), prefix.end());
    // The observer adds how the job ends, which may be before the host answers.
    entry.note({});
    Result<int> number = SP_TRY(backend())->startBehind(words, argv, call);
    if (!number)
        entry.note(number.error().message);
    return number;
}

Result<std::vector<BackgroundJob>> SessionBackground::list(const Call &call)
{
    return SP_TRY(backend())->list(call);
}

Result<BackgroundJob> SessionBackground::read(int number, std::uint64_t offset, const ByteSink &sink, const Call &call)
{
    return SP_TRY(backend())->read(number, offset, sink, call);
}

Result<void> SessionBackground::kill(int number, const Call &call)
{
    SP_TRY(m_session->allows(Ability::Background));
    return m_session->recorded("Kill background command " + std::to_string(number),
                               [&]() -> Result<void> { return SP_TRY(backend())->kill(number, call); });
}

} // namespace sandpiper
