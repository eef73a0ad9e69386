#include "core/recorder/output_follower.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

namespace sandpiper {

namespace {

/// A host can be asked only for lines. This many fill what is kept unless they are very short.
constexpr int outputLinesAsked = 50'000;
constexpr size_t maxUnfinishedLine = 64 * kibibyte;

} // namespace

OutputFollower::OutputFollower(std::shared_ptr<SessionHandle> session)
    : m_session(std::move(session))
{}

void OutputFollower::run(bool follows, const Call &call)
{
    const auto sinkFor = [this](bool isError) {
        return [this, isError](std::string_view bytes) {
            take(isError, bytes);
            return Result<void>();
        };
    };
    // A container that removes itself may be gone before its start is reported, so it is asked from its creation on.
    ignoreFailure(m_session->readLogs({outputLinesAsked, follows, sinkFor(false), sinkFor(true), 3s}, call));

    for (const bool isError : {false, true}) {
        const std::scoped_lock lock(m_mutex);
        if (std::string &rest = m_unfinished.at(isError); !rest.empty())
            m_lines.push_back({isError, std::exchange(rest, {})});
    }
    store();
    m_hasEnded = true;
}

void OutputFollower::take(bool isError, std::string_view bytes)
{
    const std::scoped_lock lock(m_mutex);
    std::string &text = m_unfinished.at(isError).append(bytes);
    const size_t whole = text.size() > maxUnfinishedLine && !contains(text, "\n") ? text.size() : text.rfind('\n') + 1;
    if (whole == 0)
        return;
    if (m_lines.empty() || m_lines.back().isError != isError || m_lines.back().text.size() > 16 * kibibyte)
        m_lines.push_back({isError});
    m_lines.back().text.append(text, 0, whole);
    text.erase(0, whole);
    for (m_bytes += whole; m_bytes - m_lines.front().text.size() > KeptOutput::maxBytes; m_lines.pop_front())
        m_bytes -= m_lines.front().text.size();
    m_hasUnstored = true;
}

/// A private key has many lines, of which only the first says what it is.
std::string OutputFollower::masked(std::string text)
{
    const std::string heading = m_isInPrivateKey ? "BEGIN PRIVATE KEY-----\n" : "";
    if (const size_t edge = text.rfind("PRIVATE KEY-----"); edge != std::string::npos)
        m_isInPrivateKey = !contains(text.substr(text.rfind('\n', edge) + 1), "-----END");
    text = maskSecretsByLine(heading + m_session->host().withoutCredentials(std::move(text)));
    return heading.empty() ? text : text.substr(text.find('\n') + 1);
}

void OutputFollower::store()
{
    const std::scoped_lock storing(m_storing);
    std::unique_lock lock(m_mutex);
    std::vector<OutputPiece> pieces(std::make_move_iterator(m_lines.begin()), std::make_move_iterator(m_lines.end()));
    m_lines.clear();
    m_bytes = 0;
    m_hasUnstored = false;
    lock.unlock();
    if (pieces.empty())
        return;

    for (OutputPiece &piece : pieces)
        piece.text = masked(std::move(piece.text));
    const HostHandle &host = m_session->host();
    const KeptOutput::Earlier earlier = m_hasStored ? KeptOutput::Earlier::Keep : KeptOutput::Earlier::Replace;
    if (KeptOutput(host.journal()).append(m_session->info(), pieces, earlier))
        m_hasStored = true;
    else if (!std::exchange(m_hasLost, true))
        host.record(
            activityOf(m_session->info(), ActivityKind::Gap, Actor::Host, "Some of its output could not be kept"));
}

} // namespace sandpiper
