#include "core/backends/kubernetes/exec_stream.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {

Result<ExecStream> ExecStream::open(Cluster &cluster, const Request &request, int protocol, const Call &call)
{
    std::string target =
        fmt::format("{}/{}/exec?container={}&stdout=true&stdin={}&tty={}&stderr={}", podsPath, urlEscaped(request.pod),
                    urlEscaped(request.container), request.hasInput, request.hasTerminal, !request.hasTerminal);
    for (const std::string &word : request.argv) {
        if (!isUtf8(word) || word.find('\0') != std::string::npos)
            return fail(ErrorKind::Invalid,
                        "Kubernetes takes only UTF-8 in a command, which “" + printable(word) + "” is not.");
        target += "&command=" + urlEscaped(word);
    }
    constexpr size_t maxTargetLength = 512 * kibibyte;
    if (target.size() > maxTargetLength)
        return fail(ErrorKind::TooLarge,
                    "A command line for a pod can be at most " + formatSize(maxTargetLength) + " in a URL.");
    ExecStream stream;
    stream.m_channel = SP_TRY(cluster.api.connect(target, fmt::format("v{}.channel.k8s.io", protocol), call));
    return stream;
}

Result<std::optional<ExecStream::Piece>> ExecStream::next(const Call &call)
{
    while (true) {
        // The status may overtake the last of the output, so it is the connection's end that counts.
        const Result<std::optional<Message>> message =
            m_channel->receive(m_status ? Call{.stop = call.stop}.within(5s) : call);
        if (m_status && !message && !failedWith(message, ErrorKind::Cancelled))
            return std::nullopt;
        if (!SP_TRY(message))
            return std::nullopt;
        const std::string &bytes = (*message)->bytes;
        if (bytes.size() < 2)
            continue;
        if (bytes.front() == Output || bytes.front() == Errors)
            return Piece{static_cast<Channel>(bytes.front()), bytes.substr(1)};
        if (bytes.front() == Status)
            m_status = (m_status.value_or("") + bytes.substr(1)).substr(0, mebibyte);
    }
}

Result<void> ExecStream::send(Channel channel, std::string_view bytes, const Call &call) const
{
    constexpr size_t maxPieceLength = 32 * kibibyte;
    for (size_t start = 0; start < bytes.size(); start += maxPieceLength)
        SP_TRY(m_channel->send({std::string(1, channel).append(bytes.substr(start, maxPieceLength))}, call));
    return {};
}

void ExecStream::closeInput() const
{
    ignoreFailure(m_channel->send({{'\xff', Input}}, Call().within(2s)));
}

Result<int> ExecStream::exitCode() const
{
    const Json parsed = parseJson(m_status.value_or("")).value_or(Json());
    const JsonView status = parsed;
    if (status["status"].text() == "Success")
        return 0;
    for (const JsonView cause : status["details"]["causes"].items()) {
        if (const auto code = parseInteger<int>(cause["message"].text());
            code > 0 && cause["reason"].text() == "ExitCode")
            return *code;
    }
    const std::string message = status["message"].text();
    if (contains(message, "executable file") && contains(message, "not found"))
        return fail(ErrorKind::NotFound, "The container has no such program.", message);
    return fail(ErrorKind::Unreachable, "The cluster did not say how the command ended, so its outcome is not known.",
                message);
}

} // namespace sandpiper::kubernetes
