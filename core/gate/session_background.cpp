#include "core/gate/session_background.h"

#include "core/base/text.h"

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

Result<int> SessionBackground::start(const std::vector<std::string> &argv, const Call &call)
{
    SP_TRY(m_session->allows(Ability::Background));
    if (argv.empty() || argv.front().empty())
        return fail(ErrorKind::Invalid, "There is no command to run.");
    int number = 0;
    SP_TRY(m_session->recorded("Start in the background: " + commandLine(argv), [&]() -> Result<void> {
        number = SP_TRY(SP_TRY(backend())->start(argv, call));
        return {};
    }));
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
