#pragma once

#include "core/base/formats/json.h"
#include "core/model/files.h"
#include "core/model/hosts/images.h"
#include "core/model/sessions/session_info.h"
#include "core/workspace/omission.h"

namespace sandpiper::cli {

/// Rows of cells in aligned columns. Whatever the cells hold, they print as plain text on one line.
class Table
{
public:
    explicit Table(const std::vector<std::string> &headings);

    /// Adds a row. An empty cell prints as a dash.
    void add(const std::vector<std::string> &cells);
    [[nodiscard]] Result<void> print() const;

private:
    std::vector<std::vector<std::string>> m_rows;
};

[[nodiscard]] Result<void> printLine(std::string_view line);
[[nodiscard]] Result<void> printJson(const Json &value, int indent = 2);

/// Prints a systemd unit, with this program's path in place of @program@.
[[nodiscard]] Result<void> printUnit(std::string_view unitTemplate);

/// Prints a note to standard error, as "sandpiperctl: …".
void printNote(std::string_view note);
void printError(const Error &error, std::string_view subject = {});

/// Returns a sink that reports a pull or a build on standard error: each step, and each tenth of a step that has a
/// size.
[[nodiscard]] ImageProgressSink progressNotes();

/// Prints a note for each of the first few omissions, as "HEADING: FILE: REASON".
void printOmissions(std::string_view heading, const std::vector<Omission> &omissions);

/// Prints the remarks and then, under `lossHeading`, the losses. Returns the exit status: a failure if there are
/// losses.
[[nodiscard]] int reportOmissions(std::string_view remarkHeading, std::string_view lossHeading,
                                  const std::vector<Omission> &omissions);

/// Points to --force if the failure is that a file is there already.
[[nodiscard]] Result<void> withForceHint(Result<void> outcome);

/// Returns the type's name in JSON: "file", "dir", "link" or "other".
[[nodiscard]] std::string typeName(FileType type);

/// Warns if the container is one that a service manages.
void noteManager(const SessionInfo &session);

/// Says what would be lost and waits for a yes. Without a terminal it refuses, and points to --yes.
[[nodiscard]] Result<void> askPermission(const std::string &question, const std::string &loss, const Call &call);

/// Passes a sandbox's bytes to a descriptor. A file or pipe gets them exactly. A terminal gets text and colours, with
/// any other control character made visible, so that nothing in a sandbox can drive it.
[[nodiscard]] ByteSink untrustedOutput(int descriptor, const Call &call);

} // namespace sandpiper::cli
