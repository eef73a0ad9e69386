#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sandpiper::terminal {

/// One `CSI marker parameters intermediate command` sequence.
struct ControlSequence
{
    /// Parameters beyond this many are dropped, and larger values are clamped.
    static constexpr int maxParameters = 32;
    static constexpr int maxValue = 65535;

    std::array<std::uint16_t, maxParameters> values{};
    std::uint32_t afterColon = 0;
    int size = 0;
    char marker = 0;
    char intermediate = 0;
    char command = 0;

    /// Returns a parameter, or 0 if it was left out.
    int at(int index) const { return index < size ? values[index] : 0; }
    /// Returns a parameter that counts from one, so both 0 and a missing parameter mean 1.
    int count(int index = 0) const { return at(index) > 0 ? at(index) : 1; }
    bool isSubParameter(int index) const { return index < size && (afterColon >> index & 1U) != 0; }
};

/// Receives what a Parser finds. Text never contains a control character.
class ParserHandler
{
public:
    virtual ~ParserHandler() = default;

    /// Receives a run of printable ASCII. Where runs end depends on how the input was cut, and must make no difference.
    virtual void printAscii(std::string_view text) = 0;
    virtual void print(char32_t character) = 0;
    virtual void control(char code) = 0;
    virtual void controlSequence(const ControlSequence &sequence) = 0;
    virtual void escape(char /*intermediate*/, char /*command*/) {}
    virtual void systemCommand(std::string_view /*payload*/) {}
};

/// Splits a UTF-8 byte stream into text, controls and escape sequences, in fixed memory and linear time. It knows their
/// syntax and none of their meaning. Malformed UTF-8 becomes U+FFFD; C1 controls and device strings are dropped.
class Parser
{
public:
    /// An operating system command longer than this is dropped whole.
    static constexpr std::size_t maxCommandBytes = 4096;
    /// The command that begins like this carries text for the clipboard, and may be longer.
    static constexpr std::string_view clipboardCommand = "52;";
    static constexpr std::size_t maxClipboardBytes = 1'048'576;

    void feed(std::string_view bytes, ParserHandler &handler);

    /// Returns how many of the last bytes belong to a sequence or character that has not ended.
    std::size_t unfinishedBytes() const { return m_state == State::Ground ? 0 : m_unfinishedBytes; }

    /// Forgets an unfinished sequence or character.
    void reset();

private:
    enum class State : std::uint8_t { Ground, Utf8, Escape, Sequence, Command, IgnoredString };

    void step(unsigned char byte, ParserHandler &handler);
    void beginCharacter(unsigned char byte, ParserHandler &handler);
    bool continueCharacter(unsigned char byte, ParserHandler &handler);
    void escapeByte(char byte, ParserHandler &handler);
    void sequenceByte(char byte, ParserHandler &handler);
    bool takesParameters() const;
    void parameterByte(char byte);
    void stringByte(char byte, ParserHandler &handler);
    void collectIntermediate(char byte);

    State m_state = State::Ground;
    ControlSequence m_sequence;
    std::string m_command;
    bool m_malformed = false;
    bool m_parametersFull = false;
    char32_t m_character = 0;
    char32_t m_smallestCharacter = 0;
    int m_missingBytes = 0;
    std::size_t m_unfinishedBytes = 0;
};

} // namespace sandpiper::terminal
