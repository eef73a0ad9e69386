#include "core/transcripts/transcript.h"

#include "core/base/text.h"

#include <algorithm>
#include <climits>

namespace sandpiper::transcripts {

Entry &Transcript::add(Entry::Kind kind, const std::string &id, Timestamp at, std::string_view text)
{
    isRecognised = true;
    const std::pair key(kind == Entry::Command || kind == Entry::Tool, std::string(firstBytes(id, 200)));
    if (!m_places.contains(key)) {
        isTruncated |= m_entries.size() == maxEntries;
        if (isTruncated)
            return m_surplus = {};
        m_places[key] = m_entries.size();
        m_entries.push_back({kind, key.second, at});
        if (kind == Entry::Prompt) {
            // An id may be used again in a later turn.
            m_places = {{key, m_entries.size() - 1}};
            m_turn = m_entries.size() - 1;
            m_turnOffset = m_offset;
        }
    }
    Entry &entry = m_entries[m_places[key]];
    entry.text = firstBytes(trimmed(text), maxTextBytes);
    entry.changedAt = m_offset;
    extendTurn(at);
    return entry;
}

void Transcript::extendTurn(Timestamp until)
{
    if (!m_turn)
        return;
    Entry &turn = m_entries[*m_turn];
    turn.end = std::max(turn.end.value_or(turn.at), until);
    turn.changedAt = m_offset;
}

Entry &Transcript::prompt(const std::string &id, Timestamp at, std::string_view text)
{
    return add(Entry::Prompt, id, at, text);
}

Entry &Transcript::reply(const std::string &id, Timestamp at, std::string_view text)
{
    return add(Entry::Reply, id, at, text);
}

Entry &Transcript::command(const std::string &id, Timestamp at, std::string_view line)
{
    return add(Entry::Command, id, at, line);
}

Entry &Transcript::tool(const std::string &id, Timestamp at, std::string_view name, std::string_view target)
{
    return add(Entry::Tool, id, at,
               std::string(firstBytes(name, 200)) + " " + std::string(firstBytes(target, maxTextBytes)));
}

Entry *Transcript::call(const std::string &id)
{
    const auto found = m_places.find({true, id});
    return found == m_places.end() ? nullptr : &m_entries[found->second];
}

void Transcript::finish(Entry &call, Timestamp at, std::string_view output, std::optional<int> exitCode, bool hasFailed)
{
    call.end = std::max(at, call.at);
    // What a file tool returns is the file, which is not the journal's to keep.
    if (call.kind == Entry::Command || hasFailed)
        call.output = output.substr(output.size() - std::min(output.size(), maxTextBytes));
    call.exitCode = exitCode;
    call.hasFailed = hasFailed;
    call.changedAt = m_offset;
    extendTurn(at);
}

void Transcript::countTokens(const std::string &response, std::optional<std::int64_t> input,
                             std::optional<std::int64_t> output)
{
    const auto plausible = [](std::optional<std::int64_t> count) {
        return std::clamp<std::int64_t>(count.value_or(0), 0, INT_MAX);
    };
    if (!m_turn || m_entries[*m_turn].tokens.size() == maxEntries)
        return;
    m_entries[*m_turn].tokens[std::string(firstBytes(response, 200))] = {plausible(input), plausible(output)};
    m_entries[*m_turn].changedAt = m_offset;
}

} // namespace sandpiper::transcripts
