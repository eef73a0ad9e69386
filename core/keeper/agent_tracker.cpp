#include "core/keeper/agent_tracker.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <utility>

namespace sandpiper::keeper {

void AgentTracker::takeSignal(const terminal::Signal &signal)
{
    // A hook writes OSC 777 with "sandpiper;STATE", and perhaps ";WORDS".
    static const RE2 report(R"((?s)sandpiper;(\w+);?(.*))", RE2::Latin1);
    // This is OSC 9's other use, a progress bar.
    static const RE2 progress(R"(4;(\d).*)", RE2::Latin1);
    std::string word;
    std::string note;
    if (signal.kind == terminal::Signal::Title) {
        takeTitle(signal.text);
    } else if (RE2::FullMatch(signal.text, report, &word, &note)) {
        m_hasHooks = true;
        set(agentStateNamed(word), note);
    } else if (!RE2::FullMatch(signal.text, progress, &word)) {
        takeNotification(signal.text.starts_with("notify;") ? replacedAll(signal.text.substr(7), ";", ": ")
                                                            : signal.text);
    } else if (!m_hasHooks && word != "0") {
        set(word == "2" ? AgentState::Failed : word == "4" ? AgentState::Waiting : AgentState::Working);
    } else if (!m_hasHooks && m_status.state == AgentState::Working) {
        set(AgentState::Done);
    }
}

void AgentTracker::takeNotification(const std::string &text)
{
    // Where hooks or the title say that a turn is over, a notification only adds the words.
    const bool isKnown = m_hasHooks || (m_status.state == AgentState::Done && !m_titleState);
    set(isKnown ? m_status.state : AgentState::Waiting, text.empty() ? m_status.note : text);
}

void AgentTracker::takeTitle(const std::string &title)
{
    // Only the start counts, since the rest is often the name of a folder. Spinners are Braille or half circles.
    static const RE2 working(R"((?i)^\s*[\x{2801}-\x{28ff}\x{25d0}-\x{25d3}]|^\W*(working|thinking)\b)");
    static const RE2 waiting(R"((?i)^\W*(action required|waiting|needs (input|approval))\b)");
    std::optional<AgentState> state;
    if (RE2::PartialMatch(title, waiting))
        state = AgentState::Waiting;
    else if (RE2::PartialMatch(title, working))
        state = AgentState::Working;
    if (std::exchange(m_titleState, state) == state)
        return;
    m_hasSpinner |= state == AgentState::Working;
    // No hook tells when the user answers a question or interrupts a turn, so there the title counts even beside hooks.
    if (state && (!m_hasHooks || state == AgentState::Waiting || m_status.state == AgentState::Waiting)) {
        set(state);
    } else if (!state && m_status.state == AgentState::Working) {
        const bool wasStartingUp = !m_hasHooks && !m_hasHadInput && now() - m_status.since < maxStartUpTime;
        set(wasStartingUp ? std::nullopt : std::optional(AgentState::Done));
    }
}

void AgentTracker::takeInput(std::string_view bytes)
{
    // The other sequences are arrows, the mouse and the focus, none of which answers a question.
    const bool isEnter = contains(bytes, "\r") || contains(bytes, "\n") || bytes.starts_with("\033[13");
    const bool isEscape = bytes == "\033" || bytes.starts_with("\033[27u");
    m_hasHadInput |= isEnter;
    if (m_status.state != AgentState::Waiting) {
        if (m_status.state != AgentState::Working && isEnter && !m_hasHooks)
            set(std::nullopt);
        return;
    }
    // A spinner that has stopped will show whether a key was an answer. Otherwise any key is taken for one.
    const bool titleWillTell = m_hasSpinner && m_titleState != AgentState::Working;
    if (!titleWillTell && (isEscape || isEnter || !bytes.starts_with('\033')))
        set(isEscape ? std::nullopt : std::optional(AgentState::Working));
}

void AgentTracker::takeExit(std::optional<int> exitCode)
{
    if (exitCode)
        set(exitCode == 0 ? AgentState::Done : AgentState::Failed,
            m_status.state == AgentState::Done ? m_status.note : "");
    else if (m_status.state != AgentState::Done)
        set(std::nullopt);
}

void AgentTracker::set(std::optional<AgentState> state, std::string_view note)
{
    if (state == m_status.state && note.empty())
        return;
    m_status = {state, shortened(printable(maskSecrets(trimmed(note))), maxNoteLength),
                state == m_status.state ? m_status.since : now()};
}

} // namespace sandpiper::keeper
