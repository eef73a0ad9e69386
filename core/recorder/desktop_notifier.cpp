#include "core/recorder/desktop_notifier.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sandpiper {

DesktopNotifier::DesktopNotifier(Environment environment)
    : m_environment(std::move(environment))
{}

void DesktopNotifier::announce(const std::vector<Alert> &news)
{
    const SessionKey &subject = news.front().subject;
    const std::string address = subject.id.empty() ? subject.host : subject.host + "/" + subject.id;
    std::vector<std::string> fields = {"alert", address,
                                       news.size() == 1 ? "Something needs attention"
                                                        : fmt::format("{} things need attention", news.size())};
    for (const Alert &alert : news | std::views::take(5))
        fields.push_back(alert.text);
    send(fields);
}

void DesktopNotifier::follow(const std::vector<Approval> &waiting)
{
    std::set<std::string> ids;
    std::ranges::transform(waiting, std::inserter(ids, ids.end()), &Approval::id);
    const std::set<std::string> before = std::exchange(m_announced, ids);
    if (waiting.empty() && !before.empty())
        send({"approval"});
    if (std::ranges::includes(before, ids))
        return;

    const Approval &newest = waiting.back();
    const std::string session = newest.host + "/" + newest.session;
    send({"approval", session,
          waiting.size() == 1 ? session + " is waiting for approval"
                              : fmt::format("{} and {} more are waiting for approval", session, waiting.size() - 1),
          shortened(printable(newest.operation + " " + maskSecrets(newest.target)), 160)});
}

/// app/notify/main.cpp describes the fields.
void DesktopNotifier::send(const std::vector<std::string> &fields)
{
    const auto start = [this]() -> Result<void> {
        const std::string program = SP_TRY(findHelper("sandpiper-notify"));
        Pipe input = SP_TRY(makePipe());
        m_helper.emplace(SP_TRY(ChildProcess::start({program, findHelper("sandpiper").value_or("sandpiper")},
                                                    {.input = input.readEnd.get()}, m_environment)));
        m_input = std::move(input.writeEnd);
        makeNonBlocking(m_input.get());
        return {};
    };
    if ((!m_helper || m_helper->exitCode()) && !start())
        return;

    std::string line;
    for (const std::string &field : fields)
        line += printable(field) + '\t';
    line.back() = '\n';
    ignoreFailure(writeAll(m_input.get(), line, Call().within(1s)));
}

} // namespace sandpiper
