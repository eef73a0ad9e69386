#pragma once

// Include this from source files only, like json.h.

#include "core/base/clock.h"
#include "core/base/formats/json.h"
#include "core/service/web/web_server.h"

/// Reads and writes values and failures in the protocol's format.
namespace sandpiper::service {

[[nodiscard]] WebReply jsonReply(const Json &body);
[[nodiscard]] WebReply emptyReply();

/// Converts an error to a reply, whose status depends on the kind: TooLarge is a limit (429), Unreachable a sandbox
/// that is gone (410), and Malformed comes from unfitField (422).
[[nodiscard]] WebReply failureReply(const Error &error);

/// Returns the failure for an invalid field. `place` is the path to the field, such as {"body", "argv"}.
[[nodiscard]] Failure unfitField(const std::vector<std::string> &place, const std::string &problem);
[[nodiscard]] Failure sessionNotOpen(const std::string &id);
[[nodiscard]] Failure sandboxIsGone(const std::string &id);

[[nodiscard]] double secondsOf(Timestamp time);

[[nodiscard]] bool isSessionId(std::string_view text);
[[nodiscard]] bool isRunId(std::string_view text);

/// Reads a request's body or its query. A field that is missing or null takes `usual`; without that default it is an
/// error. Fields that nothing asks for are ignored, as sandboxd does.
class Fields
{
public:
    [[nodiscard]] static Fields inBody(const WebRequest &request);
    [[nodiscard]] static Fields inQuery(const WebRequest &request);

    [[nodiscard]] const Json &all() const { return m_all; }
    [[nodiscard]] bool has(const std::string &name) const { return !JsonView(m_all)[name].isNull(); }

    [[nodiscard]] std::string text(const std::string &name, const std::optional<std::string> &usual = std::nullopt);

    /// Reads an id or a tenant, which is empty if the field is missing.
    [[nodiscard]] std::string name(const std::string &name);
    [[nodiscard]] bool flag(const std::string &name, bool usual = false);
    [[nodiscard]] double number(const std::string &name, double usual);
    [[nodiscard]] std::int64_t integer(const std::string &name, std::int64_t usual, std::int64_t minimum,
                                       std::int64_t maximum = INT32_MAX);

    /// Reads a list of strings, and requires at least one.
    [[nodiscard]] std::vector<std::string> texts(const std::string &name);
    [[nodiscard]] std::map<std::string, std::string> textMap(const std::string &name);

    void require(bool holds, const std::string &name, const std::string &problem);

    /// Fails with the first problem met.
    [[nodiscard]] Result<void> finish() const { return m_outcome; }

private:
    Fields(Json all, std::string part);

    Json m_all;
    std::string m_part;
    Result<void> m_outcome;
};

} // namespace sandpiper::service
