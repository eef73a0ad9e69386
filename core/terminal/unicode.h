#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sandpiper::terminal {

constexpr char32_t replacementCharacter = 0xfffd;

void appendUtf8(std::string &text, char32_t character);

/// Returns the code point that some UTF-8 holds, or nullopt unless it holds exactly one.
std::optional<char32_t> onlyCharacterIn(std::string_view text);

/// Returns the columns a printable character takes: 0 for a mark that joins the one before it, 1 or 2. Like wcwidth(),
/// which the programs on the remote side count with, this looks at one code point at a time.
int characterWidth(char32_t character);

/// Returns whether a character belongs to the same grapheme cluster as the ones before it.
bool continuesCluster(std::u32string_view cluster, char32_t character);

/// Returns whether a character turns the cluster that it continues into an emoji, which takes two columns.
bool makesEmoji(char32_t first, char32_t character);

/// Returns whether a character is a letter, digit or mark in any script.
bool isAlphanumeric(char32_t character);

char32_t lowerCase(char32_t character);

/// Returns what a byte stands for in the DEC line-drawing character set.
char32_t lineDrawingCharacter(char byte);

} // namespace sandpiper::terminal
