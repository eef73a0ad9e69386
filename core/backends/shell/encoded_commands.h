#pragma once

#include "core/model/sessions/commands.h"

namespace sandpiper {

/// Makes output exact over a channel that carries only text, may merge the two streams, and cuts what is long: the
/// output goes through the sandbox's base64. More than fits in one answer is TooLarge, after the part that fits.
class EncodedCommands final : public Commands
{
public:
    /// `answerSize` is how many bytes of text one answer carries.
    EncodedCommands(Commands &channel, size_t answerSize);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;

    /// Returns how many bytes of output fit.
    [[nodiscard]] size_t capacity() const { return m_capacity; }

private:
    Commands &m_channel;
    size_t m_capacity;
};

} // namespace sandpiper
