#include "core/transport/ssh/askpass.h"

#include "core/base/system/child_process.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <array>
#include <sys/socket.h>

namespace sandpiper::ssh {
namespace {

/// `hint` is SSH_ASKPASS_PROMPT, which ssh does not set for its question about a host key.
Question questionFrom(const std::string &host, std::string_view hint, std::string_view prompt)
{
    // Only ssh's own words can begin the prompt: it puts "(user@host)" before a server's.
    const bool isAboutKey = prompt.starts_with("The authenticity of host") || prompt.starts_with("Warning: the ");
    if (isAboutKey || hint == "confirm")
        return {Question::Kind::Trust, isAboutKey ? "Trust this host key?" : "Allow this for " + host + "?",
                std::string(trimmed(prompt.substr(0, prompt.rfind("Are you sure"))))};
    return {hint == "none" ? Question::Kind::Notice : Question::Kind::Secret, "On the way to " + host,
            std::string(trimmed(prompt))};
}

Result<std::string> readQuestion(const Descriptor &helper, const Call &call)
{
    std::string text;
    std::array<char, 4 * kibibyte> buffer;
    while (!text.ends_with('\0')) {
        const size_t count = SP_TRY(readSome(helper.get(), buffer, call));
        if (count == 0 || text.size() > 16 * kibibyte)
            return fail(ErrorKind::Malformed, "That is not a question.");
        text.append(buffer.data(), count);
    }
    text.pop_back();
    return text;
}

} // namespace

Result<std::unique_ptr<Askpass>> Askpass::start(std::string host, Asker ask, const Environment &environment)
{
    ScratchFolder folder = SP_TRY(makeSocketFolder(environment.get("XDG_RUNTIME_DIR")));
    Descriptor listener = SP_TRY(listenAtSocket(folder.file("askpass")));
    std::map<std::string, std::string> variables = environment.variables();
    variables["SSH_ASKPASS"] = SP_TRY(findHelper("sandpiper-askpass"));
    variables["SSH_ASKPASS_REQUIRE"] = "force";
    variables["SANDPIPER_ASKPASS_SOCKET"] = folder.file("askpass");
    return std::make_unique<Askpass>(std::move(host), std::move(ask), std::move(folder), std::move(listener),
                                     Environment(std::move(variables)));
}

Askpass::Askpass(std::string host, Asker ask, ScratchFolder folder, Descriptor listener, Environment environment)
    : m_host(std::move(host))
    , m_ask(std::move(ask))
    , m_folder(std::move(folder))
    , m_listener(std::move(listener))
    , m_environment(std::move(environment))
    , m_thread(std::bind_front(&Askpass::serve, this))
{}

void Askpass::serve(const std::stop_token &stop)
{
    while (waitUntilReady(m_listener.get(), POLLIN, {.stop = stop})) {
        if (const Descriptor helper{accept4(m_listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)})
            ignoreFailure(answer(helper, stop));
    }
}

Result<void> Askpass::answer(const Descriptor &helper, const std::stop_token &stop)
{
    const std::string text = SP_TRY(readQuestion(helper, {.stop = stop}));
    const size_t hintEnd = text.find('\n');
    const Question question = questionFrom(m_host, text.substr(0, hintEnd), text.substr(hintEnd + 1));

    // ssh takes a question back by ending the helper.
    JointStop withdrawn({stop});
    const std::jthread watcher([&](const std::stop_token &answered) {
        if (waitUntilReady(helper.get(), POLLRDHUP, {.stop = answered}))
            withdrawn.request();
    });

    m_askingUntil = Deadline::max();
    const Result<std::string> given =
        m_ask ? m_ask(question, {.stop = withdrawn.token()}) : fail(ErrorKind::Cancelled, "Nobody can be asked.");
    m_askingUntil = Deadline::clock::now();
    if (!given && question.kind != Question::Kind::Notice) {
        m_declined = question.kind;
        // ssh would send an empty password in its place, so it is left waiting until its owner has ended it.
        return waitUntilReady(helper.get(), POLLRDHUP, {.stop = stop});
    }
    return writeAll(helper.get(), (question.kind == Question::Kind::Trust ? "yes" : given.value_or("")) + "\n", {});
}

} // namespace sandpiper::ssh
