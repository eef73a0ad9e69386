#pragma once

#include "core/model/activity.h"

#include <map>
#include <vector>

namespace sandpiper::transcripts {

struct Entry
{
    enum Kind { Prompt, Reply, Command, Tool };

    Kind kind = Prompt;
    std::string id;
    Timestamp at;
    std::string text;
    std::optional<Timestamp> end; ///< A call that has none is still open.
    std::string output;
    std::optional<int> exitCode;
    bool hasFailed = false;
    std::map<std::string, TokenCounts> tokens; ///< For a prompt, by the model's response.
    size_t changedAt = 0;                      ///< The offset of the last line that said anything of it.
};

/// What an agent's transcript says, in one form for all agents. The agent can write anything there, so a reader takes
/// what it recognises and ignores the rest.
class Transcript
{
public:
    static constexpr size_t maxEntries = 50'000;
    static constexpr size_t maxTextBytes = size_t{16} * 1024;

    /// Tells the transcript where in the file the reader is.
    void moveTo(size_t offset) { m_offset = offset; }

    // Each of these returns the entry with that id if there is one already.
    Entry &prompt(const std::string &id, Timestamp at, std::string_view text);
    Entry &reply(const std::string &id, Timestamp at, std::string_view text);
    Entry &command(const std::string &id, Timestamp at, std::string_view line);
    Entry &tool(const std::string &id, Timestamp at, std::string_view name, std::string_view target);

    /// Returns the call with this id, or null.
    [[nodiscard]] Entry *call(const std::string &id);
    void finish(Entry &call, Timestamp at, std::string_view output, std::optional<int> exitCode, bool hasFailed);
    /// Sets what one of the model's responses in the latest turn used.
    void countTokens(const std::string &response, std::optional<std::int64_t> input,
                     std::optional<std::int64_t> output);

    [[nodiscard]] const std::vector<Entry> &entries() const { return m_entries; }
    /// Returns the offset at which the latest turn begins, or nullopt if there is no prompt.
    [[nodiscard]] std::optional<size_t> turnOffset() const { return m_turnOffset; }

    bool isRecognised = false; ///< Some of it was in the expected format.
    bool isTruncated = false;
    std::string folder; ///< Where the agent was started, if it says.

private:
    Entry &add(Entry::Kind kind, const std::string &id, Timestamp at, std::string_view text);
    void extendTurn(Timestamp until);

    std::vector<Entry> m_entries;
    std::map<std::pair<bool, std::string>, size_t> m_places; ///< By whether it is a call, and by id.
    std::optional<size_t> m_turn;
    std::optional<size_t> m_turnOffset;
    size_t m_offset = 0;
    Entry m_surplus;
};

} // namespace sandpiper::transcripts
